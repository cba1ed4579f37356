import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from dynhom import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public data sets, which are other people's and so live outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def simd(request):
    """Spread a test's cases over the baseline, AVX2 and AVX-512 paths."""
    _core.limit_simd(zlib.crc32(request.node.name.encode()) % 3)
    yield
    _core.limit_simd(2)
