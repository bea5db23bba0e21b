import re

import pytest

from worker.observe.redaction import loggable_id, printable


@pytest.mark.parametrize(
    ("value", "nonce", "refused_body"),
    [
        ("turn-s3cret-1", "s3cret", None),
        ("s3cret", "", b'{"nonse": "s3cret"'),
        ("turn-s3cret-1", "", b'{"nonce" : "s3cret", '),
        ("turn-s3+cret-1", "", b'{"nonce": "s3\\u002Bcret", '),
        ("turn-s3/cret-1", "", b'{"nonce": "s3\\/cret", '),
        ("turn-s3cret-1", "", '{"nonce": "s3cret", '.encode("utf-16")),
        ("turn-s3cret-1", "", b"{'nonce': 's3cret'}"),
    ],
)
def test_an_id_that_may_hold_the_nonce_is_hashed(value, nonce, refused_body):
    assert re.fullmatch("sha256:[0-9a-f]{16}", loggable_id(value, nonce, refused_body))


def test_other_ids_are_logged_as_they_are():
    assert loggable_id("turn-1", "s3cret", b'{"nonce": "s3cret"') == "turn-1"


def test_what_acts_on_a_terminal_is_spelt_out():
    assert printable("날\n\x1b[2J\u202e\udcff") == "날\\n\\x1b[2J\\u202e\\xff"
