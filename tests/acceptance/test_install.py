"""The package as a caller's program meets it, from a wheel and from a development install."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import chdir
from pathlib import Path

import pytest
from hatchling.build import build_sdist, build_wheel

from harness.process import environment

COMMAND = Path(sysconfig.get_path("scripts"), "ibex-formatter")

EVERY_MODULE_TWICE = """
import importlib, sys
first, second, *modules = sys.argv[1:]
for module in modules:
    one, other = importlib.import_module(first + module), importlib.import_module(second + module)
    print(one is other and one.__spec__.name == one.__name__)
"""
MIXED_NAMES = """
import worker
from ibex_formatter.client import BlockingFormatterClient
request = worker.FormatRequest(recent_messages=[
    worker.Message("user", "Book it.", speaker="Ada"),
    worker.Message("tool", [worker.ToolResult("Sold out.", id="c1", failed=True)]),
])
print(BlockingFormatterClient.local().format(request).assembled_context)
"""
PICKLES = """
import pickle, ibex_formatter
message = ibex_formatter.Message("user", "Hi", "Ada")
print(pickle.loads(pickle.dumps(message)) == message)
for name in ("worker", "ibex_formatter"):  # a stored pickle may name either
    print(pickle.loads(f"c{name}.formatting.types\\nMessage\\n.".encode()) is type(message))
"""
WITH_OWN_WORKER = """
import asyncio, ibex_formatter, worker
from ibex_formatter.client import FormatterClient
async def main():
    async with FormatterClient() as client:
        print((await client.format({"tools": [worker.NAME]})).assembled_context)
asyncio.run(main())
print(ibex_formatter.__file__)
"""
TYPED = """
import ibex_formatter.client, worker.client
message: ibex_formatter.Message = worker.Message("user", "Hi")
client: ibex_formatter.client.FormatterClient = worker.client.FormatterClient()
worker.Message(1, "Hi")
ibex_formatter.Message(1, "Hi")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An unpacked wheel. It is built from the sdist, so that must hold all that a build needs."""
    folder = tmp_path_factory.mktemp("build")
    shutil.unpack_archive(folder / build_sdist(folder), folder / "sdist")
    with chdir(next((folder / "sdist").iterdir())):
        shutil.unpack_archive(folder / build_wheel(folder), folder / "site", "zip")
    return folder / "site"


@pytest.fixture(params=["wheel", "development"])
def install(request, site):
    """The folder that holds the code, and the settings under which a program finds it."""
    if request.param == "wheel":
        return site / "ibex_formatter", {"PYTHONPATH": site}
    return Path("worker").resolve(), {}


@pytest.fixture
def python(install, tmp_path):
    def run(*arguments, stdin="", **settings):
        command, env = [sys.executable, *arguments], environment(install[1] | settings)
        printed = subprocess.check_output(command, input=stdin, cwd=tmp_path, env=env, text=True)
        return printed.splitlines()

    return run


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.suffix in (".py", ".typed"))
    return {path.relative_to(folder) for path in files}


def test_the_wheel_holds_the_source_once(site):
    assert files_in(site / "ibex_formatter") == files_in(Path("worker"))
    assert set(map(str, files_in(site / "worker"))) == {"__init__.py", "client.py", "py.typed"}


@pytest.mark.parametrize("names", ["worker ibex_formatter", "ibex_formatter worker"])
def test_both_names_give_the_same_modules(python, names):
    modules = {
        "".join(f".{part}" for part in path.with_suffix("").parts if part != "__init__")
        for path in files_in(Path("worker"))
        if path.suffix == ".py" and path.stem != "__main__"
    }
    deepest_first = sorted(modules, reverse=True)
    same = python("-c", EVERY_MODULE_TWICE, *names.split(), *deepest_first)
    assert dict(zip(deepest_first, same, strict=True)) == dict.fromkeys(modules, "True")


def test_objects_made_under_one_name_are_understood_under_the_other(python):
    assert python("-c", MIXED_NAMES) == [
        "user: [name=Ada] Book it.",
        "tool: [tool_result id=c1 error] Sold out.",
    ]


def test_pickles_load_under_either_name(python):
    assert python("-c", PICKLES) == ["True"] * 3


def test_the_library_loads_no_amqp_code_and_invents_no_module(python):
    program = """
import importlib.util, sys, worker, ibex_formatter
print({"aio_pika", "aiormq", "pamqp", "pydantic"} & sys.modules.keys())
print(importlib.util.find_spec("worker.absent"), importlib.util.find_spec("ibex_formatter.absent"))
"""
    assert python("-c", program) == ["set()", "None None"]


@pytest.mark.parametrize("name", ["worker", "ibex_formatter"])
def test_either_name_runs_as_the_command(python, name):
    assert python("-m", name, "format", "-", stdin='{"tools": ["ok"]}') == ["ok"]


@pytest.mark.parametrize("own_file", ["worker.py", "worker/__init__.py"])
def test_a_callers_own_worker_hides_nothing_else(served, install, python, tmp_path, own_file):
    (tmp_path / own_file).parent.mkdir(exist_ok=True)
    (tmp_path / own_file).write_text("NAME = 'mine'")
    code, settings = install
    assert python("-c", WITH_OWN_WORKER, **served.settings) == ["mine", str(code / "__init__.py")]
    own_first = os.pathsep.join(map(str, [tmp_path, *settings.values()]))
    assert python(COMMAND, "format", "-", stdin='{"tools": ["ok"]}', PYTHONPATH=own_first) == ["ok"]


def test_a_type_checker_sees_one_set_of_classes_in_the_wheel(site, tmp_path):
    command = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "-c", TYPED]
    env = environment({"PYTHONPATH": site})
    checked = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    errors = re.findall(r":(\d+): error: .*\[(.+)\]", checked.stdout)
    assert errors == [("5", "arg-type"), ("6", "arg-type")], checked.stdout


def test_the_source_never_imports_itself_by_name():
    source = "".join(path.read_text() for path in Path("worker").rglob("*.py"))
    assert re.findall(r"^ *(?:from|import) (?:worker|ibex_formatter)\b.*", source, re.M) == []
