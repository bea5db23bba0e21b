"""The package as a caller's program meets it: beside a worker.py of the caller's own."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.build import build_wheel

from harness.process import environment

CALLER = """
import asyncio, ibex_formatter, sys, worker
from ibex_formatter.client import FormatterClient
async def main():
    async with FormatterClient() as client:
        print((await client.format({"tools": [worker.NAME]})).assembled_context)
asyncio.run(main())
print(ibex_formatter.__file__)
"""


def run_caller(folder, settings):
    (folder / "worker.py").write_text("NAME = 'mine'")
    command = [sys.executable, "-c", CALLER]
    return subprocess.check_output(command, cwd=folder, env=environment(settings), text=True)


def test_the_wheel_holds_the_same_source_under_both_names(served, tmp_path):
    site = tmp_path / "site"
    zipfile.ZipFile(tmp_path / build_wheel(tmp_path)).extractall(site)
    source = {path.relative_to("worker") for path in Path("worker").rglob("*.py")}
    for name in ("worker", "ibex_formatter"):
        assert {path.relative_to(site / name) for path in (site / name).rglob("*.py")} == source
    printed = run_caller(tmp_path, served.settings | {"PYTHONPATH": site})
    assert printed == f"mine\n{site / 'ibex_formatter' / '__init__.py'}\n"


def test_the_development_install_runs_the_checkout_and_no_copy(served, tmp_path):
    printed = run_caller(tmp_path, served.settings)
    assert printed == f"mine\n{Path('worker/__init__.py').resolve()}\n"


def test_the_source_never_imports_itself_by_name():
    source = "".join(path.read_text() for path in Path("worker").rglob("*.py"))
    assert re.findall(r"^ *(?:from|import) (?:worker|ibex_formatter)\b.*", source, re.M) == []
