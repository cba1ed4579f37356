import pickle
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynhom import InputError
from dynhom.tables import IdIndex

INTEGERS = st.one_of(
    st.integers(-3, 40),
    st.integers(-(2**65), 2**65),
    st.sampled_from([2**63 - 1, 2**63, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1]),
)
TEXT = st.one_of(st.text("ab\0é", min_size=1, max_size=20), st.sampled_from(["007", "-0", "+7"]))


@given(st.lists(st.lists(INTEGERS | TEXT, min_size=1, max_size=30), min_size=1, max_size=4))
def test_codes_and_order_agree_with_a_dict(batches):
    index, seen = IdIndex(), {}
    for batch in batches:
        expected = [seen.setdefault(str(value), len(seen)) for value in batch]
        assert index.encode(batch).tolist() == expected
        index = pickle.loads(pickle.dumps(index))
    numeric = all(re.fullmatch(r"0|-?[1-9]\d*", text) for text in seen)
    ids = [int(text) if numeric else text for text in seen]
    nodes, rank = index.sorted()
    assert nodes.tolist() == sorted(ids)
    assert nodes[rank].tolist() == ids


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("spell", [None, "{}", "u{}", "a-prefix-that-ids-share/{}/x"])
@pytest.mark.parametrize("spread", [1, 7, 2**40])
def test_many_ids_in_growing_batches(spread, spell, threads):
    values = np.random.default_rng(0).integers(-10, 40_000, 150_000) * spread
    ids = values if spell is None else np.array(list(map(spell.format, values.tolist())), object)
    index = IdIndex()
    codes = np.concatenate([index.encode(part, threads) for part in np.split(ids, [50, 3000])])
    np.testing.assert_array_equal(codes, pd.factorize(values)[0])
    assert index.sorted(threads)[0].tolist() == sorted(set(values if spell == "{}" else ids))


def test_truncate_forgets_the_latest_ids():
    index = IdIndex()
    index.encode([5, "a long id that is stored apart"])
    index.encode([6, 2**40, "b", "another long id that is stored apart"])
    index.truncate(2)
    assert index.encode(["b", "a long id that is stored apart", 5, 6]).tolist() == [2, 1, 0, 3]


def test_unused_categories_are_not_ids():
    index = IdIndex()
    codes = index.encode(pd.Series(pd.Categorical(["c", "a", "c"], ["a", "b", "c"])))
    assert (index.ids()[codes].tolist(), len(index)) == (["c", "a", "c"], 2)


def test_sliced_arrow_columns():
    index = IdIndex()
    codes = index.encode(pa.chunked_array([["x", "y"], [], ["z", "y"]])[1:])
    assert index.ids()[codes].tolist() == ["y", "z", "y"]


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([1.0, 2.5], "2.5 is fractional"),
        ([2.0**53], "rounded"),
        (np.array([2**24 + 2], np.float32), "rounded"),
        ([1, None], "missing"),
        ([[1, 2]], "integers or text"),
        (["7", "7.0"], "one number written in two ways"),
        (["1002", "1,002"], "'1,002' and '1002' look like one number"),
        (["Zo\u00eb", "Zoe\u0308"], "one name written in two ways"),
        (["Ann Lee", "Ann\u00a0Lee"], "one name written in two ways"),
        (["1.23457E+15"], "spreadsheet"),
    ],
)
def test_doubtful_ids_are_refused(ids, message):
    def number():
        index = IdIndex()
        index.encode(ids)
        index.sorted()

    with pytest.raises(InputError, match=message):
        number()


def test_damaged_arrays_are_refused():
    with pytest.raises(InputError, match="damaged"):
        IdIndex.from_arrays({"integers": np.array([1, 1])})
    with pytest.raises(InputError, match="damaged"):
        IdIndex.from_arrays({"offsets": np.array([0, 9]), "text": np.zeros(2, np.uint8)})
