"""Histories as providers and frameworks record them.

`formats` has the tables that pick a shape for each item and part, and `reader` applies them.
`results`, `opaque` and `found` serve all formats. The other modules map shapes to the core's types.
"""
