"""The caller's own messages, with outside text contained.

`conversation` goes through the turns, and changes the request's JSON at the places that the readers
found. `results` puts a tool's output in blocks, and `loose_text` escapes what stays outside them.
Then `view`, with its `state`, or else `chat` adds the memories to the `user_turns`.
"""
