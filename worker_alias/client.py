"""Tells type checkers what `worker.client` holds. A program gets `ibex_formatter.client` itself."""

from ibex_formatter.client import *  # noqa: F403
