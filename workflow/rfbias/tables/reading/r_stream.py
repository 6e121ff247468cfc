"""R's serialisation without its code: functions, environments and the like all become NULL.

A fitted model is full of them, and rdata cannot parse some. The format is described in
R Internals, section 1.8, "Serialization Formats".
"""

import re
from io import BytesIO

_SYMBOL, _PAIRS, _ENVIRONMENT, _TEXT, _BYTECODE, _POINTER, _WEAK = 1, 2, 4, 9, 21, 22, 23
_ALTREP, _REFERENCE, _NULL = 238, 255, (254).to_bytes(4)
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_LANGUAGE = 6
_CALLS = {3, 5, _LANGUAGE, 17}
_VECTORS_OF_ITEMS = {16, 19, 20}
_BYTES_PER_VALUE = {10: 4, 13: 4, 14: 8, 15: 16, _TEXT: 1}
_OTHER_BYTES = {7, 8, 24}
_NAMED_ENVIRONMENTS = {247, 248, 249}
_WITHOUT_CONTENT = {25, 241, 242, 250, 251, 252, 253, 254}
_SHARED_CALL, _FIRST_OF_SHARED_CALL, _CALLS_WITH_ATTRIBUTES = 243, 244, {239, 240}


def without_code(content: bytes) -> bytes:
    """Only the binary form, which is R's default, is rewritten."""
    if not (start := re.match(rb"(RDX[23]\n)?X\n", content)):
        return content
    stream = _Stream(content)
    stream.take(start.end())
    version, _, _ = stream.integer(), stream.integer(), stream.integer()
    if version == 3:
        stream.take(stream.integer())  # the name of the text's encoding
    return content[: stream.tell()] + stream.item()


class _Stream(BytesIO):
    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        # Later mentions of these are by number. They are written out, as the numbers would shift.
        self._mentioned: list[bytes] = []

    def take(self, count: int) -> bytes:
        if len(taken := self.read(count)) < count:
            raise EOFError("it ends in the middle of an object")
        return taken

    def integer(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def item(self) -> bytes:
        flags = self.integer()
        kind, parts = flags & 255, [flags.to_bytes(4, signed=True)]
        if kind == _REFERENCE:
            return self._mentioned[(flags >> 8 or self.integer()) - 1]
        if kind == _SYMBOL:
            self._mentioned.append(parts[0] + self.item())
            return self._mentioned[-1]
        if kind == _ALTREP:
            return parts[0] + self._items(3)
        if kind == _PAIRS or kind in _CALLS:
            parts.append(self._items(2 + (flags & (_HAS_ATTRIBUTES | _HAS_TAG)).bit_count()))
            return b"".join(parts) if kind == _PAIRS else _NULL
        is_data = kind in _BYTES_PER_VALUE or kind in _VECTORS_OF_ITEMS
        if is_data:
            length, size = self.integer(), _BYTES_PER_VALUE.get(kind)
            parts.append(length.to_bytes(4, signed=True))
            parts.append(self.take(max(length, 0) * size) if size else self._items(length))
        else:
            self._skip(kind)
        if flags & _HAS_ATTRIBUTES:
            parts.append(self.item())
        return b"".join(parts) if is_data else _NULL

    def _items(self, count: int) -> bytes:
        return b"".join([self.item() for _ in range(count)])

    def _skip(self, kind: int) -> None:
        if kind in (_ENVIRONMENT, _POINTER, _WEAK, *_NAMED_ENVIRONMENTS):
            self._mentioned.append(_NULL)
        if kind == _ENVIRONMENT:
            self.integer()
            self._items(4)
        elif kind in _NAMED_ENVIRONMENTS:
            self.integer()
            self._items(self.integer())
        elif kind == _POINTER:
            self._items(2)
        elif kind in _OTHER_BYTES:
            self.take(self.integer())
        elif kind == _BYTECODE:
            self.integer()
            self._skip_constant(_BYTECODE)
        elif kind != _WEAK and kind not in _WITHOUT_CONTENT:
            raise ValueError(f"it holds an object of the unknown type {kind}")

    def _skip_constant(self, kind: int) -> None:
        """Within byte code, each part has its kind written before it."""
        if kind == _FIRST_OF_SHARED_CALL:
            _, kind = self.integer(), self.integer()
        if kind == _BYTECODE:
            self.item()
            parts = self.integer()
        elif kind in (_PAIRS, *_CALLS_WITH_ATTRIBUTES, _LANGUAGE):
            self._items(1 + (kind in _CALLS_WITH_ATTRIBUTES))
            parts = 2
        else:
            (self.integer if kind == _SHARED_CALL else self.item)()
            parts = 0
        for _ in range(parts):
            self._skip_constant(self.integer())
