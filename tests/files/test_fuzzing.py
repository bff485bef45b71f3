"""Whatever is read gives a clear error or a valid result, and never a traceback."""

import copy
import json
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowd_consensus.structured.structures import Structure
from ls_consensus import pipeline
from ls_consensus.cli import main
from ls_consensus.errors import ConsensusError
from ls_consensus.files.inference import infer_config
from ls_consensus.files.survey import Survey
from ls_consensus.files.writing.formats import FORMATS
from ls_consensus.files.writing.rows import rows_of
from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import decode_task
from tests.review.kinds import KINDS

EFFORTS = pytest.mark.parametrize("effort", [1, pytest.param(25, marks=pytest.mark.soak)])
ODD = [None, True, 0, -1, 0.5, 1e-320, 1e308, -1e308, 2**63, 10**30, "", " ", "0", "nan", "é\n", [], [[]], {}]
ANYTHING = st.sampled_from(ODD) | st.recursive(
    st.sampled_from(ODD) | st.integers(-5, 300) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "start", "id"]), inner),
    max_leaves=4,
)
ATTRIBUTES = [
    "name",
    "toName",
    "value",
    "valueList",
    "valueType",
    "choice",
    "allowNested",
    "perRegion",
    "perItem",
    "labeling",
    "maxRating",
    "min",
    "max",
    "step",
    "format",
    "only",
    "timeFormat",
    "textKey",
    "visibleWhen",
    "whenTagName",
    "whenChoiceValue",
    "whenLabelValue",
]
SETTINGS = [
    "",
    "true",
    "multiple",
    "label",
    "text",
    "$text",
    "$nope[9]",
    "0",
    "-1",
    "1e999",
    "%",
    "%Y%Y",
    "url",
    "choice-selected",
]
PDB = "".join(
    f"ATOM  {n:5}  CA  ALA A{n:4}    {3.8 * n:8.3f}{n % 2:8.3f}{n % 3:8.3f}  1.00  0.00           C\n"
    for n in range(1, 9)
)
MMCIF = (
    "data_x\nloop_\n"
    + "".join(
        f"_atom_site.{name}\n"
        for name in [
            "group_PDB",
            "id",
            "type_symbol",
            "label_atom_id",
            "label_alt_id",
            "label_comp_id",
            "label_asym_id",
            "label_seq_id",
            "Cartn_x",
            "Cartn_y",
            "Cartn_z",
            "auth_seq_id",
        ]
    )
    + "".join(f"ATOM {n} C CA . ALA A {n} {3.8 * n:.1f} {n % 2} {n % 3} {n}\n" for n in range(1, 9))
)
FILES = {
    "export.json": json.dumps(KINDS["described spans"].tasks()),
    "min.json": json.dumps(
        [
            {"text": "A b", "id": 1, "label": label, "annotator": who, "annotation_id": who, "lead_time": 1}
            for who, label in enumerate(["a", {"choices": ["a", "b"]}], 1)
        ]
    ),
    "export.csv": 'annotation_id,annotator,id,label,lead_time,text\n1,1,1,"[{""rating"":3}]",2,A b\n'
    '2,2,1,"[{""rating"":4}]",2,A b\n',
    "long.csv": "task,worker,label\nt1,a,x\nt1,b,x|y\nt2,a,y\n",
    "wide.csv": "id;a;b\n1;1,5;1,5\n2;2;2\n",
}


def fuzzed(examples):
    def decorate(check):
        chosen = settings(max_examples=examples, suppress_health_check=list(HealthCheck))
        chosen(given(st.data())(check))()

    return decorate


def slots(value):
    """Every place in a JSON value, as its container and its key there. Of a long list, only the start."""
    for key in value if isinstance(value, dict) else range(min(len(value), 8)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def damaged(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        patch = draw(st.text('",;|\n\t\0[]{}<>&-.09ex ', max_size=3) | st.sampled_from(["nan", "9e99"]))
        text = text[:start] + patch + text[start + draw(st.sampled_from([0, 1, 3, 20, len(text)])) :]
    return text


def check_run(config, tasks):
    outcome = pipeline.aggregate(Project("Fuzz", config, tasks))
    assert all(0 <= task.confidence <= 1 for task in outcome.tasks)
    assert len(json.loads(b"".join(FORMATS["json"].write(lambda: rows_of(outcome))))) == len(tasks)
    assert b"".join(FORMATS["csv"].write(lambda: rows_of(outcome))).startswith(b"task,")


@EFFORTS
@pytest.mark.parametrize("name", KINDS)
def test_a_damaged_result_never_stops_a_run(name, effort):
    @fuzzed(20 * effort)
    def check(data):
        (task,) = json.loads(json.dumps(KINDS[name].tasks()))
        results = [each["result"] for each in task["annotations"]]
        for _ in range(data.draw(st.integers(1, 2))):
            part = data.draw(st.sampled_from([*results, task["data"]]))
            container, key = data.draw(st.sampled_from(list(slots(part))))
            container[key] = copy.deepcopy(data.draw(ANYTHING))
        tasks = [decode_task(msgspec.json.encode(task))]
        check_run(parse_config(KINDS[name].config), tasks)
        check_run(infer_config(Survey.of(tasks)), tasks)


@EFFORTS
def test_a_damaged_config(effort):
    @fuzzed(200 * effort)
    def check(data):
        kind = KINDS[data.draw(st.sampled_from(list(KINDS)))]
        attribute = f' {data.draw(st.sampled_from(ATTRIBUTES))}="{data.draw(st.sampled_from(SETTINGS))}"'
        place = data.draw(st.sampled_from([' name="label"', ' name="text"', ' name="media"', " toName="]))
        xml = kind.config.replace(place, attribute + place)
        with suppress(ConsensusError):
            config = parse_config(damaged(data.draw, xml) if data.draw(st.booleans()) else xml)
            check_run(config, [decode_task(msgspec.json.encode(task)) for task in kind.tasks()])


@EFFORTS
@pytest.mark.parametrize("text", [PDB, MMCIF], ids=["PDB", "mmCIF"])
def test_a_damaged_structure(text, effort):
    assert len(Structure.parse(text).residues) == 8

    @fuzzed(100 * effort)
    def check(data):
        with suppress(ValueError):
            assert abs(Structure.parse(damaged(data.draw, text)).coordinates).max() < float("inf")


@EFFORTS
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(name, effort):
    @fuzzed(50 * effort)
    def check(data):
        Path(name).write_text(damaged(data.draw, FILES[name]), encoding="utf-8")
        Path(f"whole-{name}").write_text(FILES[name], encoding="utf-8")
        inputs = [name, f"whole-{name}"][: data.draw(st.integers(1, 2))]
        done = CliRunner().invoke(main, ["aggregate", *inputs, "--out", "out.json"], catch_exceptions=False)
        assert done.output.startswith("Error: ") if done.exit_code else "Tasks" in done.output
