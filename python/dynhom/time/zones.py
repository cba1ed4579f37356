"""Between instants and the wall clock of a time zone. None stands for UTC."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.errors import InputError


def zone_name(tz: object) -> str | None:
    """Check a `tz=` argument: a name, or an object whose text is one."""
    name = "UTC" if tz is None else str(tz)
    if name.upper() == "UTC":
        return None
    try:
        to_wall(np.zeros(1, "datetime64[s]"), name)
    except ValueError:
        raise InputError(
            f"tz={name!r} is not a time zone; give a name such as 'America/New_York'"
        ) from None
    return name


def to_wall(instants: NDArray[Any], zone: str | None) -> NDArray[Any]:
    if zone is None:
        return instants
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = pa.timestamp(np.datetime_data(instants.dtype)[0], zone)
    return np.asarray(pc.local_timestamp(pa.array(instants, kind)))


def to_instants(wall: NDArray[Any], zone: str | None) -> NDArray[Any]:
    """A time that occurs twice is the first; one that is skipped is the moment of the change."""
    if zone is None:
        return wall
    import pyarrow.compute as pc

    return np.asarray(pc.assume_timezone(wall, zone, ambiguous="earliest", nonexistent="latest"))
