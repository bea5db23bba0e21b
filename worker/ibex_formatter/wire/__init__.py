"""Bytes to JSON, and replies and errors to bytes. It does no I/O."""
