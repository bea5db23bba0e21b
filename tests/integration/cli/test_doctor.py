import json
import re
import subprocess
from pathlib import Path

import pytest

from harness.host import free_port
from harness.process import environment
from tests.integration.cli.letters import plant
from tests.support.faults import patched
from tests.support.stage import PASSWORD, frozen, request

DEFINITIONS = json.loads(Path("deploy/definitions.json").read_text())


def doctor(stage, **settings):
    """The exit code, and the lines with their columns closed up."""
    done = stage.command("doctor", **settings)
    assert done.stderr == b""
    assert PASSWORD.encode() not in done.stdout
    return done.returncode, re.sub(" +", " ", done.stdout.decode()).splitlines()


def failures(stage, **settings):
    code, lines = doctor(stage, **settings)
    assert code == 1
    return [line for line in lines if line.startswith("FAIL")]


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_it_passes_a_healthy_system_and_touches_no_message(stage, queue_type):
    stage.settings["queue_type"] = queue_type
    stage.worker()
    plant(stage, "ab")
    stage.send(request(), queue=stage.replies)
    code, lines = doctor(stage)
    assert (code, {line.split()[0] for line in lines}) == (0, {"ok"})
    assert {line.split()[1] for line in lines} >= {"settings", "connection", "permissions"}
    assert f"ok queue {stage.dead}: 2 ready, 0 consuming" in lines
    assert lines[-1].startswith("ok round trip a worker answered")
    for queue, others in {stage.dead: 1, stage.replies: 0}.items():
        method = stage.channel.basic_get(queue)[0]
        assert (method.redelivered, method.message_count) == (False, others)


def test_as_each_shipped_user_it_passes_and_says_what_it_cannot_see(stage):
    # The shipped names, behind a prefix of this test's own.
    prefix = f"{stage.queue}."
    stage.settings |= {"queue": f"{prefix}format", "reply_queue": f"{prefix}formatted"}
    worker = stage.worker()
    url, seen = stage.user(), {}
    for grant in DEFINITIONS["permissions"]:
        patterns = [grant[right] for right in ("configure", "write", "read")]
        stage.permit(*(each.replace(r"ibex\.context\.", prefix) for each in patterns))
        code, lines = doctor(stage, amqp_url=url)
        seen[grant["user"]] = code, [line.split()[1] for line in lines if line.startswith("unk")]
    worker.stop()
    for name in ("format", "format.dead", "formatted"):
        stage.channel.queue_delete(prefix + name)
    assert seen == {
        "ibex-worker": (0, []),
        "ibex-caller": (0, ["arguments"]),
        "ibex-dlq": (0, ["arguments"]),
        "ibex-scaler": (0, ["arguments", "round"]),
    }


def test_bad_settings_and_connections_are_named(stage):
    [bad] = failures(stage, prefetch=0)
    assert bad.startswith("FAIL settings")
    assert "IBEX_CONTEXT_FORMATTER_PREFETCH" in bad
    wrong = stage.broker.url.replace(":guest", f":{PASSWORD}")
    urls = f"amqp://127.0.0.1:{free_port()}/,{wrong}"
    misspelt, down, refused = failures(stage, amqp_url=urls, prefech=1)
    assert misspelt.endswith("rename it to IBEX_CONTEXT_FORMATTER_PREFETCH")
    assert down.startswith("FAIL connection")
    assert "cannot reach" in down
    assert "refused the user name or password" in refused


def test_missing_queues_are_named_and_not_created(stage):
    for _ in range(2):
        assert ["does not exist" in line for line in failures(stage)] == [True] * 3


def test_with_no_worker_it_sends_nothing(stage):
    stage.declare_topology()
    [line] = failures(stage)
    assert "0 consuming; start a worker" in line
    assert stage.depth(stage.queue) == 0


def test_other_arguments_are_a_fault_only_where_workers_declare(stage):
    stage.worker()
    lines = failures(stage, queue_type="classic")
    assert ["other arguments" in line for line in lines] == [True] * 3
    assert doctor(stage, queue_type="classic", declare=False)[0] == 0


def test_a_right_that_a_worker_lacks_is_named(stage):
    stage.worker()
    url = stage.user(write="^$", read=f"^{stage.queue}$")
    [line] = failures(stage, amqp_url=url)
    assert "grant write on amq.default" in line
    stage.permit(configure="^$")
    [line] = failures(stage, amqp_url=url)
    assert "grant configure" in line


def test_an_alarm_is_named(stage):
    stage.worker()
    with stage.alarm():
        [line] = failures(stage)
    assert "memory or disk alarm" in line


def test_an_unanswered_round_trip_leaves_nothing_behind(stage):
    impatient = "from ibex_formatter.doctor import checks; checks._ANSWER_SECONDS = 2"
    worker = stage.worker()
    with frozen(worker):
        done = subprocess.run(
            [*patched(impatient)[:-1], "doctor"],
            env=environment(stage.settings),
            capture_output=True,
        )
    assert (done.returncode, b"no reply in 2 s" in done.stdout) == (1, True)
    worker.wait_for("request.formatted")
    assert stage.depth(stage.dead) == stage.depth(stage.replies) == 0


def test_it_sends_nothing_that_the_reply_to_pattern_would_make_a_dead_letter(stage):
    stage.settings["reply_to_pattern"] = "replies"
    stage.worker()
    code, lines = doctor(stage)
    assert (code, "REPLY_TO_PATTERN forbids" in lines[-1]) == (0, True)
