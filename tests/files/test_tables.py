"""Plain tables, as people type and save them."""

import gzip
import io
import random

import pytest
import xlsxwriter

from tests.support.build import SENTIMENT

ROWS = [
    ["task", "worker", "label"],
    *(["t1", "a1", "good"], ["t1", "a2", "good"], ["t1", "a3", "bad"]),
    *(["t2", "a1", "bad"], ["t2", "a2", "bad"], ["t2", "a3", "bad"]),
    *(["t3", "a1", "good"], ["t3", "a2", "good"]),
]
LABELS = {"t1": "good", "t2": "bad", "t3": "good"}
ANSWERS = {"a1": 3, "a2": 3, "a3": 2}


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def long_table(by_task):
    rows = (
        [f"t{task}", f"w{who}", cell] for task, cells in enumerate(by_task) for who, cell in enumerate(cells)
    )
    return text([ROWS[0], *rows])


SAVED = {
    "plain.csv": text(ROWS),
    "excel.csv": "\ufeff" + text(ROWS, ";", "\r\n"),
    "hinted.csv": "sep=;\n" + text(ROWS, ";"),
    "tabs.tsv": text(ROWS, "\t"),
    "mac.csv": text(ROWS, end="\r"),
    "spaced.csv": text(ROWS, " , "),
    "packed.csv.gz": gzip.compress(text(ROWS).encode()),
    "titled.csv": "Round 2,,\nExported 2 May, by hand\n\n" + text(ROWS) + ",,\n\n",
    "joined.csv": text(ROWS[:4] + ROWS[:1] + ROWS[4:]),
    "pandas.csv": text([[number - 1 if number else "", *row] for number, row in enumerate(ROWS)]),
    "turk.csv": text([["HITId", "WorkerId", "Answer.mood"], *ROWS[1:]]),
    "rated.csv": text([["Item ID", "Rater", "Verdict"], *ROWS[1:]]),
    "wide.csv": "id,text,a1,a2,a3,gold\nt1,A b,good,good,bad,bad\n"
    "t2,C d,bad,bad,bad,good\nt3,E f,good,good,,bad\n",
    "book.xlsx": workbook(Readme=[["Labels of round 2"]], Labels=[[], *ROWS]),
    "records.json": [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]],
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_however_it_was_saved(run, name):
    found = run({name: SAVED[name]})
    assert (found.labels(), found.answers()) == (LABELS, ANSWERS)


def test_case_and_outer_spaces_do_not_make_a_label_but_zeros_and_na_do(run):
    found = run(
        {"a.csv": long_table([["Good", " good ", "good"], ["007", "007", "7"], ["NA"] * 3, ["7"] * 3])}
    )
    assert found.labels() == {"t0": "good", "t1": "007", "t2": "NA", "t3": "7"}
    assert "3 unanimous" in found.summary
    assert "'Good' as 'good'" in found.summary


def test_whole_numbers_are_one_class_however_they_are_stored(run):
    assert run({"a.csv": "task,a,b\n01,1,1.0\n2,0,0.0\n3,1,\n"}).labels() == {"01": "1", "2": "0", "3": "1"}
    assert run({"a.xlsx": workbook(S=[ROWS[0], [5, 8, 1], [5, 9, 1]])}).labels() == {"5": "1"}


def test_a_task_in_merged_cells_counts_in_each_row(run):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        sheet.merge_range(1, 0, 3, 0, "t1")
    assert run({"a.xlsx": content.getvalue()}).answers() == ANSWERS


def test_the_config_spells_the_labels(run):
    files = {"a.csv": long_table([["GOOD", "GOOD"]]), "c.xml": SENTIMENT}
    assert run(files, "--config", "c.xml").labels() == {"t0": "good"}


def test_joined_labels_are_a_multiple_choice(run):
    found = run({"a.csv": long_table([["a|b", "b | A", "a"], ["c", "c", "c|a"], ["a", "a", "a"]])})
    assert found.labels() == {"t0": "a|b", "t1": "c", "t2": "a"}


