"""Read turns and parts, each by its own shape, so that formats can be mixed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import countOf
from typing import Any, ClassVar

from pydantic import ValidationError

from ...formatting.types import Message, OmittedPart, Part, Place, ToolCall, ToolResult
from ...wire.errors import BadFieldsError
from ..cursor import Cursor, as_text, check_length
from ..lost_text import refuse_lost_text
from ..shape import Json, Shape, history_key, shown, validated
from .found import TEXT_TYPES, Caption
from .result_parts import is_record

Parts = Sequence[Part]
Turns = Sequence[Message]
_PairTest = Callable[[Json, Json], bool]

_DESCRIPTIONS = ("metadata", "resolution", "control")


class CitedText(str):
    """A stretch of a sentence that a provider split off to cite a source for it."""


class TurnShape(Shape):
    @staticmethod
    def fits(item: Json) -> bool:
        raise NotImplementedError

    def turns(self, given: Json, at: "Reader") -> Turns:
        raise NotImplementedError


class PartShape(Shape):
    # Otherwise a typed part that does not fit is omitted with a warning, as an unknown one is.
    refused_if_malformed: ClassVar[bool] = False
    # If nothing is written, an error tells the caller to move any other key's text to this field.
    text_field: ClassVar[str] = "content"
    suspects_any_key: ClassVar[bool] = False  # else only keys such as `text` and `body`

    def parts(self, given: Json, at: "Reader") -> Parts:
        raise NotImplementedError


class _Untyped(Shape):
    text: str | None = None
    thought: bool = False


@dataclass(slots=True, repr=False)
class Approvals:
    """What ties a user's answer to its call, and to the result that repeats it."""

    call_by_request: dict[str, str] = field(default_factory=dict)
    last_failures: dict[str, int] | None = None  # the index of the item, by the id of the call


