"""Turn a caller's objects into a request body. What has no JSON form is refused, never a repr."""

import base64
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Set
from enum import Enum
from functools import partial
from numbers import Integral, Real
from typing import Any

import orjson
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..formatting.types import FormatRequest, Place, Step, path_of
from ..reading.history.formats import unsent_attributes, without_unsent
from ..reading.memory_keys import HOLDER_KEYS, TEXT_KEYS
from ..reading.shape import history_key
from .objects import PART_TYPES, attributes_of, for_type_of

_OPTIONS = ("harden", "manifest", "wrap_tool_results", "compact")
_NOT_LISTS = (str, bytes, Mapping, Set, BaseModel)
# Where SDKs keep media as bytes. Anywhere else, bytes are text that nobody decoded.
_BINARY_KEYS = ("bytes", "data", "redactedContent", "thought_signature", "thoughtSignature")
_DEPTH_OF_A_PART = len(("messages", 0, "parts", 0))
_NO_OBJECTS = (
    orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)


def as_document(request: Mapping[str, Any] | FormatRequest) -> dict[str, Any]:
    """The request's fields. Its history is listed afresh, since a reply may return it."""
    if isinstance(request, FormatRequest):
        fields = {name: getattr(request, name) for name in attributes_of(request) or ()}
        options: dict[str, object] = {name: bool(fields.pop(name)) for name in _OPTIONS}
        if trusted := fields.pop("trusted_tools"):
            options["trusted_tools"] = [trusted] if isinstance(trusted, str) else trusted
        if isinstance(request.tool_schemas, str):
            fields["tool_schemas"] = [request.tool_schemas]
        request = fields | {"options": options}
    elif not _is_mapping_or_pairs(request):
        raise TypeError(
            f"a request is a mapping or a FormatRequest, not a {type(request).__name__}"
        )
    document = dict(request)
    key = history_key(document)
    if isinstance(history := document.get(key), Iterable) and not isinstance(history, _NOT_LISTS):
        document[key] = list(history)
    return document


def plain_json(value: object) -> bytes | None:
    """None unless it holds only JSON's own types. NaN is written as null."""
    try:
        return orjson.dumps(value, option=_NO_OBJECTS)
    except TypeError:
        return None


def _is_mapping_or_pairs(request: object) -> bool:
    if isinstance(request, (list, tuple)):  # most likely a history
        return all(isinstance(item, (list, tuple)) for item in request)
    return isinstance(request, Iterable) and not isinstance(request, (str, bytes))


class Encoder:
    def __init__(self, is_for_view: bool = False) -> None:
        """A view's messages may hold what a tool or an SDK takes: NaN, bytes and files."""
        self.is_for_view = is_for_view
        self.met_objects = False
        self.used_up: set[Step] = set()  # the index of each item that held an iterator

    def encode(self, document: dict[str, Any]) -> bytes:
        """Raises RecursionError if it is nested too deeply to write."""
        # The worker must be told of a NaN, which orjson would hide among the nulls.
        if (body := plain_json(document)) and b"null" not in body:
            return body
        try:
            return _as_utf8(document)
        except TypeError:
            self.met_objects = True
            return _as_utf8(self._plain(document, ()))

    def encode_history(self, key: str, history: list[Any]) -> bytes:
        written = plain_json(list(map(without_unsent, history)))
        if written is None:
            self.met_objects = True
            items = list(map(without_unsent, self._plain(history, (key,))))
            written = plain_json(items) or _as_utf8(items)
        return written

    def _plain(self, value: Any, place: Place) -> Any:
        if value is None or isinstance(value, (str, int)):
            return value
        plain = self._plain
        if isinstance(value, Mapping):
            return {plain(key, place): plain(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, Enum):
            return plain(value.value, place)
        if isinstance(value, Integral):  # such as NumPy's
            return int(value)
        if isinstance(value, Real):
            return None if self.is_for_view and not math.isfinite(value) else float(value)
        if self.is_for_view and isinstance(value, io.IOBase):  # reading would use it up
            name = getattr(value, "name", "")
            return plain(value.getvalue() if isinstance(value, io.BytesIO) else name, place)
        if isinstance(value, (bytes, bytearray)):
            if self.is_for_view or (place and place[-1] in _BINARY_KEYS):
                return base64.b64encode(value).decode()
            raise TypeError(f"{_path(place)} is bytes; decode it to a string")
        if isinstance(value, BaseModel):
            return self._dumped(value, place)
        if callable(value):
            raise _no_json_form(value, place)
        if (attributes := attributes_of(value)) is not None:
            fields = {key: getattr(value, name) for key, name in attributes.items()}
            return plain(for_type_of(value, PART_TYPES) | fields, place)
        # Iterating over such an object gives its keys, unless it is an array.
        if callable(getattr(value, "to_dict", None)) and not hasattr(value, "tolist"):
            return plain(value.to_dict(), place)
        if isinstance(value, Iterable):
            self.used_up.update(place[1:2] if isinstance(value, Iterator) else ())
            items = [plain(item, (*place, index)) for index, item in enumerate(value)]
            return sorted(items, key=json.dumps) if isinstance(value, (set, frozenset)) else items
        if callable(getattr(value, "dict", None)):  # such as the items of LangGraph's store
            return plain(value.dict(), place)
        if callable(getattr(value, "items", None)):  # such as the records of AgentCore's SDK
            return plain(dict(value.items()), place)
        if callable(to_dict := getattr(type(value), "to_dict", None)):  # Google's proto-plus
            return plain(to_dict(value), place)
        try:
            return to_jsonable_python(value)  # dates, UUIDs, decimals, paths and the like
        except PydanticSerializationError:
            raise _no_json_form(value, place) from None

    def _dumped(self, model: BaseModel, place: Place) -> Any:
        is_data = self.is_for_view and len(place) > _DEPTH_OF_A_PART  # in which null says something
        dump = partial(
            model.model_dump,
            by_alias=True,
            exclude_none=not is_data,
            exclude=unsent_attributes(model),
        )
        try:
            fields = dump(mode="json")
        except ValueError as error:
            if "depth exceeded" in str(error):  # pydantic has a limit of its own
                raise RecursionError from None
            return self._plain(dump(), place)  # our rules may know the value, or name its place
        for name, member in vars(model).items():
            # Some tool classes dump their function as its repr.
            if callable(member) and isinstance(fields, dict) and name in fields:
                raise _no_json_form(member, (*place, name))
        match place:
            case ("memories", _, *inner) | ("packed", "memories", _, *inner):
                return _with_nulls(model, fields) if {*inner} <= {*HOLDER_KEYS} else fields
        return fields


def _as_utf8(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape


def _with_nulls(memory: object, fields: Any) -> Any:
    """A memory whose text is null is skipped, but one with no key for its text is refused."""
    if not (isinstance(memory, BaseModel) and isinstance(fields, dict)):
        return fields
    nulls = {name: None for name, member in memory if member is None and name in TEXT_KEYS}
    held = {
        key: _with_nulls(getattr(memory, key, None), fields[key])
        for key in HOLDER_KEYS
        if key in fields
    }
    return nulls | fields | held


def _no_json_form(value: object, place: Place) -> TypeError:
    remedy = "for a tool, pass its JSON schema" if callable(value) else "pass a string or a dict"
    kind = "class" if isinstance(value, type) else type(value).__name__
    return TypeError(f"{_path(place)} is a {kind}, which has no JSON form; {remedy}")


def _path(place: Place) -> str:
    return path_of(("request", *place))
