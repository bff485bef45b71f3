"""Decisions, from the pages and from the command line."""

from ls_consensus.service import queue
from ls_consensus.service.decisions import DecisionLog
from ls_consensus.settings import Settings
from tests.review.support import Site
from tests.support.build import SENTIMENT, crowd_with_a_novice, voted


def label(outcome):
    return outcome.result[0].value["choices"][0]


def test_a_decision_starts_a_run_and_outlives_a_restart(crowd):
    crowd.post("annotators/4", ruling="excluded", note="Always says good")
    assert queue.due_at(crowd.store, crowd.project)
    crowd.settle(61, 1, note="Checked twice")

    restarted = Site(Settings.load())
    restarted.log_in()
    text = restarted.get("decisions").text
    assert "Hasty Excluded Always says good just now" in text
    assert "Corrected Checked twice just now" in text


def test_an_excluded_annotator_does_not_vote_until_that_is_undone(crowd):
    crowd.post("annotators/4", ruling="excluded")
    assert crowd.run()[2].status == "unanimous"
    assert "Not voting Annotator Decision Note Made Hasty Excluded" in crowd.get("annotators").text
    assert "They do not vote" in crowd.get("annotators/4").text
    crowd.post("annotators/4", undo="")
    assert crowd.run()[2].status == "resolved"


def test_a_trusted_annotators_answers_are_gold(crowd):
    crowd.post("annotators/2", ruling="trusted")
    settled = crowd.run()[61]
    assert (settled.status, label(settled)) == ("adjudicated", "bad")


def test_a_dismissed_flag_returns_only_on_new_evidence(crowd):
    crowd.post("annotators/4", ruling="dismissed")
    crowd.run(tasks=crowd_with_a_novice(70))
    assert "Novice" not in crowd.get("annotators").inside("span", "badge")
    crowd.run(tasks=crowd_with_a_novice(120))
    assert "Novice" in crowd.get("annotators").inside("span", "badge")
    assert "The flag has come back" in crowd.get("annotators/4").text


def test_a_confirmed_flag_stays_whatever_the_evidence(crowd):
    crowd.post("annotators/4", ruling="confirmed")
    crowd.run(tasks=[voted(each, *[("bad", "good")[each % 2]] * 4) for each in range(1, 61)])
    assert "Look at 1 flagged annotator Hasty" in crowd.get("").text


def test_settling_leads_to_the_next_task_and_can_be_undone(crowd):
    first, second, third, *_ = crowd.get("tasks").linked("tasks")
    crowd.settle(second, 0)
    assert crowd.settle(first, 0).path == f"/projects/1/tasks/{third}"
    assert crowd.get("tasks").inside("span", "badge").count("Just settled") == 2
    assert DecisionLog(crowd.store, crowd.project).load().tasks[61].accepted

    assert crowd.run()[61].status == "adjudicated"
    assert first not in crowd.get("tasks").linked("tasks")
    crowd.post("tasks/61", undo="")
    assert crowd.run()[61].status == "disputed"


def test_a_reviewer_can_pick_a_label_that_nobody_gave(crowd):
    crowd.settle(1, 1)
    assert label(crowd.run()[1]) == "bad"


def test_accepting_means_what_the_reviewer_saw_even_if_a_run_came_between(crowd):
    crowd.run(tasks=[voted(1, "good", "good", "bad")])
    seen = crowd.get("tasks/1").picks()[0]
    crowd.run(tasks=[voted(1, "good", "bad", "bad")])
    crowd.post("tasks/1", **{"pick-0": seen})
    assert label(crowd.run()[1]) == "good"

    crowd.post("tasks/1", undo="")
    crowd.run(SENTIMENT.replace("good", "fine"), [voted(1, "fine", "bad", "bad")])
    refused = crowd.post("tasks/1", **{"pick-0": seen})
    assert (refused.status, "A run has changed this task" in refused.text) == (409, True)


def test_a_task_reopens_when_its_label_leaves_the_config(crowd):
    crowd.settle(1, 1)
    assert crowd.run(SENTIMENT.replace("bad", "poor"), [voted(1, "good", "good")])[1].status == "unanimous"
    assert "so the task is open again" in crowd.get("tasks/1").text
    assert "Reopened" in crowd.get("decisions").text


def test_a_wrong_form_is_explained_and_stores_nothing(crowd):
    assert crowd.post("annotators/4", ruling="fired").status == 400
    assert crowd.post("annotators/99", ruling="excluded").status == 404
    assert crowd.post("tasks/61", undo="").status == 404
    assert "The note is over 2,000 characters" in crowd.settle(61, 0, note="x" * 2001).text
    assert "No decisions yet" in crowd.get("decisions").text


def test_the_command_line_has_the_annotator_table_and_the_same_decisions(crowd, cli):
    header, worst, *_ = cli("annotators", 1).splitlines()
    assert header.split()[:5] == ["Annotator", "Name", "Control", "Answers", "Skill"]
    assert worst.split()[:4] == ["4", "Hasty", "label", "60"]
    assert "novice" in worst

    cli("decide", "annotator", 1, 4, "exclude", "--note", "Always \x1b[2Jgood", "--no-sync")
    cli("decide", "task", 1, 61, "--pick", 2, "--no-sync")
    cli("decide", "task", 1, 2, "--accept", "--no-sync")
    tasks = crowd.run()
    assert [(tasks[each].status, label(tasks[each])) for each in (61, 2)] == [("adjudicated", "bad")] * 2
    listed = cli("decisions", 1)
    assert "excluded: Hasty" in listed
    assert "\x1b" not in listed

    cli("decide", "annotator", 1, 4, "confirm", "--no-sync")
    cli("decide", "annotator", 1, 4, "undo", "--no-sync")
    for each in (61, 2):
        cli("decide", "task", 1, each, "--undo", "--no-sync")
    assert "no decisions yet" in cli("decisions", 1)


def test_the_command_line_names_what_is_wrong(site, cli):
    assert "Run `ls-consensus sync 1` first" in cli("annotators", 1, status=1)
    site.run(SENTIMENT, [voted(1, "good", "bad"), voted(2)])
    assert "no project or group 5" in cli("decisions", 5, status=1)
    assert "one of --accept" in cli("decide", "task", 1, 1, status=2)
    assert "no task 9" in cli("decide", "task", 1, 9, "--accept", status=1)
    assert "no answer to settle on" in cli("decide", "task", 1, 2, "--accept", status=1)
    assert "Pick from: 1, 2" in cli("decide", "task", 1, 1, "--pick", 7, status=1)
    assert "an annotator with the id 7" in cli("decide", "annotator", 1, 7, "trust", status=1)
