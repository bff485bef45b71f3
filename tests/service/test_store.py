import sqlite3
import stat
from contextlib import closing
from datetime import datetime

import pytest

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.schedule import next_time
from ls_consensus.service import projects, runs
from ls_consensus.service import store as store_module
from ls_consensus.service.queue import Trigger
from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store


def test_secrets_are_private_distinct_lasting_and_renewable(cli, store):
    shown, secrets = cli("secrets"), Secrets.of(store)
    assert secrets.backend_password in shown and secrets.reviewer_password in shown
    assert len(set(vars(secrets).values())) == 4
    assert secrets.backend_password not in repr(secrets)
    assert cli("secrets") == shown
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(store.home.stat().st_mode) == 0o700
    assert secrets.backend_password not in cli("secrets", "--renew")


def test_a_newer_format_is_refused_and_left_as_it_is(cli, tmp_path):
    store = Store(tmp_path / "home")
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = store.path.read_bytes()
    assert "format 99" in (message := cli("status", status=1)) and "Upgrade" in message
    assert store.path.read_bytes() == before


def test_a_damaged_store_is_named_and_not_overwritten(cli, tmp_path):
    store = Store(tmp_path / "home")
    store.path.write_text("not a database, " * 100)
    assert "restore it from a backup" in cli("status", status=1)
    assert store.path.read_text().startswith("not a database")


def test_a_migration_keeps_the_data_and_applies_whole_or_not_at_all(store, monkeypatch, tmp_path):
    projects.register(store, "12", {12: 1})
    newer = tmp_path / f"{len(store_module._MIGRATIONS) + 1}.sql"
    monkeypatch.setattr(store_module, "_MIGRATIONS", [*store_module._MIGRATIONS, newer])
    newer.write_text("ALTER TABLE projects ADD colour TEXT; SELECT * FROM missing;")
    with pytest.raises(ConsensusError):
        Store(store.home)
    newer.write_text("ALTER TABLE projects ADD colour TEXT DEFAULT 'red';")
    assert [tuple(row) for row in Store(store.home).query("SELECT key, colour FROM projects")] == [
        ("12", "red")
    ]


def test_a_reused_id_starts_afresh_and_the_first_project_comes_back(store):
    first = projects.register(store, "12", {12: 1000})
    projects.set_options(store, first, {"reviewers": "7"})
    second = projects.register(store, "12", {12: 2000})
    assert second.serial != first.serial and not second.options
    assert projects.listed(store) == [second]
    again = projects.register(store, "12", {12: 1000})
    assert (again.serial, again.options) == (first.serial, {"reviewers": "7"})


def test_a_group_stands_for_its_members_until_it_is_dissolved(store):
    alone = projects.register(store, "1", {1: 10})
    group = projects.register(store, "team", {1: 10, 2: 20})
    assert projects.listed(store) == [group] and projects.find(store, 1) == projects.find(store, 2) == group
    assert projects.register(store, "team", {1: 10, 3: 30}).serial == group.serial
    with pytest.raises(ConsensusError, match="already in the group team"):
        projects.register(store, "other", {1: 10})
    with pytest.raises(SettingError, match="cannot be called"):
        projects.register(store, "../x", {4: 40})
    projects.set_aside(store, group)
    assert projects.listed(store) == [alone]


def test_the_history_keeps_the_newest_runs(store):
    project = projects.register(store, "12", {12: 1})
    for number in range(205):
        runs.Recorder(store, project, Trigger.COMMAND).finish(None, f"error {number}")
    errors = [run.error for run in runs.history(store, project, 1000)]
    assert (len(errors), errors[0], errors[-1]) == (200, "error 204", "error 5")


SATURDAY_NOON = datetime(2027, 1, 2, 12)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("15m", datetime(2027, 1, 2, 12, 15)),
        ("every 2 hours", datetime(2027, 1, 2, 14)),
        ("1D", datetime(2027, 1, 3, 12)),
        ("0 12 * * *", datetime(2027, 1, 3, 12)),
        ("30 6 * * 1-5", datetime(2027, 1, 4, 6, 30)),
        ("0 0 * * 0", datetime(2027, 1, 3)),
    ],
)
def test_a_schedule_is_an_interval_or_a_cron_line(schedule, expected):
    assert next_time(schedule, SATURDAY_NOON.timestamp()) == expected.timestamp()


@pytest.mark.parametrize("schedule", ["", "15", "1s", "soon", "* * * * * *", "61 * * * *", "0 0 31 2 *"])
def test_a_wrong_schedule_is_explained(schedule):
    with pytest.raises(SettingError, match="Give"):
        next_time(schedule, SATURDAY_NOON.timestamp())
