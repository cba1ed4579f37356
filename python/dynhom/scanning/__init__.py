"""`scan`: a graph whose edges stay in their files."""

import glob
import inspect
import os
from typing import TYPE_CHECKING, Any

from dynhom.graph import Graph
from dynhom.loading import load
from dynhom.scanning.budget import default_memory, fits_in_memory, read_size

if TYPE_CHECKING:
    from dynhom.tables.assembly import Assembly


def scan(
    edges: Any,
    labels: Any = None,
    *,
    memory: int | str | None = None,
    spill_dir: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Graph:
    """Like `load`, with the same arguments and results, for more edges than fit in memory.

    This call reads only the first rows. The graph's first use reads the edges once to learn the
    nodes and steps, and each measure reads them again. Nodes and labels are held in memory.

    Args:
        memory: The most to use, in bytes or as "500M" or "2G"; by default half of what is free.
        spill_dir: Where edges that are not in order of time are sorted; by default the system's
            temporary folder. Nothing is left there, however the program ends.

    Example:
        >>> import dynhom as dh
        >>> edges = {"src": [0, 1, 2], "dst": [1, 2, 3], "time": [0, 0, 1]}
        >>> labels = {"node": [0, 1, 2, 3], "label": ["a", "a", "b", "b"]}
        >>> dh.homophily(dh.scan(edges, labels, memory="100M")).static.tolist()
        [0.5, 1.0]
    """
    from dynhom.scanning.graph import ScannedGraph

    budget = default_memory() if memory is None else read_size(memory)
    assembly = _opened(_anchored(edges), _anchored(labels), options)
    return ScannedGraph(assembly, budget, _anchored(spill_dir))


def load_or_scan(edges: Any, labels: Any, *, spill_dir: str | None, **options: Any) -> Graph:
    """Load the edges if there is room for them."""
    from dynhom.scanning.graph import ScannedGraph

    assembly = _opened(edges, labels, options)
    if fits_in_memory(assembly.edges.row_estimate, "weight" in assembly.edges.roles):
        return assembly.load()
    return ScannedGraph(assembly, default_memory(), spill_dir)


def _opened(edges: Any, labels: Any, options: dict[str, Any]) -> "Assembly":
    from dynhom.tables.assembly import Assembly

    arguments = inspect.signature(load).bind(edges, labels, **options)
    arguments.apply_defaults()
    return Assembly(arguments.arguments)


def _anchored(source: Any) -> Any:
    """Files are read later, perhaps from another working folder."""
    if isinstance(source, str | os.PathLike):
        return os.path.abspath(os.path.expanduser(source))
    if isinstance(source, list | tuple) and all(isinstance(s, str | os.PathLike) for s in source):
        files = all(glob.glob(_anchored(s), recursive=True) for s in source)  # and not ids
        return list(map(_anchored, source)) if files else source
    return source
