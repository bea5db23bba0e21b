"""The command line, as a person or a script meets it."""

import json
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pika
import pytest

from harness.host import free_port
from harness.process import FORMATTER, environment
from tests.support.stage import context, request, run_command


def lines(*requests):
    return b"".join(json.dumps(item).encode() + b"\n" for item in requests)


def on_a_terminal(*arguments, stream, **settings):
    ours, theirs = pty.openpty()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: theirs}
    variables = environment(settings | {"TERM": "xterm"})
    with subprocess.Popen([*FORMATTER, *map(str, arguments)], env=variables, **streams):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_format_prints_contexts_and_names_the_line_of_each_error(tmp_path):
    (tmp_path / "in.jsonl").write_bytes(lines(request(1)) + b"\n{oops\n" + lines(request(2)))
    done = run_command("format", tmp_path / "in.jsonl")
    assert (done.returncode, done.stdout.decode()) == (1, f"{context(1)}\n---\n{context(2)}\n")
    assert b"in.jsonl, request at line 3: invalid_json" in done.stderr


def test_format_json_prints_one_reply_a_line():
    done = run_command(
        "format", "--json", "-", stdin=lines([{"metadata": {"n": 10**400}}, {"x": 1}])
    )
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["ok", "error"]


def test_control_characters_reach_a_pipe_but_not_a_terminal(tmp_path):
    (tmp_path / "in.json").write_bytes(
        lines({"directive": "\x1b[2J\x9b", "options": {"compact": True}})
    )
    assert run_command("format", tmp_path / "in.json").stdout.decode() == "\x1b[2J\x9b\n"
    shown = on_a_terminal("format", tmp_path / "in.json", stream="stdout")
    assert shown == "\\u001b[2J\\u009b\r\n"


@pytest.mark.parametrize(
    ("arguments", "stdin", "settings", "cause"),
    [
        (["format", "missing.json"], b"", {}, "No such file"),
        (["format", "."], b"", {}, "directory"),
        (["format", "-"], b" \n", {}, "holds no request"),
        (["format", "-"], "{}".encode("utf-16")[:-1], {}, "save it as UTF-8"),
        (["send", "-", "--timeout", "nan"], b"{}", {}, "--timeout"),
        (["run"], b"", {"nonce_bytes": 0}, "IBEX_CONTEXT_FORMATTER_NONCE_BYTES"),
        (["health"], b"", {}, "HTTP_PORT"),
        (["schema", "other"], b"", {}, "asyncapi"),
    ],
)
def test_a_users_mistake_exits_2_with_its_cause(arguments, stdin, settings, cause):
    nobody = f"amqp://127.0.0.1:{free_port()}/"
    done = run_command(*arguments, stdin=stdin, amqp_url=nobody, **settings)
    assert done.returncode == 2
    assert cause in done.stderr.decode().splitlines()[-1]
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize("arguments", [["format", "-"], ["schema", "request"]])
def test_a_closed_pipe_ends_it_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*FORMATTER, *arguments], input=b"{}", stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("redirection", "code", "cause"),
    [
        ("format - <&-", 2, "<stdin> holds no request"),
        ("format examples/on-call.json >&-", 2, "cannot write the output"),
        ("format examples/refused.json 2>&-", 1, ""),
    ],
)
def test_a_closed_standard_stream_is_no_bug(redirection, code, cause):
    script = f"{shlex.join(FORMATTER)} {redirection}"
    done = subprocess.run(script, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout, cause in done.stderr) == (code, "", True)


@pytest.mark.parametrize("array", [b"[{},,{},]", b"[{}}"])
def test_format_refuses_a_broken_array(array):
    done = run_command("format", "-", stdin=array)
    assert (done.returncode, done.stdout, b"invalid_json" in done.stderr) == (1, b"", True)


@pytest.mark.parametrize(
    ("command", "code"), [("format -", 0), ("schema asyncapi", 0), ("health", 1)]
)
def test_a_command_ignores_bad_settings_that_it_does_not_use(command, code):
    settings = {"amqp_url_file": "missing", "prefetch": 0, "http_port": free_port()}
    assert run_command(*command.split(), stdin=b"{}", **settings).returncode == code


def test_version_and_help():
    expected = f"ibex-formatter {version('ibex-context-formatter')}\n"
    assert run_command("--version").stdout.decode() == expected
    assert b"Exit codes" in run_command("--help").stdout


