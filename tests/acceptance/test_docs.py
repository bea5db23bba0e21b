"""What the docs show is what the product does."""

import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from harness.process import environment
from ibex_formatter.config import Settings
from tests.support.replies import reply_to
from tests.support.stage import run_command

PAGES = [*sorted(Path().glob("*.md")), *sorted(Path("docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def snippets(language):
    """Each block in `language`, with the block after it where that shows the result."""
    return [
        pytest.param(code, after if after[0] in ("text", "jsonc") else None, id=f"{page.name}:{n}")
        for page in PAGES
        for n, ((kind, code), after) in enumerate(itertools.pairwise([*blocks(page), ("", "")]))
        if kind == language
    ]


def any_nonce(text):
    return re.sub(r'(nonce"?[=:] ?")[\w-]{22}"', r'\1N"', text).strip()


@pytest.mark.parametrize(("code", "result"), snippets("json"))
def test_requests_give_the_results_shown(code, result):
    reply = reply_to(code.encode())
    language, shown = result
    if language == "text":
        assert any_nonce(reply["assembled_context"]) == any_nonce(shown)
    else:
        assert reply == json.loads(shown)


def run_beside_a_worker(stage, command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment(stage.settings | {"PATH": path})
    return subprocess.check_output(command, env=variables, text=True, timeout=60)


@pytest.mark.parametrize(("code", "result"), snippets("python"))
def test_python_snippets_print_what_is_shown(served, code, result):
    printed = run_beside_a_worker(served, [sys.executable, "-c", code])
    assert any_nonce(printed) == any_nonce(result[1])


@pytest.mark.parametrize(("code", "result"), snippets("bash"))
def test_shell_snippets_print_what_is_shown(served, code, result):
    printed = run_beside_a_worker(served, ["bash", "-eo", "pipefail", "-c", code])
    assert result is None or any_nonce(printed) == any_nonce(result[1])


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("upstream_stage.py", "user: And a train to Porto?"),
        ("fire_and_forget.py", "turn-1 {'conversation': 42}\nuser: Where is my order?"),
    ],
)
def test_examples_run(served, example, expected):
    assert expected in run_beside_a_worker(served, [sys.executable, f"examples/{example}"])


def without(key, document):
    return json.loads(document, object_hook=lambda got: {k: v for k, v in got.items() if k != key})


@pytest.mark.parametrize(
    ("document", "copy"),
    [("request", "request.schema"), ("reply", "reply.schema"), ("asyncapi", "asyncapi")],
)
def test_published_schemas_have_not_drifted(document, copy):
    generated = run_command("schema", document).stdout
    fix = f"run: ibex-formatter schema {document} > docs/{copy}.json"
    published = Path(f"docs/{copy}.json").read_bytes()
    # The oldest pydantic leaves out the docstrings of dataclasses.
    ignored = "description" if os.environ.get("PINS") == "lowest" else None
    assert without(ignored, published) == without(ignored, generated), fix
    if document != "asyncapi":
        Draft202012Validator.check_schema(json.loads(generated))


def test_every_setting_and_alert_is_in_the_operations_page():
    page = Path("docs/operations.md").read_text()
    alerts = re.findall(r"alert: (\w+)", Path("deploy/alerts.yml").read_text())
    names = [*map(str.upper, Settings.model_fields), *alerts]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
