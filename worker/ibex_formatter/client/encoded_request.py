"""A request's body, and the way from the messages in its reply back to the caller's own objects."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..formatting.types import FormatRequest
from ..reading.shape import history_key
from ..wire.decoding import decode
from ..wire.media import without_media
from .decoding import share_unchanged, with_changes
from .encoding import Encoder, as_document

_SMALL_HISTORY = 2**18  # bytes. In a smaller one, finding media takes longer than sending it.


class EncodedRequest:
    def __init__(self, request: Mapping[str, Any] | FormatRequest) -> None:
        """Raises RecursionError if the request is nested too deeply to write."""
        document = as_document(request)
        self._key, options = history_key(document), document.get("options")
        self._history = document.get(self._key)
        self.media: dict[bytes, bytes] = {}  # that the body lacks
        is_view = isinstance(options, Mapping) and options.get("view") is True
        self._encoder = Encoder(is_for_view=is_view and type(self._history) is list)
        if not self._encoder.is_for_view:
            self.body = self._whole = self._encoder.encode(document)
            return
        history = self._encoder.encode_history(self._key, document.pop(self._key))
        start = b'%b,"%b":' % (Encoder().encode(document)[:-1], self._key.encode())
        self.body = self._whole = b"%b%b}" % (start, history)
        if len(history) > _SMALL_HISTORY:
            self.body = b"%b%b}" % (start, without_media(history, self.media))

    def restored(self, returned: list[Any]) -> list[Any]:
        if not isinstance(self._history, list):
            return returned
        is_json = not self._encoder.met_objects
        for index, (given, now) in enumerate(zip(self._history, returned, strict=True)):
            # Most items are settled without parsing what was sent.
            if is_json and given == now:
                returned[index] = given
            elif not (is_json and share_unchanged(given, now)):
                is_same = self._sent[index] == now and index not in self._encoder.used_up
                returned[index] = given if is_same else with_changes(given, self._sent[index], now)
        return returned

    @cached_property
    def _sent(self) -> Any:
        return decode(self._whole)[self._key]
