"""The script that a user could run instead of `dynhom analyze`: EDGES LABELS in, CSV out.

It is told the files' layout, and that ids and times are whole numbers from 0.
"""

import sys

import numpy as np
import polars as pl

import numpy_peer

edges, labels = map(pl.read_csv, sys.argv[1:])
node, time, label = (labels[name].to_numpy() for name in ("node", "time", "label"))
matrix = np.full((time.max() + 1, node.max() + 1), -1, np.int8)
matrix[time, node] = label
for step in range(1, len(matrix)):
    np.copyto(matrix[step], matrix[step - 1], where=matrix[step] < 0)
dynamic, static = numpy_peer.homophily(*(column.to_numpy() for column in edges), matrix)
print(pl.DataFrame({"dynamic": dynamic, "static": static}).write_csv(), end="")
