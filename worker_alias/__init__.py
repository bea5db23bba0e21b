"""Another name for `ibex_formatter`. The wheel installs this folder as `worker`."""

from ibex_formatter import *  # noqa: F403 (for type checkers, which cannot follow the call below)
from ibex_formatter.alias import install_alias

install_alias(__name__)
