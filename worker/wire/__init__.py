"""Bytes in, bytes out, no I/O: the JSON contract around the core."""
