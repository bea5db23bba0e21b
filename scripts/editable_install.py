"""A build hook for `pip install --editable`, where a copy of worker/ would go stale.

It installs, as `ibex_formatter`, a stub that loads the checkout's worker/ under that name.
"""

import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_STUB = """\
import importlib.util, sys
spec = importlib.util.spec_from_file_location(__name__, {source!r})
sys.modules[__name__] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
"""


class EditableInstall(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            self._folder = tempfile.TemporaryDirectory()
            stub = Path(self._folder.name, "stub.py")
            stub.write_text(
                _STUB.format(source=str(Path(self.root, "worker", "__init__.py"))), "utf-8"
            )
            build_data["force_include_editable"] = {str(stub): "ibex_formatter/__init__.py"}
