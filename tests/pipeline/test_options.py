import pytest

from tests.support.build import SENTIMENT, voted

TASKS = [voted(1, "good", "good")]


def test_a_flag_beats_the_environment_which_beats_the_dotenv_file(aggregate, monkeypatch, tmp_path):
    (tmp_path / ".env").write_text("LS_CONSENSUS_METHOD=majority\n")
    assert "majority on" in aggregate(SENTIMENT, TASKS).summary
    monkeypatch.setenv("LS_CONSENSUS_METHOD", "dawid-skene")
    assert "dawid-skene on" in aggregate(SENTIMENT, TASKS).summary
    assert "aefn on" in aggregate(SENTIMENT, TASKS, "--method", "aefn").summary


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "magic"], "Choose from aefn"),
        (["--novice-below", "2"], "novice_below cannot be '2'"),
        (["--disputed-below", "high"], "disputed_below cannot be 'high'"),
        (["--features", "absent"], "No task has the field 'absent'"),
    ],
)
def test_a_wrong_option_is_a_wrong_call(aggregate, cli, flags, message):
    aggregate(SENTIMENT, TASKS)
    assert message in cli(
        "aggregate", "export.json", "--config", "config.xml", "--out", "x.json", *flags, status=2
    )


@pytest.mark.parametrize(
    "config",
    ["<View>", '<!DOCTYPE v [<!ENTITY a "aaaa">]><View>&a;</View>', "<View>" * 5000 + "</View>" * 5000],
    ids=["unclosed", "entity", "deep"],
)
def test_a_bad_config_gets_a_message(aggregate, cli, tmp_path, config):
    aggregate(SENTIMENT, TASKS)
    (tmp_path / "config.xml").write_text(config)
    assert "labeling config" in cli(
        "aggregate", "export.json", "--config", "config.xml", "--out", "x.json", status=1
    )
