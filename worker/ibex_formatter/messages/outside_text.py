"""What becomes of one string of outside text: it is quoted as JSON, or escaped where it stands."""

from ..formatting.compact import CompactMarkup
from ..formatting.quoting import quote_result
from ..formatting.screening import Screen
from ..formatting.types import Place
from ..wire.json_values import is_json, strings_in

_NOTHING_VISIBLE = "\ufffd"  # since providers refuse a blank text


class OutsideText:
    """Each method warns of what it finds at `turn`, which the caller keeps up to date."""

    def __init__(self, screen: Screen, markup: CompactMarkup) -> None:
        self._screen = screen
        self._markup = markup
        self._imitations = screen.forgeries.in_message
        self.turn: Place = ()
        self.has_met_own_block = False

    def quoted(self, output: str) -> str:
        if not output:
            return output
        inspected = self.inspected(self.unwrapped(output))
        return self._screen.fit(quote_result(inspected, self._screen.forgeries, is_json))

    def escaped(self, text: str) -> str:
        if self.is_plain(text):
            return text
        inspected = self.inspected(text)
        if text.strip() and not inspected.strip():
            return _NOTHING_VISIBLE
        return self._screen.escape(inspected, self._imitations)

    def unwrapped(self, output: str) -> str:
        """A stored history may have a result in a block of ours."""
        line = self._markup.inside(output) if output.startswith("<") else None
        if line is None or not is_json(line):
            return output
        self.has_met_own_block = True
        return line

    def inspected(self, text: str) -> str:
        return self._screen.inspect(text, self.turn, self._imitations)

    def is_plain(self, text: str) -> bool:
        return self._screen.is_plain(text, self._imitations)

    def is_all_plain(self, value: object) -> bool:
        """One test of all its keys and strings, which is quicker than one of each."""
        return self.is_plain(value if type(value) is str else "\n".join(strings_in(value)))
