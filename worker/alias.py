"""Make this package importable under a second name, without loading any module twice."""

import importlib
import importlib.util
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGE = __name__.rpartition(".")[0]


def install_alias(alias: str) -> None:
    """From now on `alias` is this package, and `alias.x` is its module `x`."""
    sys.meta_path.insert(0, _AliasImporter(alias))
    sys.modules[alias] = sys.modules[_PACKAGE]


class _AliasImporter(MetaPathFinder, Loader):
    def __init__(self, alias: str) -> None:
        self._alias = alias

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        # `python -m` needs the code of __main__, which only the usual importer can give it.
        if not name.startswith(f"{self._alias}.") or name.endswith(".__main__"):
            return None
        return ModuleSpec(name, self) if importlib.util.find_spec(self._real(name)) else None

    def exec_module(self, module: ModuleType) -> None:
        real = importlib.import_module(self._real(module.__name__))
        sys.modules[module.__name__] = real
        # Another thread that is waiting for this import already holds the empty module.
        vars(module).update(vars(real))

    def _real(self, name: str) -> str:
        return _PACKAGE + name.removeprefix(self._alias)
