import json
import subprocess
import sys

import pytest

from worker.client import BlockingFormatterClient, RequestRefusedError
from worker.client.errors import read_reply
from worker.config import PREFIX


def test_a_local_client_has_the_workers_settings_and_needs_no_brokers(monkeypatch):
    for name, value in {"HARDEN": "1", "MAX_REQUEST_BYTES": "99", "AMQP_URL_FILE": "/no"}.items():
        monkeypatch.setenv(PREFIX + name, value)
    client = BlockingFormatterClient.local()
    reply = client.format({"messages": [{"role": "a", "content": "b\nc"}]})
    assert reply.assembled_context == "a: b\n  c"
    with pytest.raises(RequestRefusedError, match="too_large"):
        client.format({"directive": "x" * 99})


def test_fields_and_codes_of_a_later_worker_are_accepted():
    ok = {"status": "ok", "assembled_context": "", "nonce": "N", "memories_included": 0}
    later = ok | {"warnings": [{"code": "new"}], "metadata": {}, "new": 1}
    assert read_reply(json.dumps(later).encode()).warnings[0].code == "new"
    refusal = {"status": "error", "error": {"code": "new", "message": "", "details": []}}
    assert read_reply(json.dumps(refusal).encode()).error.code == "new"


def test_importing_the_client_does_not_load_the_request_parser():
    program = "import sys, worker.client; sys.exit('worker.wire.request' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
