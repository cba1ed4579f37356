import pytest

from fuzz.fuzz_core import fuzz


@pytest.mark.parametrize("seed", range(12))
def test_damaged_calls_to_the_core_are_answered_or_refused(seed):
    answered, refused = fuzz(seed)
    assert answered > 0
    assert refused > 0
