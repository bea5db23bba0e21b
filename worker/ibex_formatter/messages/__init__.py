"""The view: the caller's own messages, with memories added and outside text contained.

`view` runs the steps. `containment` goes through the turns, and changes the request's JSON at the
places that the readers found. `recognition` finds each user turn in the `state`, and `placement`
decides which memories it shows. No module here knows a provider's format.
"""
