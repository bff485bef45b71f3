"""The usual names of columns and fields. Each list is in order of preference."""

import re
from collections.abc import Iterable, Sequence

TEXT = ("text", "sentence", "content", "tweet", "review", "document", "utterance", "prompt", "question")
CONTENT = (*TEXT, "image", "imageurl", "audio", "video", "url", "filename", "file")
TASK = (
    *("task", "taskid", "item", "itemid", "hitid", "unitid", "unit", "questionid", "exampleid", "example"),
    *("instanceid", "instance", "sampleid", "sample", "objectid", "object", "docid", "documentid", "textid"),
    *("sentenceid", "imageid", "tweetid", "subjectid", "subject", "taskname", "itemname"),
)
VAGUE_TASK = ("id", "uid")
"""In a long table, these may number the rows instead."""
ANNOTATOR = (
    *("annotator", "annotatorid", "worker", "workerid", "rater", "raterid", "coder", "coderid", "judge"),
    *("judgeid", "labeler", "labelerid", "labeller", "completedby", "performer", "contributor", "assessor"),
    *("annotatorname", "workername", "ratername", "user", "userid", "username", "reviewer", "participant"),
)
LABEL = (
    *("label", "labels", "answer", "annotation", "response", "judgment", "judgement", "rating", "choice"),
    *("vote", "class", "category", "sentiment", "code", "tag", "tags", "score", "grade", "value"),
    *("transcription", "transcript"),
)

TYPED = ("text", "transcription", "transcript", "translation")
"""A column of answers with such a name holds typed text."""

_TRUTH = {"gold", "golden", "truth", "groundtruth", "true", "gt", "correct", "expected", "actual"}
_VERDICT = {"consensus", "majority", "final", "adjudicated", "mean", "average", "total", "agreement"}
_HINT = {"y", "target", "pred", "prediction", "predicted", "explanation", "rationale", "reason", "solution"}
_REMARK = {"note", "notes", "remark", "remarks"}


def find(header: Iterable[str], usual: Sequence[str]) -> str | None:
    """The column with the most preferred of these names, however it is spelled."""
    columns = {plain(column): column for column in reversed(list(header))}
    return next((columns[name] for name in usual if name in columns), None)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_verdict(name: str) -> bool:
    """Whether a column claims to hold the right or the agreed answer, rather than one person's."""
    return not _words(name).isdisjoint(_TRUTH | _VERDICT)


def may_hold_answer(name: str) -> bool:
    return is_verdict(name) or not _words(name).isdisjoint({*LABEL, *_HINT, *_REMARK})


def is_remark(name: str) -> bool:
    return not _words(name).isdisjoint({*_REMARK, "comment", "comments"})


def is_id(name: str) -> bool:
    return "id" in _words(name) or plain(name) in TASK


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
