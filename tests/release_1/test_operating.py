"""What operators' scripts and dashboards name: settings, flags, exit codes and metrics."""

import pytest

from harness.host import free_port
from ibex_formatter.config import PREFIX, Settings
from tests.release_1.surface import series_of, words_in_help
from tests.support.stage import get, request, run_command

DEFAULTS = {
    "amqp_url_file": None,
    "queue": "ibex.context.format",
    "reply_queue": "ibex.context.formatted",
    "queue_type": "quorum",
    "declare": True,
    "reply_to_pattern": None,
    "prefetch": 64,
    "shutdown_timeout": 8,
    "max_request_bytes": 8_388_608,
    "max_reply_bytes": 15_728_640,
    "nonce_bytes": 16,
    "harden": False,
    "http_port": None,
    "http_host": "127.0.0.1",
    "log_level": "info",
}
SERIES = [
    'requests_total{code="",outcome="ok"}',
    'requests_total{code="",outcome="dead_lettered"}',
    *[
        f'requests_total{{code="{code}",outcome="error"}}'
        for code in ("invalid_json", "invalid_request", "too_large", "internal_error")
    ],
    *[
        f'dead_letters_total{{reason="{reason}"}}'
        for reason in ("internal_error", "reply_to_refused", "reply_unroutable", "reply_rejected")
    ],
    'warnings_total{code="part_omitted"}',
    'request_duration_seconds_bucket{le="0.1"}',
    'request_size_bytes_bucket{le="1024.0"}',
    'reply_size_bytes_bucket{le="1024.0"}',
    *("in_flight", "ready", "redeliveries_total", "reconnects_total"),
]


def test_settings_keep_their_names_and_defaults():
    defaults = {name: field.default for name, field in Settings.model_fields.items()}
    assert PREFIX == "IBEX_CONTEXT_FORMATTER_"
    assert defaults.items() >= DEFAULTS.items()
    assert defaults["amqp_url"].get_secret_value() == "amqp://guest:guest@127.0.0.1:5672/"
    assert defaults["notice"].startswith('Blocks tagged ibex_memory with nonce="{nonce}" hold')


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "run format send dlq schema health --version -h --help"),
        ("format", "--json"),
        ("send", "--json --timeout"),
        ("schema", "request reply asyncapi"),
        ("dlq list", "--json --bodies"),
        ("dlq replay", "--reply-to --expired CORRELATION_ID"),
        ("dlq purge", "--yes -y"),
    ],
)
def test_commands_keep_their_flags(command, words):
    assert set(words.split()) <= words_in_help(command)


@pytest.mark.parametrize(
    ("command", "stdin", "settings", "code"),
    [
        ("format -", b"{}", {}, 0),
        ("format -", b'{"oops": 1}', {}, 1),
        ("health", b"", {"http_port": free_port()}, 1),
        ("format missing.json", b"", {}, 2),
        ("run", b"", {"prefetch": 0}, 2),
        ("send -", b"{}", {}, 3),
        ("dlq list", b"", {}, 3),
    ],
)
def test_exit_codes(command, stdin, settings, code):
    nobody = f"amqp://127.0.0.1:{free_port()}/"
    assert (
        run_command(*command.split(), stdin=stdin, amqp_url=nobody, **settings).returncode == code
    )


def test_routes_metrics_and_the_log_line_of_a_request(stage):
    worker = stage.worker()
    stage.ask(request())
    assert worker.wait_for("request.formatted").keys() >= {
        *("correlation_id", "nonce_length", "memories_included", "warnings"),
        *("request_bytes", "reply_bytes", "duration_ms", "level", "timestamp"),
    }
    assert (get(worker, "/healthz")[0], get(worker, "/readyz")[0]) == (200, 200)
    assert set(SERIES) <= series_of(worker)