def test_measurements_are_numbers_and_codes_of_many_classes_are_not(run):
    rng = random.Random(0)
    truths = [rng.randrange(100) for _ in range(60)]
    measured = run({"a.csv": long_table([[truth - 1, truth, truth + 1] for truth in truths])})
    assert measured.values("t0")[0]["number"] == pytest.approx(truths[0], abs=1)
    coded = run({"a.csv": long_table([[truth, truth, rng.randrange(100)] for truth in truths])})
    assert coded.labels()["t0"] == str(truths[0])


def test_decimal_commas_beside_semicolons_and_cells_that_are_no_number(run):
    rows = [[f"t{task}", who, f"-{task},5"] for task in range(12) for who in "ab"]
    found = run({"a.csv": text([ROWS[0], *rows, ["t3", "c", "n/a"]], ";")})
    assert found.values("t3") == [{"number": -3.5}]
    assert "is not a number" in found.summary


@pytest.mark.parametrize(
    "written", ["-1,49{}.5", "-1.49{},5", "-1\xa049{},5", "(149{}.5)", "149{}.5-", "\u2212149{}.5"]
)
def test_numbers_as_spreadsheets_format_them(run, written):
    rows = [[f"t{task}", "a1", written.format(task)] for task in range(4)]
    assert run({"a.tsv": text([ROWS[0], *rows], "\t")}).values("t3") == [{"number": -1493.5}]


def test_labels_that_look_alike_are_pointed_out(run):
    assert (
        "'good' and 'good.' count as different"
        in run({"a.csv": long_table([["good", "good", "good."]])}).summary
    )


def test_flags_name_the_columns_and_their_type(run):
    table = {"a.csv": "doc,who,stars,mood\nd1,x,4,3\nd1,y,4,3\n"}
    assert "--annotator-column" in run({"a.csv": "doc,who,label\nd1,x,a\nd1,y,a\n"}, status=1)
    flags = ("--task-column", "doc", "--annotator-column", "who", "--answer-type", "rating")
    found = run(table, *flags, "--label-column", "stars", "--label-column", "mood")
    assert (found.values("d1", "stars"), found.values("d1", "mood")) == ([{"rating": 4}], [{"rating": 3}])
    assert "has no column 'nope'. It has \"doc\"" in run(table, "--task-column", "nope", status=2)
    assert run({"a.csv": "task,x,y,z\nt,a,a,a\n"}, "--wide", "x,z").answers() == {"x": 1, "z": 1}


def test_a_later_row_replaces_an_earlier_and_nameless_rows_are_reported(run):
    found = run({"a.csv": "task,worker,label\nt,a1,bad\nt,a1,good\n,a2,bad\nTotal,,3\n"})
    assert found.labels() == {"t": "good"}
    assert "left out 2 rows with no task, no annotator or a total (line 4, 5)" in found.summary


@pytest.mark.parametrize(
    "table",
    [
        "id,text,ann,bob\n1,A b,good,good\n1,C d,bad,bad\n",
        "item,text,rater,label\n1,A b,ann,good\n1,C d,bob,bad\n1,A b,bob,good\n1,C d,ann,bad\n",
    ],
)
def test_two_tasks_with_one_name_are_not_taken_for_one(run, table):
    assert "is '1' again, but \"text\" differs" in run({"a.csv": table}, status=1)
    assert run({"a.csv": table}, "--task-column", "text").labels() == {"A b": "good", "C d": "bad"}


def test_columns_that_are_not_read_are_named(run):
    found = run({"a.csv": "task,worker,label,topic,review\nt,ann,good,film,Fine\nt,bob,good,news,Hm\n"})
    assert found.labels() == {"t": "good"}
    assert 'Not read: "topic", "review"' in found.summary


def test_a_file_or_a_sheet_for_each_annotator(run):
    own = {
        name: [
            ["item", "label", "seconds"],
            *([row[0], row[2], f"{line}.5"] for line, row in enumerate(ROWS) if row[1] == name),
        ]
        for name in ANSWERS
    }
    found = run({f"{name}.csv": text(rows) for name, rows in own.items()})
    assert (found.labels(), found.answers()) == (LABELS, ANSWERS)
    assert run({"all.xlsx": workbook(**own)}).answers() == {
        f"all:{name}": count for name, count in ANSWERS.items()
    }


