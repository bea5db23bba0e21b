"""Run a Python example, and fail it if one of its views has a warning that it should not have.

A local client has no worker whose metrics would count them.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

from ibex_formatter.client import View

TRUE_WARNINGS = {"forged_structure"}  # what the forgeries in the tools' results should raise


def run(path: str) -> None:
    codes: set[str] = set()
    initialise = View.__init__

    def note_warnings(view: View[Any], *arguments: Any, **fields: Any) -> None:
        initialise(view, *arguments, **fields)
        codes.update(warning.code for warning in view.warnings)

    View.__init__ = note_warnings
    sys.path.insert(0, str(Path(path).parent))
    runpy.run_path(path, run_name="__main__")
    if false_warnings := codes - TRUE_WARNINGS:
        sys.exit(f"a view warned {', '.join(sorted(false_warnings))}")


if __name__ == "__main__":
    del sys.argv[0]
    run(sys.argv[0])
