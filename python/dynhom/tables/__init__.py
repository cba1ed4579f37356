"""Users' tables: files and frames in, checked Arrow columns out, a batch at a time.

Importing this package imports pyarrow, so the rest of dynhom does so only inside functions.
"""

from dynhom.tables.ids import IdIndex
from dynhom.tables.reader import Batch, Reader, open_edges, open_labels

__all__ = ["Batch", "IdIndex", "Reader", "open_edges", "open_labels"]
