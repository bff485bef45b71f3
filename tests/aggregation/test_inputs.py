"""What callers pass to `fit`, well or badly."""

import numpy as np
import pandas as pd
import pytest

from crowd_consensus import AEFN
from crowd_consensus.structured import Auto
from crowd_consensus.structured.text import TextKind


def test_gold_may_be_a_series():
    assert AEFN().fit([7, 8], "aa", ["x", "x"], gold=pd.Series({7: "y", 8: "x"})).labels_ == ["y", "x"]


@pytest.mark.parametrize("ids", [[-1, 2**63 + 1, 2**63 + 2], [(1, "item"), ("one", "item")]])
def test_unusual_ids_come_back_as_they_were(ids):
    assert AEFN().fit(ids, ["a"] * len(ids), ["x"] * len(ids)).tasks_.tolist() == ids


@pytest.mark.parametrize(
    ("method", "label", "message"),
    [
        (AEFN(), pd.Series(["x", pd.NA], dtype="string"), "missing values"),
        (AEFN(), [["x"], ["y"]], "single values"),
        (AEFN(), np.zeros((2, 1)), "single column"),
        (AEFN(disputed_below=65), ["x", "y"], "from 0 to 1"),
        (Auto(kind=TextKind()), ["a cat", "a hat"], "tuple of texts"),
    ],
)
def test_bad_input_names_the_remedy(method, label, message):
    with pytest.raises(ValueError, match=message):
        method.fit([1, 1], ["a", "b"], label)
