import pytest

from ibex_formatter.config import PREFIX, Settings, SettingsError, load
from ibex_formatter.formatting.markup import DEFAULT_NOTICE
from ibex_formatter.handler import Handler


@pytest.fixture
def settings_from(monkeypatch):
    def loaded(**variables):
        for name in Settings.model_fields:
            monkeypatch.setenv(PREFIX + name.upper(), str(variables.get(name.upper(), "")))
        return load(Settings)

    return loaded


def test_defaults(settings_from):
    settings = settings_from()
    assert [str(url) for url in settings.urls] == ["amqp://guest:guest@127.0.0.1:5672/"]
    expected = {
        "amqp_url_file": None,
        "queue": "ibex.context.format",
        "dead_queue": "ibex.context.format.dead",
        "reply_queue": "ibex.context.formatted",
        "queue_type": "quorum",
        "declare": True,
        "reply_to_pattern": None,
        "prefetch": 64,
        "shutdown_timeout": 8,
        "max_request_bytes": 8 * 2**20,
        "max_reply_bytes": 15 * 2**20,
        "nonce_bytes": 16,
        "harden": False,
        "http_port": None,
        "http_host": "127.0.0.1",
        "log_level": "info",
    }
    assert {name: getattr(settings, name) for name in expected} == expected
    assert PREFIX == "IBEX_CONTEXT_FORMATTER_"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("NONCE_BYTES", value) for value in (0, 65, "hunter2")],
        ("AMQP_URL", "amqp://user:hunter2/x@host/"),
        ("AMQP_URL", "amqp://user:12#hunter2@host/"),
        ("AMQP_URL", "amqp://user:hunter2@host:port/"),
        ("AMQP_URL", "http://user:hunter2@host/"),
        ("AMQP_URL", "amqps://user:hunter2@host/?no_verify_ssl=1"),
        ("AMQP_URL", "amqps://user:hunter2@host/?cafile=missing.pem"),
        ("AMQP_URL", "amqp://user:hunter2@host/?cafile=ca.pem"),
        ("AMQP_URL_FILE", "missing"),
        ("QUEUE", "amq.mine"),
        ("REPLY_QUEUE", "ibex.context.format.dead"),
        ("QUEUE_TYPE", "stream"),
        ("REPLY_TO_PATTERN", "("),
        ("PREFETCH", 0),
        ("SHUTDOWN_TIMEOUT", "nan"),
        ("NOTICE", "hunter2"),
        ("NOTICE", "caf\udce9 {nonce}"),
        *[("CONTROL_TOKENS", value) for value in ("hunter2", '"hunter2"', '["hunter2", ""]')],
        ("HTTP_HOST", "a b"),
        ("LOG_LEVEL", "loud"),
    ],
)
def test_a_bad_value_is_named_in_one_line_and_not_repeated(settings_from, name, value):
    with pytest.raises(SettingsError, match=f"^{PREFIX}{name}: .+$") as raised:
        settings_from(**{name: value})
    assert "hunter2" not in str(raised.value)


def test_several_urls_from_a_secrets_file(settings_from, tmp_path):
    (tmp_path / "url").write_text("\ufeffamqp://u:a,b@one/, amqps://u:p%2F@[::1]:1/v\r\n")
    settings = settings_from(AMQP_URL_FILE=tmp_path / "url")
    assert [(url.host, url.password) for url in settings.urls] == [("one", "a,b"), ("::1", "p/")]
    assert "a,b" not in repr(settings)
    with pytest.raises(SettingsError, match="both set"):
        settings_from(AMQP_URL_FILE=tmp_path / "url", AMQP_URL="amqp://other/")


def test_control_tokens_reach_the_formatter(settings_from):
    handler = Handler.from_settings(settings_from(CONTROL_TOKENS='["</s>"]', HARDEN="true"))
    assert b'"a&lt;/s>"' in handler.handle(b'{"tools": ["a</s>"]}').body


@pytest.mark.parametrize(("notice", "start"), [("", b"Text in"), (DEFAULT_NOTICE, b"Blocks")])
def test_compact_has_its_own_notice_unless_one_is_set(settings_from, notice, start):
    handler = Handler.from_settings(settings_from(COMPACT="true", NOTICE=notice))
    reply = handler.handle(b'{"memories": ["a"], "options": {"memory_attributes": ["id"]}}').body
    assert b'"assembled_context":"' + start in reply
    assert rb"\n\"a\"\n" in reply
