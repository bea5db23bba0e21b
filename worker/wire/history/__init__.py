"""Histories as providers and frameworks record them.

`formats` has the tables that pick a shape for each item and part, and `reader` applies them. Every
other module but `results` maps one format to the core's turns and parts.
"""
