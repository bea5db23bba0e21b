"""What becomes of one string of outside text: it is quoted as JSON, or escaped where it stands."""

from ..formatting.compact import CompactMarkup
from ..formatting.quoting import escape_json, escape_plain_json
from ..formatting.screening import Screen
from ..wire.json_values import as_json_text, is_json, strings_in

_NOTHING_VISIBLE = "\ufffd"  # since providers refuse a blank text


class OutsideText:
    """Each method warns of what it finds. Keep `turn_number` up to date for that."""

    def __init__(self, screen: Screen, markup: CompactMarkup) -> None:
        self._screen = screen
        self._markup = markup
        self._imitations = screen.forgeries.in_message
        self.turn_number = 0
        self.has_met_own_block = False
        self._unchanged: list[tuple[int, str]] = []  # each text with the number of its turn

    def quoted(self, output: str) -> str:
        if self.is_plain(output):
            return self._screen.fit(escape_plain_json(as_json_text(output))) if output else output
        json_text = as_json_text(self._inspected(self.unwrapped(output)))
        return self._screen.fit(escape_json(json_text, self._screen.forgeries))

    def escaped(self, text: str) -> str:
        if self.is_plain(text):
            return text
        inspected = self._inspected(text)
        if text.strip() and not inspected.strip():
            return _NOTHING_VISIBLE
        if is_json(inspected):
            return self._screen.fit(escape_json(inspected, self._screen.forgeries))
        return self._screen.escape(inspected, self._imitations)

    def unwrapped(self, output: str) -> str:
        """A stored history may have a result in a block of ours."""
        line = self._markup.inside(output) if output.startswith("<") else None
        if line is None or not is_json(line):
            return output
        self.has_met_own_block = True
        return line

    def note_unchanged(self, text: str) -> None:
        """What the model, the operator or an exempt tool wrote may still reveal the nonce."""
        self._unchanged.append((self.turn_number, text))

    def warn_of_unchanged(self) -> None:
        if not self.is_plain("\n".join([text for _, text in self._unchanged])):
            for number, text in self._unchanged:
                self.turn_number = number
                self._inspected(text)

    def _inspected(self, text: str) -> str:
        place = ("recent_messages", self.turn_number, "content")
        return self._screen.inspect(text, place, self._imitations)

    def is_plain(self, text: str) -> bool:
        return self._screen.is_plain(text, self._imitations)

    def is_all_plain(self, value: object) -> bool:
        """One test of all its keys and strings, which is quicker than one of each."""
        return self.is_plain(value if type(value) is str else "\n".join(strings_in(value)))
