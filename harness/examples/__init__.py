"""Runs the chat examples against a stand-in for the providers, and checks what it received."""