class Reader(Cursor):
    def __init__(
        self,
        document: Json,
        turn_shapes: Sequence[tuple[Callable[[Json], bool], type[TurnShape]]],
        usual_shape: type[TurnShape],
        shape_of_type: Callable[[str], type[PartShape] | None],
        shape_by_key: Mapping[str, type[PartShape]],
    ) -> None:
        super().__init__(document)
        self._turn_shapes = turn_shapes  # each after its test of an item
        self._usual_shape = usual_shape
        self._shape_of_type = shape_of_type
        self._shape_by_key = shape_by_key
        self._shapes_seen: dict[str, type[PartShape] | None] = {}
        self.approvals = Approvals()
        self.provider_calls: set[str] = set()  # whose results are written without opaque members
        self.compactions: list[Place] = []  # where the provider has summarised all that came before
        self.is_in_output = False
        self._last_to_pass: dict[_PairTest, int] = {}

    def note_compaction(self) -> None:
        if not self.is_in_output:
            self.compactions.append(self.place())

    def in_output(self, read: Callable[..., list[Part]], *arguments: Any) -> list[Part]:
        """Whatever a tool's output claims to be, it must not change how other items are treated."""
        outer, self.is_in_output = self.is_in_output, True
        try:
            return read(*arguments)
        finally:
            self.is_in_output = outer

    def any_later_item(self, test: _PairTest) -> bool:
        """Whether a later item of the history passes `test`, which also gets the one before it."""
        if test not in self._last_to_pass:
            passing = (n for n, pair in enumerate(pairwise(self.history()), 1) if test(*pair))
            self._last_to_pass[test] = max(passing, default=0)
        return int(self.path[1]) < self._last_to_pass[test]

    def history(self) -> list[Json]:
        items = self.document.get(history_key(self.document))
        return [item if type(item) is dict else {} for item in items] if type(items) is list else []

    def turns(self, item: Any) -> Turns:
        shape = self._usual_shape  # which explains what is wrong with an item that fits none
        if type(item) is dict:
            for fits, candidate in self._turn_shapes:
                if fits(item):
                    shape = candidate
                    break
        return validated(shape, item).turns(item, self)

    def read(self, shape: type[PartShape], given: Any) -> Parts:
        return self.parts_of(validated(shape, given), given)

    def parts_of(self, fields: PartShape, given: Json) -> Parts:
        parts = fields.parts(given, self)
        if not any(map(_has_text, parts)):
            shape = type(fields)
            usual_keys_only = not shape.suspects_any_key
            refuse_lost_text(given, shape, shape.text_field, usual_keys_only=usual_keys_only)
        return parts

    def parts(
        self, content: object, key: str, read: Callable[[Any], Parts] | None = None
    ) -> list[Part]:
        """Read a string, a list of parts or a single part. Empty texts are left out."""
        if content is None or isinstance(content, str):
            return [content] if content else []
        if isinstance(content, dict):
            return list(self.within(key, self.part, content))
        if not isinstance(content, list):
            raise BadFieldsError([(key, "must be a string or a list of parts")])
        if countOf(map(type, content), str) == len(content):  # a request may hold millions
            check_length(key, content)
            return list(filter(None, content))
        parts = self.each(key, content, read or self.part)
        return _with_citations_joined(parts) if CitedText in map(type, parts) else parts

    def text(self, content: object, key: str) -> str:
        if type(content) is str:
            return content
        texts = self.parts(content, key)
        if not all(isinstance(text, str) for text in texts):
            raise BadFieldsError([(key, "must hold only text")])
        return "\n".join(texts)  # type: ignore[arg-type]

    def part(self, given: Any) -> Parts:
        if type(given) is not dict:
            if type(given) is not str:
                raise BadFieldsError([(None, "must be a string or an object")])
            return (given,) if given else ()
        kind = given.get("type")
        if type(kind) is not str:
            if kind is not None:
                raise BadFieldsError([("type", "must be a string")])
            return self._untyped(given)
        if len(given) == 2 and kind in TEXT_TYPES and type(text := given.get("text")) is str:
            return (text,) if text else ()  # half of all parts, so skip the validator
        if kind == "compaction" and (given.get("content", True) or given.get("encrypted_content")):
            self.note_compaction()  # one that failed has a null content, and replaces nothing
        if kind not in self._shapes_seen:
            self._shapes_seen[kind] = self._shape_of_type(kind)
        if (shape := self._shapes_seen[kind]) is None:
            return self._unknown(given, kind)
        depth, warned = len(self.path), len(self.warnings)
        try:
            return self.read(shape, given)
        except (ValidationError, BadFieldsError):
            if shape.refused_if_malformed and not self.is_in_output:
                raise
        del self.path[depth:], self.warnings[warned:]
        return self._unknown(given, kind)

    def _unknown(self, given: Json, kind: str) -> Parts:
        """A tool's own records often have a `type`, and are no parts at all."""
        if self.is_in_output and is_record(given):
            return (as_text(given, None),)
        return self.omitted(kind)

    def captions(self, document: Json) -> list[Part]:
        texts = (document.get("title"), document.get("context"))
        return [Caption(text) for text in texts if text and type(text) is str]

    def omitted(self, kind: str, *keys: str) -> Parts:
        self.warn_omitted(*keys)
        return (OmittedPart(kind),)

    def _untyped(self, given: Json) -> Parts:
        """Gemini and Bedrock name a part's kind by its key."""
        text = given.get("text")
        if len(given) == 1 and type(text) is str:  # nearly all of them, so skip the validator
            return (text,) if text else ()
        if not any(given.values()) and {} not in given.values() and given.get("json") is None:
            return ()
        fields = validated(_Untyped, given)
        if fields.thought:
            return self.omitted("thought")
        parts: list[Part] = [fields.text] if fields.text else []
        unknown = []
        for key, value in given.items():
            if value is None:
                continue
            if key == "json":
                parts.append(as_text(value, key))
            elif shape := self._shape_by_key.get(key):
                parts += self.within(key, self.read, shape, value)
            elif isinstance(value, dict):
                unknown.append(key)
        # Such keys as videoMetadata only describe the part, unless it has nothing else.
        kinds = [key for key in unknown if not key.lower().endswith(_DESCRIPTIONS)]
        for key in kinds or ([] if parts or fields.text is not None else unknown[:1]):
            parts += self.omitted(shown(key))
        if not parts and self._shape_by_key.keys().isdisjoint(k for k in given if given[k]):
            refuse_lost_text(given, _Untyped, "text")
        return parts


def _has_text(part: Part) -> bool:
    if isinstance(part, ToolCall):
        return bool(part.arguments)
    return bool(part.content if isinstance(part, ToolResult) else part)


def _with_citations_joined(parts: list[Any]) -> list[Part]:
    """Join each cited text to the texts on both sides of it."""
    sentences: list[slice] = []
    for index in [index for index, part in enumerate(parts) if type(part) is CitedText]:
        start = index - 1 if index and isinstance(parts[index - 1], str) else index
        is_continued = index + 1 < len(parts) and isinstance(parts[index + 1], str)
        if sentences and start < sentences[-1].stop:
            start = sentences.pop().start
        sentences.append(slice(start, index + 2 if is_continued else index + 1))
    for sentence in sentences:
        texts = parts[sentence]
        parts[sentence] = ["".join(texts), *[""] * (len(texts) - 1)]  # so that nothing moves
    return list(filter(None, parts))
