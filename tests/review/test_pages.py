"""What the pages on projects and annotators say."""

from datetime import datetime, timedelta
from itertools import combinations
from random import Random

import pytest

from ls_consensus.progress import silent
from ls_consensus.review.snapshot import FILE_NAME, Snapshot
from ls_consensus.service import locks, projects, queue, runs
from ls_consensus.service.queue import Trigger
from tests.review.support import PAGES, STUDIO_URL
from tests.support.build import SENTIMENT, annotation, choice, crowd_with_a_novice, task, voted

OTHER = {"good": "bad", "bad": "good"}


def noisy_crowd(n_tasks, accuracies, seed=0):
    """Each annotator's answers, and the truth."""
    random = Random(seed)
    truths = [random.choice(list(OTHER)) for _ in range(n_tasks)]
    return [
        [each if random.random() < right else OTHER[each] for each in truths] for right in accuracies
    ], truths


def as_tasks(answers):
    return [voted(task_id, *labels) for task_id, labels in enumerate(zip(*answers, strict=True), 1)]


def test_the_overview_says_whether_the_labels_are_usable_and_what_to_do(crowd):
    text = crowd.get("").text
    assert "The labels are in good shape 60 of 61 answered tasks have a firm consensus" in text
    assert "Look at 1 flagged annotator Hasty" in text
    assert "Settle 1 disputed task" in text
    assert "bad taken for good 30 answers" in text or "bad taken for good 31 answers" in text
    assert "61 of 61 tasks answered 1 disputed 1 of 4 annotators flagged" in crowd.get("/").text


def test_labels_that_differ_from_a_majority_vote_are_counted_and_listed(site):
    answers, _ = noisy_crowd(200, [1, 1, 1, 0.5, 0.5])
    outvoted = task(
        900, *(annotation(who, choice(label)) for who, label in ((1, "good"), (4, "bad"), (5, "bad")))
    )
    tied = task(901, annotation(1, choice("good")), annotation(4, choice("bad")))
    site.run(SENTIMENT, [*as_tasks(answers), outvoted, tied])
    assert "Skill also broke 1 tie. 1 label" in site.get("").text
    assert site.get("tasks", overturned="label").linked("tasks") == ["900"]


def test_accuracy_on_gold_is_shown_where_there_is_some(crowd):
    assert "gold task" not in crowd.get("").text
    for each in crowd.tasks[:20]:
        each["annotations"].append(annotation(9, *each["annotations"][0]["result"]))
    crowd.run(reviewers="9")
    assert "Accuracy on 20 gold tasks" in crowd.get("").text
    assert "The annotation by Annotator 9 is gold" in crowd.get("tasks/1").text


def test_annotators_come_worst_first_with_their_median_time(crowd):
    for each in crowd.tasks:
        for given in each["annotations"]:
            given["lead_time"] = 400_000 if each["id"] == 1 else {4: 2.5}.get(given["completed_by"], 30)
    crowd.run()
    table = crowd.get("annotators")
    assert table.linked("annotators")[0] == "4"
    assert table.inside("span", "badge") == ["Novice", "OK", "OK", "OK"]
    assert "60 2.5 s" in table.text
    assert "Time per task 2.5 s 30 s is usual here" in crowd.get("annotators/4").text
    assert crowd.get("annotators", name="HAST").inside("span", "badge") == ["Novice"]


def test_a_flag_shows_its_evidence(crowd):
    page = crowd.get("annotators/4")
    assert "Flagged as a novice on “label”" in page.text
    assert "bad 30 0% 100% good 30 0% 100%" in page.text
    assert len(page.linked("tasks")) == 5
    listed = crowd.get("tasks", control="label", differs="4").linked("tasks")
    assert sorted(map(int, listed)) == list(range(2, 61, 2))


def test_with_several_controls_the_pages_open_on_the_one_with_a_flag(crowd):
    first = '<Choices name="first" toName="text"><Choice value="good"/><Choice value="bad"/></Choices>'
    for each in crowd.tasks:
        for given in each["annotations"]:
            given["result"].append(choice(("bad", "good")[each["id"] % 2], control="first"))
    crowd.run(SENTIMENT.replace("<Choices", f"{first}<Choices"))
    assert "first label 1 flagged Skill on “label”" in crowd.get("annotators").text
    assert "Flagged as a novice on “label”" in crowd.get("annotators/4").text
    assert "No cause for concern on “first”" in crowd.get("annotators/4", control="first").text


def test_skill_by_component_shows_the_topic_on_which_somebody_guesses(site):
    answers, truths = noisy_crowd(400, [0.95, 0.95, 0.95, 0.5])
    answers[3][:200] = truths[:200]
    tasks = as_tasks(answers)
    for each in tasks:
        each["data"]["text"] = (
            f"{'football match goal' if each['id'] <= 200 else 'interest rate bank'} {each['id']}"
        )
    site.run(SENTIMENT, tasks)
    weakest_first = site.get("annotators/4").inside("span", "chip")
    assert weakest_first.index("bank") < weakest_first.index("goal")


