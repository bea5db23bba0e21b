"""Tests and repairs on one piece of text. Each takes time linear in its length."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL_OR_LINE_BREAK = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LINE_BREAK = re.compile("\r\n|[\n\r\u2028\u2029]")
_FORGED_TURN = re.compile("\n(?i:system|developer|user|assistant|tool):")


def _flag(region: str) -> str:
    return "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"


# Three flags are spelt with tag characters. They match first, so that they can be put back.
_FLAG_OR_HIDDEN = re.compile(
    f"({_flag('gbeng')}|{_flag('gbsct')}|{_flag('gbwls')})"
    "|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)

# The same characters in UTF-8: ASCII controls are one byte, the rest start with one of three.
_HIDDEN_BY_FIRST_BYTE = {
    0xC2: re.compile(b"\xc2[\x80-\x9f]"),
    0xE2: re.compile(b"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])"),
    0xF3: re.compile(b"\xf3\xa0[\x80\x81]"),
}
_ORDINARY_BYTES = bytes({*b"\t\n\r", *range(0x20, 0x100)} - {0x7F, *_HIDDEN_BY_FIRST_BYTE})


def is_ordinary(text: str) -> bool:
    """Rule out surrogates and hidden characters, far faster than a scan by character would."""
    try:
        data = text.encode()
    except UnicodeEncodeError:
        return False
    for byte in set(data.translate(None, _ORDINARY_BYTES)):
        if byte < 0x80 or _HIDDEN_BY_FIRST_BYTE[byte].search(data):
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


def remove_hidden(text: str) -> str:
    return "".join(filter(None, _FLAG_OR_HIDDEN.split(text)))


def is_one_clean_line(text: str) -> bool:
    return _CONTROL_OR_LINE_BREAK.search(text) is None


def forges_turn(text: str) -> bool:
    # One kind of line break gives the pattern a literal to skip to.
    text = text.replace("\r", "\n").replace("\u2028", "\n").replace("\u2029", "\n")
    return "\n" in text and _FORGED_TURN.search(text) is not None


def indent_later_lines(text: str) -> str:
    return _LINE_BREAK.sub(r"\g<0>  ", text)
