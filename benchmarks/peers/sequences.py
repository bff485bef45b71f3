"""crowd-kit on spans and transcripts, from Label Studio's tasks to its results."""

import re
from functools import partial
from itertools import groupby
from typing import Any

import pandas as pd
from crowdkit.aggregation import ROVER, DawidSkene, MajorityVote

Tasks = list[dict[str, Any]]
Results = dict[str, list[dict[str, Any]]]

TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\S")
OUTSIDE = "O"


def tag_table(tasks: Tasks) -> pd.DataFrame:
    """One row for each token in each annotation, with its BIO tag. Tokens are numbered throughout."""
    rows, offset = [], 0
    for task in tasks:
        tokens = _tokens(task)
        for annotation in task["annotations"]:
            tags = _tags(tokens, annotation["result"])
            rows += [(offset + place, annotation["completed_by"], tag) for place, tag in enumerate(tags)]
        offset += len(tokens)
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def vote_on_tokens(method: type[DawidSkene | MajorityVote], tasks: Tasks) -> Results:
    tags = iter(method().fit_predict(tag_table(tasks)).sort_index())
    return {str(task["id"]): _spans(list(zip(_tokens(task), tags, strict=False))) for task in tasks}


def text_table(tasks: Tasks) -> pd.DataFrame:
    """One row for each annotation, in lower case and without punctuation, as ROVER needs it."""
    rows = [
        (task["id"], annotation["completed_by"], _plain(annotation["result"]))
        for task in tasks
        for annotation in task["annotations"]
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "text"])


def fit_rover(table: pd.DataFrame) -> pd.Series:
    return ROVER(str.split, " ".join).fit_predict(table)


def rover(tasks: Tasks) -> Results:
    texts = fit_rover(text_table(tasks))
    return {str(task): [{"type": "textarea", "value": {"text": [text]}}] for task, text in texts.items()}


PEERS = {
    "spans": {
        "crowd-kit DawidSkene on tokens": partial(vote_on_tokens, DawidSkene),
        "crowd-kit MajorityVote on tokens": partial(vote_on_tokens, MajorityVote),
    },
    "text": {"crowd-kit ROVER": rover},
}


def _tokens(task: dict[str, Any]) -> list[tuple[int, int]]:
    return [match.span() for match in TOKEN.finditer(task["data"]["text"])]


def _tags(tokens: list[tuple[int, int]], results: list[dict[str, Any]]) -> list[str]:
    tags = [OUTSIDE] * len(tokens)
    for span in (result["value"] for result in results):
        inside = [at for at, (start, end) in enumerate(tokens) if start < span["end"] and span["start"] < end]
        for at in inside:
            tags[at] = ("B-" if at == inside[0] else "I-") + span["labels"][0]
    return tags


def _spans(tagged: list[tuple[tuple[int, int], str]]) -> list[dict[str, Any]]:
    values: list[dict[str, Any]] = []
    for label, run in groupby(tagged, key=lambda token: token[1][2:]):
        for place, ((start, end), tag) in enumerate(run if label else ()):
            if place == 0 or tag.startswith("B-"):
                values.append({"start": start, "labels": [label]})
            values[-1]["end"] = end
    return [{"type": "labels", "value": value} for value in values]


def _plain(results: list[dict[str, Any]]) -> str:
    text = " ".join(entry for result in results for entry in result["value"]["text"])
    return re.sub(r"[^\w\s']", "", text.lower())
