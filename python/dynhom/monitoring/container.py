"""The bytes of a checkpoint: a JSON header and flat arrays, under a version and a checksum."""

import json
import os
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.errors import InputError
from dynhom.files import atomic_write

VERSION = 1
MAGIC = b"DYNHOMCK"
_PREFIX = struct.Struct("<8sIQ")  # the magic, the version, and the length of the header
_CHECKSUM = struct.Struct("<I")  # CRC-32 of all that precedes it
_TYPES = {"u1", "u2", "i4", "i8", "u8", "f8"}

Arrays = dict[str, NDArray[Any]]


def write_container(
    path: str | os.PathLike[str],
    header: Mapping[str, Any],
    arrays: Mapping[str, Sequence[NDArray[Any]]],
) -> None:
    """Each array is given as one piece or more, all of one type."""
    listed = [[name, own[0].dtype.str[1:], sum(map(len, own))] for name, own in arrays.items()]
    text = json.dumps({**header, "arrays": listed}, allow_nan=False).encode()
    pieces: list[Any] = [_PREFIX.pack(MAGIC, VERSION, len(text)), text]
    for (_, kind, _), own in zip(listed, arrays.values(), strict=True):
        pieces += [np.ascontiguousarray(piece, f"<{kind}") for piece in own]
    checksum = 0
    with atomic_write(path) as file:
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
            file.write(piece)
        file.write(_CHECKSUM.pack(checksum))


def read_container(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Arrays]:
    with open(path, "rb") as file:
        prefix = file.read(_PREFIX.size)
        if prefix[: len(MAGIC)] != MAGIC:
            raise InputError(f"{path} is not a dynhom checkpoint, or it is damaged")
        if len(prefix) < _PREFIX.size:
            raise damaged(path, "it is cut short")
        _, version, length = _PREFIX.unpack(prefix)
        if version > VERSION:
            raise InputError(
                f"{path} is a checkpoint of version {version}, which is newer than this release "
                f"reads ({VERSION}); upgrade dynhom"
            )
        rest = memoryview(file.read())
    body, checksum = rest[: -_CHECKSUM.size], rest[-_CHECKSUM.size :]
    if version < 1 or checksum != _CHECKSUM.pack(zlib.crc32(body, zlib.crc32(prefix))):
        raise damaged(path, "its checksum does not match")
    try:
        header = json.loads(str(body[:length], "utf-8"))
        return header, _arrays(header["arrays"], body[length:])
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise damaged(path, f"its header cannot be read: {error}") from None


def damaged(path: str | os.PathLike[str], fault: str) -> InputError:
    return InputError(f"the checkpoint {path} is damaged: {fault}")


def _arrays(listed: Any, data: memoryview) -> Arrays:
    arrays = {}
    for name, kind, count in listed:
        if kind not in _TYPES or type(count) is not int or not 0 <= count <= len(data):
            raise ValueError(f"the array {name!r} has a wrong type or length")
        arrays[name] = np.frombuffer(data, f"<{kind}", count).astype(kind)
        data = data[arrays[name].nbytes :]
    if len(data):
        raise ValueError("it has bytes that belong to no array")
    return arrays
