import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("example", "expected"),
    [("custom_similarity.py", "gate: (900, 50)"), ("select_structures.py", "medoid: mean TM")],
)
def test_the_example_runs(example, expected, capsys):
    runpy.run_path(str(EXAMPLES / example), run_name="__main__")
    assert expected in capsys.readouterr().out
