import base64
import gzip
import hashlib
import json

import pytest

from ibex_formatter.formatting.assembly import Rules
from ibex_formatter.handler import Handler
from ibex_formatter.observe.monitor import loggable_id
from ibex_formatter.observe.redaction import printable
from ibex_formatter.wire.correlation import new_correlation_id
from tests.support.replies import view

REQUEST = b'{"nonce": "s3cret"}'
REFUSED = '{"nonce": "s3cret", "tools": 1, "metadata": {"user": "ann"}}'


def logged(value, body):
    return loggable_id(value, body, Handler(Rules()).handle(body))


@pytest.mark.parametrize(
    ("value", "body"),
    [
        ("turn-s3cret", REQUEST),
        ("turn-s3cret", REFUSED.encode()),
        ("turn-s3cret", REFUSED.encode("utf-16")),
        ("turn-s3+cret", REFUSED.replace("s3", "s3\\u002B").encode()),
        ("ann", REFUSED.encode()),
        pytest.param(new_correlation_id("s3cret"), b'{"nonce": ["s3cret"]}', id="request_id"),
        ("any", REQUEST[:-1]),
        ("any", b"[%s]" % REQUEST),
        ("any", json.dumps(REQUEST.decode()).encode()),
        ("any", gzip.compress(REQUEST, mtime=0)),
        ("any", b'{"data": "%s"}' % base64.b64encode(REQUEST)),
        ("any", b'{"metadata": {}, "payload": %s}' % REQUEST),
        pytest.param("any", REQUEST.ljust(2**23 + 1), id="too large"),
    ],
)
def test_an_id_that_may_hold_a_secret_is_hashed(value, body):
    assert logged(value, body) == "sha256:" + hashlib.sha256(value.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    "body",
    [REQUEST, REFUSED.encode(), REFUSED.encode("utf-16"), b"{}", b'{"tools": ["turn-1"]}'],
)
def test_other_ids_are_logged_as_they_are(body):
    assert logged("turn-1", body) == "turn-1"


def test_what_acts_on_a_terminal_is_spelt_out():
    assert printable("날\n\x1b[2J\u202e\udcff") == "날\\n\\x1b[2J\\u202e\\xff"


def test_an_id_is_hashed_if_a_refused_views_state_may_hold_it_as_the_nonce():
    state = view(nonce="s3cret")["view"]["state"]
    body = json.dumps({"state": state, "tools": 1, "options": {"view": True}}).encode()
    assert logged("turn-s3cret", body).startswith("sha256:")
