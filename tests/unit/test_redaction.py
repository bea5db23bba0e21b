import base64
import gzip
import re
import urllib.parse
import zlib

import pytest

from worker.observe.redaction import RefusedBody, loggable_id, printable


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
        ("turn-s3+cret-1", "", b'"{\\"nonce\\": \\"s3\\\\u002Bcret\\"}"'),
        ("s3cret", "", gzip.compress(b'{"nonce": "s3cret"}', mtime=0)),
        ("s3cret", "", zlib.compress(b'{"nonce": "s3cret"}')),
        ("s3cret", "", '{"nonce": "s3cret", '.encode("cp500")),
        *[
            ("s3cret", "", wrapper % base64.b64encode(b'{"nonce": "s3cret"}'))
            for wrapper in (b"%s", b"b'%s'", b'{"data": "%s"}', b"data:text/json;base64,%s")
        ],
        ("turn-s3cret", "", urllib.parse.urlencode({"a": '{"nonce": "s3cret"}'}).encode()),
        ("turn-s3cret", "", urllib.parse.quote('{"nonce": "s3cret"}').encode()),
        pytest.param("any", "", b'{"a": "' + b"\\u" * 2**20, id="too many escapes"),
    ],
)
def test_an_id_that_may_hold_the_nonce_is_hashed(value, nonce, refused_body):
    logged = loggable_id(value, nonce, refused_body and RefusedBody(refused_body))
    assert re.fullmatch("sha256:[0-9a-f]{16}", logged)


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ['{"nonce": "s3cret", "é', '[{"directive": "é"}]', "not JSON"])
def test_other_ids_are_logged_as_they_are(text, charset):
    assert loggable_id("turn-1", "s3cret", RefusedBody(text.encode(charset))) == "turn-1"


def test_what_acts_on_a_terminal_is_spelt_out():
    assert printable("날\n\x1b[2J\u202e\udcff") == "날\\n\\x1b[2J\\u202e\\xff"
