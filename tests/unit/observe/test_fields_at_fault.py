import json

import pytest

from ibex_formatter.formatting.assembly import Rules
from ibex_formatter.handler import Handler


@pytest.mark.parametrize(
    ("document", "fields"),
    [
        ({"memories": [{"id": 1}, {"id": 2}]}, ["memories.content"]),
        ({"packed": {"memories": [{"hit": {"id": 1}}]}}, ["packed.memories.hit.content"]),
        ({"recentMessages": [{"role": "a\nb", "content": "c"}]}, ["recentMessages.role"]),
        ({"tools": 1, "options": {"harden": "yes"}}, ["options.harden", "tools"]),
        ({"nonce": "no spaces"}, ["nonce"]),
        ({"ann_smith": 1, "ann's address": 2, "a.b[0]": 3}, ["?"]),
        ({"options": {"ann_smith": True}}, ["options.?"]),
        ([], []),
    ],
)
def test_only_our_own_names_are_given(document, fields):
    outcome = Handler(Rules()).handle(json.dumps(document).encode())
    assert outcome.error
    assert list(outcome.fields_at_fault) == fields
