import json

import pytest

from ibex_formatter.formatting.assembly import Rules
from ibex_formatter.handler import Handler
from ibex_formatter.limits import MAX_INLINE_BYTES, MAX_INLINE_VALUES


@pytest.mark.parametrize(
    ("request_", "is_quick"),
    [
        ({"directive": "a" * (MAX_INLINE_BYTES - 100)}, True),
        ({"directive": "a" * MAX_INLINE_BYTES}, False),
        ({"memories": ["a"] * (MAX_INLINE_VALUES - 1)}, True),
        ({"memories": ["a"] * MAX_INLINE_VALUES}, False),
    ],
)
def test_a_request_that_could_hold_up_a_loop_is_left_for_a_thread(request_, is_quick):
    handler, body = Handler(Rules()), json.dumps(request_).encode()
    assert (handler.handle_if_quick(body) is not None) == is_quick
    assert handler.handle(body).error is None