_SELECTION = "CORRELATION_ID --reason --metadata --keep-days"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "run format send dlq schema doctor health --version -h --help"),
        ("format", "--json"),
        ("send", "--json --timeout"),
        ("schema", "request reply asyncapi"),
        ("dlq list", f"{_SELECTION} --json --bodies"),
        ("dlq replay", f"{_SELECTION} --reply-to --expired"),
        ("dlq purge", f"{_SELECTION} --yes -y"),
    ],
)
def test_help_names_each_command_and_flag(command, words):
    shown = run_command(*command.split(), "--help").stdout.decode()
    assert set(words.split()) <= set(re.findall(r"[\w-]+", shown))


@pytest.mark.parametrize("command", ["send -", "dlq list"])
def test_with_no_broker_a_command_exits_3(command):
    nobody = f"amqp://127.0.0.1:{free_port()}/"
    assert run_command(*command.split(), stdin=b"{}", amqp_url=nobody).returncode == 3


def test_importing_the_client_leaves_pamqp_alone():
    script = "import ibex_formatter.cli.run, ibex_formatter.client, pamqp.decode as d\n"
    script += "print(d.METHODS['table'].__module__)"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"pamqp.decode\n"


def test_send_prints_replies_in_input_order_and_a_summary(stage):
    stage.worker(), stage.worker()
    requests = [*map(request, range(300)), {"oops": 1}, {"directive": "x" * 2**24}]
    done = stage.command("send", "--json", "-", stdin=lines(*requests))
    *replies, refused, oversized = map(json.loads, done.stdout.splitlines())
    assert [reply["assembled_context"] for reply in replies] == list(map(context, range(300)))
    assert (refused["error"]["code"], oversized["error"]["code"]) == (
        "invalid_request",
        "too_large",
    )
    assert done.returncode == 1
    assert b"300 formatted, 2 refused" in done.stderr


def test_send_answers_while_its_input_is_open_and_stops_on_ctrl_c(served):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*FORMATTER, "send", "-"], env=environment(served.settings), **pipes
    ) as sending:
        sending.stdin.write(lines(request()))
        sending.stdin.flush()
        assert sending.stdout.readline().decode() == f"{context()}\n"
        sending.send_signal(signal.SIGINT)
        assert sending.wait(30) == 130
        assert sending.stderr.read().strip() == b""


def test_ctrl_c_cancels_between_steps_of_the_loop_and_never_within_one():
    script = """
import asyncio, click, signal
from ibex_formatter.cli.on_broker import run_on_broker
from ibex_formatter.config import Settings
async def work():
    signal.raise_signal(signal.SIGINT)
    print(asyncio.current_task().cancelling())
    await asyncio.Future()
try:
    run_on_broker(work(), Settings())
except click.Abort:
    print("aborted")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"0\naborted\n")


def test_send_shows_progress_on_a_terminal(served, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(lines(*map(request, range(5))))
    shown = on_a_terminal("send", tmp_path / "in.jsonl", stream="stderr", **served.settings)
    assert "5 answered" in shown


def test_send_says_why_no_reply_came(stage, proxy):
    def failure(**settings):
        done = stage.command("send", "--timeout", "0.5", "-", stdin=b"{}\n" * 200, **settings)
        [line] = done.stderr.decode().strip().splitlines()  # an older rich adds a blank one
        assert done.returncode == 3
        return line

    assert "cannot reach" in failure(amqp_url=proxy.url)
    assert f"line 1: the queue {stage.queue} does not exist" in failure()
    stage.declare_topology()
    assert "is a worker consuming" in failure()


@pytest.mark.parametrize("body", [b"pong", b"[]", b'{"error": "no"}'])
def test_send_says_when_a_reply_is_not_ours(stage, tmp_path, body):
    stage.channel.queue_declare(stage.queue, durable=True)
    (tmp_path / "in.json").write_text("{}")
    command, variables = [*FORMATTER, "send", tmp_path / "in.json"], environment(stage.settings)
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE) as sending:
        [asked] = stage.receive(1, stage.queue)
        properties = pika.BasicProperties(correlation_id=asked.id)
        stage.channel.basic_publish("", asked.properties.reply_to, body, properties)
        assert b"line 1: the reply is not a formatter's" in sending.stderr.read()
    assert sending.returncode == 3


def test_logs_are_readable_on_a_terminal(stage):
    url = f"{stage.broker.url}nowhere"
    shown = on_a_terminal("run", stream="stderr", **stage.settings | {"amqp_url": url})
    assert "broker.refused" in shown
    assert '"event"' not in shown