def test_skill_over_time_shows_when_somebody_stopped_caring(site):
    answers, truths = noisy_crowd(240, [1, 1, 1, 0.5])
    answers[3][:120] = truths[:120]
    tasks = as_tasks(answers)
    for each in tasks:
        for given in each["annotations"]:
            given["updated_at"] = f"{datetime(2025, 1, 1) + timedelta(days=each['id']):%Y-%m-%dT%H:%M}:00Z"
    site.run(SENTIMENT, tasks[::-1])
    (chart,) = site.get("annotators/4").find("svg", **{"class": "chart trend"})
    skills = [
        float(each) for each in chart["aria-label"].split(": ")[1].replace("\N{MINUS SIGN}", "-").split(",")
    ]
    assert min(skills[:6]) > 0.8
    assert sum(skills[6:]) / 6 < 0.3
    assert "2 Jan 2025" in site.get("annotators/4").text


@pytest.mark.parametrize("seed", range(3))
def test_the_matrix_matches_a_plain_count_and_only_a_copier_is_named(site, seed):
    answers, _ = noisy_crowd(200, [0.95, 0.95, 0.9, 0.9, 0.9, 0.7, 0.7], seed)
    answers.append(answers[-1])
    site.run(SENTIMENT, as_tasks(answers))
    snapshot = Snapshot.open(site.project.folder(site.store))
    pairs = snapshot.pairs("label")
    snapshot.close()
    for (row, one), (column, other) in combinations(enumerate(pairs.annotators), 2):
        equal = sum(ours == theirs for ours, theirs in zip(answers[one - 1], answers[other - 1], strict=True))
        assert pairs.matrix[row][column][:2] == (200, pytest.approx(equal / 200))
    text = site.get("annotators").text
    assert "Annotator 7 and Annotator 8 make the same mistakes" in text
    assert text.count("make the same mistakes:") == 1


def test_long_lists_have_pages_and_odd_page_numbers_do_no_harm(crowd):
    first, second = (crowd.get("tasks", page=page).linked("tasks") for page in (1, 2))
    assert (first[0], len(first), len({*first, *second})) == ("61", 50, 61)
    for page, same in (("0", first), ("x", first), ("9" * 30, second)):
        assert crowd.get("tasks", page=page).linked("tasks") == same
    assert crowd.get("tasks", id=" #7 ").path == "/projects/1/tasks/7"
    assert "There are no such tasks" in crowd.get("tasks", status="unheard of").text


def test_the_next_label_goes_to_a_capable_annotator_who_has_not_seen_the_task(crowd):
    page = crowd.get("next")
    assert (page.linked("tasks")[0], page.linked("annotators")[0]) == ("61", "3")
    assert page.find("a", href=f"{STUDIO_URL}/projects/1/data?task=61")


def test_before_the_first_run_every_page_says_so(site):
    for path in ("", "annotators", "tasks", "tasks/1", "next", "download", "download/labels"):
        assert "No run has finished yet" in site.get(path).text
    assert "No decisions yet" in site.get("decisions").text
    assert "Not run yet" in site.get("/").text
    projects.set_aside(site.store, site.project)
    assert "No project is connected yet" in site.get("/").text
    assert "There is no such project here" in site.get("", 404).text


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ([], "This project has no tasks yet"),
        ([task(1)], "Nobody has answered a task yet"),
        ([voted(1, "good")], "There is nothing to compare yet"),
        ([voted(1, "good", "good")], "Every answer is the same"),
        (
            [task(1, annotation(None, choice("good")), annotation(None, choice("bad")))],
            "Many labels are still",
        ),
    ],
)
def test_projects_with_little_in_them_read_well(site, tasks, words):
    site.run(SENTIMENT, tasks)
    for path in ("/", *PAGES, *["tasks/1"] * len(tasks)):
        assert " nan" not in site.get(path).text.lower()
    assert words in site.get("").text


def test_a_run_shows_its_progress_and_its_failure_keeps_the_last_results(crowd):
    with locks.holding(crowd.store, crowd.project.members):
        run = runs.Recorder(crowd.store, crowd.project, Trigger.COMMAND)
        run.reporting(silent)("Reading tasks", 1000, 4000)
        assert "Reading tasks, 1,000 of 4,000" in crowd.get("state").text
    for path in ("", "runs"):
        assert runs.INTERRUPTED in crowd.get(path).text
    run.finish(None, "Label Studio refused the token.")
    for path in ("/", "", "runs"):
        assert "Label Studio refused the token." in crowd.get(path).text
    assert "The labels are in good shape" in crowd.get("").text
    assert "Waiting to run" in crowd.post("run").text


def test_a_damaged_snapshot_counts_as_missing_until_the_next_run(crowd):
    (crowd.project.folder(crowd.store) / FILE_NAME).write_text("not a database")
    assert "No run has finished yet" in crowd.get("").text
    crowd.run()
    assert "in good shape" in crowd.get("").text


def test_options_are_checked_stored_and_applied_but_none_can_import_code(site):
    site.run(SENTIMENT, crowd_with_a_novice())
    refused = site.post("options", schedule="now and then", novice_below="0.3")
    assert (refused.status, "Nothing was saved. The schedule cannot be" in refused.text) == (400, True)
    assert refused.find("input", name="novice_below", value="0.3")
    assert queue.due_at(site.store, site.project) is None

    site.post("options", schedule="2h", novice_below="0.3", method="", similarity="label=os:getcwd")
    assert projects.get(site.store, 1).options == {"schedule": "2h", "novice_below": "0.3"}
    assert queue.due_at(site.store, site.project)
    site.run()
    assert "Next run in 2 hours" in site.get("/").text
    site.post("options", schedule="", novice_below="")
    assert projects.get(site.store, 1).options == {}
