"""The package as a caller's program meets it, from a wheel and from a development install."""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from hatchling.build import build_sdist, build_wheel

from harness.process import environment

SOURCE = Path("worker/ibex_formatter").resolve()

CALLER = """
import ibex_formatter
from ibex_formatter.client import BlockingFormatterClient
print(ibex_formatter.__file__)
print(BlockingFormatterClient(timeout=60).format({"tools": ["ok"]}).assembled_context)
"""
WRONGLY_TYPED = """
import ibex_formatter.client
client: ibex_formatter.client.FormatterClient = ibex_formatter.client.FormatterClient()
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
    return SOURCE, {}


@pytest.fixture
def python(install, tmp_path):
    """Runs outside the checkout, and gives the lines printed."""
    _, found_by = install

    def run(*arguments, stdin="", **settings):
        command, env = [sys.executable, *arguments], environment(found_by | settings)
        printed = subprocess.check_output(command, input=stdin, cwd=tmp_path, env=env, text=True)
        return printed.splitlines()

    return run


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.suffix in (".py", ".typed"))
    return {path.relative_to(folder) for path in files}


def test_the_wheel_holds_the_source_and_no_other_package(site):
    assert files_in(site / "ibex_formatter") == files_in(SOURCE)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == [SOURCE.name]


def test_the_name_worker_is_left_to_the_caller(python):
    program = "import importlib.util, ibex_formatter; print(importlib.util.find_spec('worker'))"
    assert python("-c", program) == ["None"]


def test_it_runs_as_the_command(python):
    assert python("-m", "ibex_formatter", "format", "-", stdin='{"tools": ["ok"]}') == ["ok"]


def test_its_worker_answers_its_client(stage, install, python):
    code, found_by = install
    command = ("env", sys.executable, "-m", "ibex_formatter", "run")  # a new process, not a fork
    stage.worker(command=command, **found_by)
    assert python("-c", CALLER, **stage.settings) == [str(code / "__init__.py"), "ok"]


def test_a_type_checker_sees_the_types_in_the_wheel(site, tmp_path):
    command = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "-c", WRONGLY_TYPED]
    env = environment({"PYTHONPATH": site})
    checked = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    errors = re.findall(r":(\d+): error: .*\[(.+)\]", checked.stdout)
    assert errors == [("4", "arg-type")], checked.stdout
