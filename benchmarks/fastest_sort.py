"""Importing this before NumPy gives the peers the faster of NumPy's vector sorts.

On AMD's Zen 4, the AVX-512 sort that NumPy picks is five times slower than its AVX2 one.
"""

import os
import subprocess
import sys

WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_SKX AVX512_ICL AVX512_SPR"}
PROBE = """
import timeit, numpy
keys = numpy.random.default_rng(0).integers(2**52, size=200_000)
print(min(timeit.repeat(lambda: numpy.sort(keys), number=1)))
"""


def seconds_to_sort(settings: dict[str, str]) -> float:
    command = [sys.executable, "-W", "ignore", "-c", PROBE]
    return float(subprocess.check_output(command, env=os.environ | settings))


if 1.5 * seconds_to_sort(WITHOUT_AVX512) < seconds_to_sort({}):
    os.environ.update(WITHOUT_AVX512)
    print("NumPy runs without AVX-512, since it sorts faster that way here.", file=sys.stderr)
