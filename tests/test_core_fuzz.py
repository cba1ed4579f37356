import numpy as np
import pytest

import dynhom as dh
from dynhom import _core
from fuzz.fuzz_core import fuzz


@pytest.mark.parametrize("seed", range(12))
def test_damaged_calls_to_the_core_are_answered_or_refused(seed):
    answered, refused = fuzz(seed)
    assert answered > 0
    assert refused > 0


def test_class_sizes_that_would_overflow_are_refused():
    labels = dh.TemporalGraph([0], [1], None, [0, 1]).history.core
    rows, sizes = np.zeros(1, np.int64), np.array([-(2**63), 1])
    with pytest.raises(ValueError, match="class size"):
        _core.count_alone(rows, sizes, labels, (1, None, None, False, True), 1)


def test_an_argument_of_the_wrong_type_is_refused_where_a_result_keeps_it_alive():
    slot, code, alias = np.zeros(2, np.uint8), np.full(2, -1, np.int16), np.zeros(2, np.int32)
    with pytest.raises(RuntimeError, match="cast"):
        _core.aliased_labels(slot, code, alias, slot, 0)
