"""The caller's own messages, with outside text contained."""
