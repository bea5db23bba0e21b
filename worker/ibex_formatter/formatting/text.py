"""Broken and hidden characters. Each function takes time linear in the length of its text."""

import re
from collections.abc import Callable
from typing import Final

# These are the insides of character classes.
LINE_BREAKS: Final = "\n\r\u2028\u2029"
_WORD_BREAKS = "\x0b\x0c\x85"  # hidden, but removing one would join two words
_OTHER_HIDDEN = "\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f"
HIDDEN: Final = _WORD_BREAKS + _OTHER_HIDDEN
ZERO_WIDTH: Final = (
    "\u034f\u180b-\u180f\u200b-\u200d\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef"
)

_ANSI_CONTROL_SEQUENCE = r"\x1b\[[0-?]*+[ -/]*+[@-~]"
_ANSI_STRING = r"\x1b[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)"  # such as a link or a window title
_ANSI_SHORT = r"\x1b(?:[()][0-B]|[78=>cDEM])"

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL_OR_LINE_BREAK = re.compile(f"[\0-\x1f\x7f-\x9f{LINE_BREAKS}]")


def _flag(region: str) -> str:
    return "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"


# Three flags are spelt with tag characters. They match first, so that they can be put back.
_FLAG = f"({_flag('gbeng')}|{_flag('gbsct')}|{_flag('gbwls')})"
_FLAG_OR_HIDDEN = re.compile(
    f"{_FLAG}|{_ANSI_CONTROL_SEQUENCE}|{_ANSI_STRING}|{_ANSI_SHORT}|[{_OTHER_HIDDEN}]"
)
_ZERO_WIDTH_RUN = re.compile(f"[{ZERO_WIDTH}]{{4,}}")
_FLAG_ALONE = re.compile(_FLAG)

# The same in UTF-8, by first byte, since a pattern that starts with a literal is found quickly.
# Emoji and some scripts use two kinds of zero-width character, so those count only in a run.
_RUN = rb"..(?:\xe2\x80[\x8b-\x8d]|\xef\xb8[\x80-\x8f]){3}"
_SUSPECT_BY_FIRST_BYTE = {
    0xC2: re.compile(rb"\xc2[\x80-\x9f]"),
    0xCD: re.compile(rb"\xcd\x8f"),
    0xE1: re.compile(rb"\xe1\xa0[\x8b-\x8f]"),
    0xE2: re.compile(rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa0-\xa9]|%s)" % _RUN),
    0xEF: re.compile(rb"\xef(?:\xbb\xbf|%s)" % _RUN),
    0xF3: re.compile(rb"\xf3\xa0"),
}
PLAIN_ASCII: Final = bytes([*b"\t\n\r", *range(0x20, 0x7F)])
_HARMLESS_BYTES = PLAIN_ASCII + bytes({*range(0x80, 0x100)} - _SUSPECT_BY_FIRST_BYTE.keys())


def is_ordinary(text: str) -> bool:
    """A quick test for surrogates and hidden characters. False means that there may be some."""
    try:
        rest = text.encode().translate(None, PLAIN_ASCII)
    except UnicodeEncodeError:
        return False
    return not rest or are_ordinary(rest)


def are_ordinary(utf8: bytes) -> bool:
    """As `is_ordinary`. Plain ASCII may have been taken out."""
    for byte in set(utf8.translate(None, _HARMLESS_BYTES)):
        if byte < 0x80 or _SUSPECT_BY_FIRST_BYTE[byte].search(utf8):
            return False
    return True


def repair_surrogates(text: str) -> str:
    """Replace each half of a surrogate pair, which UTF-8 cannot carry, with U+FFFD."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", text)
    return text


def remove_hidden(text: str, word_break: str = " ") -> str:
    if is_ordinary(text):
        return text
    text = "".join(filter(None, _FLAG_OR_HIDDEN.split(text)))
    for character in _WORD_BREAKS:
        text = text.replace(character, word_break)
    # Runs go last, since removing what lies between two short ones makes a long one.
    return _ZERO_WIDTH_RUN.sub("", text)


def speller(spelt_out: Callable[[str], str]) -> Callable[[str], str]:
    """Make a function that replaces each hidden character of a text with what `spelt_out` gives."""
    singly = {ord(hidden): spelt_out(hidden) for hidden in _each_in(HIDDEN)}
    in_runs = {ord(zero_width): spelt_out(zero_width) for zero_width in _each_in(ZERO_WIDTH)}

    def spell_hidden(text: str) -> str:
        if is_ordinary(text):
            return text
        pieces = _FLAG_ALONE.split(text)
        pieces[::2] = [piece.translate(singly) for piece in pieces[::2]]
        return _ZERO_WIDTH_RUN.sub(lambda run: run[0].translate(in_runs), "".join(pieces))

    return spell_hidden


def _each_in(character_class: str) -> list[str]:
    ranges = re.findall("(.)(?:-(.))?", character_class, re.DOTALL)
    return [chr(n) for first, last in ranges for n in range(ord(first), ord(last or first) + 1)]


hidden_as_entities: Final = speller(lambda hidden: f"&#{ord(hidden)};")


def as_one_clean_line(text: str) -> str:
    return _CONTROL_OR_LINE_BREAK.sub(" ", text)


def indent_later_lines(text: str) -> str:
    for line_break in LINE_BREAKS:
        text = text.replace(line_break, f"{line_break}  ")
    return text.replace("\r  \n", "\r\n")  # which is one line break, not two
