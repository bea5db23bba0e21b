"""The caller's own messages, with outside text contained.

`conversation` goes through the turns and changes the request's JSON in place, at the places that
the readers found. `results` and `loose_text` deal with what tools returned, and `user_turns` with
what users wrote. `chat` then adds the memories.
"""
