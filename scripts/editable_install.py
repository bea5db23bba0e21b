"""A build hook for `pip install --editable`, which puts the checkout's worker/ on the path.

It adds `ibex_formatter` as an alias of that. Where a caller's own `worker` hides the checkout's,
`ibex_formatter` loads the checkout itself.
"""

import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_STUB = """\
import importlib.util, os, sys

source = {source!r}
found = importlib.util.find_spec("worker")
if found and found.origin and os.path.realpath(found.origin) == source:
    from worker.alias import install_alias

    install_alias(__name__)
else:
    spec = importlib.util.spec_from_file_location(__name__, source)
    sys.modules[__name__] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
"""


class EditableInstall(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            self._folder = tempfile.TemporaryDirectory()
            stub = Path(self._folder.name, "stub.py")
            source = Path(self.root, "worker", "__init__.py").resolve()
            stub.write_text(_STUB.format(source=str(source)), "utf-8")
            build_data["force_include_editable"] = {str(stub): "ibex_formatter/__init__.py"}
