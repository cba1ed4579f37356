"""Output files that are written whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only if the block ends without error."""
    given = Path(path)
    if given.exists() and not given.is_file():
        # Renaming over a pipe or a device would destroy it; opening a folder fails as it should.
        with given.open("wb") as stream:
            yield stream
        return

    target = given.resolve()
    draft = target.with_name(f".dynhom-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, str(given)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