def test_no_column_that_may_hold_the_answer_becomes_a_feature(run):
    header = ["task", "Review Text", "size", "weight", "true_score", "kind", "group", "explanation"]
    items = [
        [f"t{n}", f"Some words {n}", n / 2, n * 1.5, n / 3, n % 2, f"class {n % 2}", f"It is {n} so"]
        for n in range(8)
    ]
    files = {"a.csv": long_table([["a", "b"]] * 8), "items.csv": text([header, *items])}
    found = run(files, "--items", "items.csv")
    assert 'Its columns "size", "weight" are features.' in found.summary
    assert 'displays "Review Text".' in found.summary
    assert found.tasks[2]["data"]["features"] == [1.0, 3.0]


def test_the_text_of_items_breaks_ties(run):
    moods = {"good": "lovely warm delightful film", "bad": "dull awful boring film"}
    truths = ["good", "bad"] * 40
    answers = [[truth, truth] for truth in truths[:70]] + [["good", "bad"]] * 10
    items = [["task", "Review Text"], *([f"t{n}", f"{moods[truth]} {n}"] for n, truth in enumerate(truths))]
    found = run({"a.csv": long_table(answers), "items.csv": text(items)}, "--items", "items.csv")
    assert list(found.labels().values()) == truths


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(ROWS).encode("utf-16"), "a.csv is not UTF-8"),
        ((text(ROWS * 400) + "t4,équipe,good\n").encode("cp1252"), "a.csv is not UTF-8"),
        (text(ROWS) + 't4,a1,"go', "a.csv, line 10 cannot be read"),
        (text(ROWS) + "t4,a1,good,very\n", "a.csv, line 10 has 4 cells"),
        (gzip.compress(text(ROWS).encode())[:-9], "a.csv is cut off or damaged near byte"),
        (workbook(S=ROWS)[:900], "a.csv cannot be read as a workbook"),
        (text(ROWS[1:]), "it is unclear what its columns hold"),
        (text(ROWS[:1]), "has no answers under its header"),
        ("task,label,label\nt,a,b\n", "two columns called 'label'"),
        ("", "a.csv is empty"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_broken_table_is_refused_with_its_place(run, content, message):
    assert message in run({"a.csv": content}, status=1)


def test_items_that_name_no_task_are_refused(run):
    files = {"a.csv": text(ROWS), "items.csv": "task,text\nx,Hello there\n"}
    assert "names no task of a" in run(files, "--items", "items.csv", status=1)


def test_the_names_of_tasks_are_not_learned_from_but_their_texts_are(run):
    assert "displays no field" in run({"a.csv": "question,worker,answer\nspam_1,a,x\nspam_1,b,x\n"}).summary
    assert (
        'displays "text"' in run({"a.csv": "text,worker,answer\nA fine film,a,x\nA fine film,b,x\n"}).summary
    )


def test_quotations_in_a_tsv_without_quoting(run):
    found = run({"a.tsv": 'task\tworker\tlabel\ttext\nt\tann\tx\t"Hi," she said\n'})
    assert found.tasks[0]["data"]["text"] == '"Hi," she said'


def test_a_wide_table_with_unusual_names_and_an_annotator_who_agrees_with_nobody(run):
    found = run({"a.csv": "Film,year,by_ann,by_bob,by_cy,by_notes\nUp,2009,a,a,x,hard\nIt,2017,b,b,y\n"})
    assert (found.labels(), sorted(found.answers())) == (
        {"Up": "a", "It": "b"},
        ["by_ann", "by_bob", "by_cy"],
    )
    assert 'Not taken for annotators: "year"' in found.summary


def test_a_column_of_transcripts(run):
    assert run({"a.csv": "task,worker,text\nt,a,Hi you\nt,b,Hi you\n"}).values("t") == [{"text": ["Hi you"]}]
