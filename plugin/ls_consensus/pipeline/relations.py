"""Relations between regions, voted on by those who drew both ends."""

from collections import defaultdict
from collections.abc import Iterable
from math import isclose
from typing import Any, NamedTuple

from crowd_consensus import TaskStatus
from ls_consensus.formats.tasks import AnnotatorId, Result, TaskId
from ls_consensus.pipeline.regions import MergedRegion, SourceRegion
from ls_consensus.pipeline.votes import Vote

# A filtered annotator still counts for a little, so that their vote stands where nobody else has one.
_LEAST_WEIGHT = 1e-6


class _Link(NamedTuple):
    """What a relation says, seen from the first region of its pair."""

    direction: str
    labels: tuple[str, ...]


_OPPOSITE = {"right": "left", "left": "right"}


def add_relations(regions: Iterable[MergedRegion]) -> None:
    """Append the consensus relations to the results of these regions' tasks."""
    by_task: defaultdict[TaskId, dict[object, MergedRegion]] = defaultdict(dict)
    for region in regions:
        by_id = by_task[region.task.id]
        twin = by_id.get(region.frame.id)
        by_id[region.frame.id] = twin._replace(sources=[*twin.sources, *region.sources]) if twin else region
    for by_id in by_task.values():
        if any("" in source.vote.results for region in by_id.values() for source in region.sources):
            _add_to_task(list(by_id.values()))


def _add_to_task(regions: list[MergedRegion]) -> None:
    task = regions[0].task
    is_gold = any(source.is_gold for region in regions for source in region.sources)
    drawers: list[dict[AnnotatorId, SourceRegion[Any]]] = [
        {source.vote.annotator: source for source in region.sources if source.is_gold == is_gold}
        for region in regions
    ]
    for (first, second), links in sorted(_links_by_pair(drawers).items()):
        voters = {each: source for each, source in drawers[first].items() if each in drawers[second]}
        weights = {each: max(source.weight, _LEAST_WEIGHT) for each, source in voters.items()}
        winners, share, is_tie = _elect({each: links.get(each, frozenset()) for each in voters}, weights)
        if len({links.get(each) for each in voters}) > 1:
            task.include(TaskStatus.DISPUTED if is_tie else TaskStatus.RESOLVED, share, task.agreement)
        task.result += [_result(regions[first], regions[second], link) for link in sorted(winners)]


def _links_by_pair(
    drawers: list[dict[AnnotatorId, SourceRegion[Any]]],
) -> dict[tuple[int, int], dict[AnnotatorId, frozenset[_Link]]]:
    """By pair of consensus regions and by annotator. A relation to a region that is gone is gone too."""
    votes: dict[AnnotatorId, Vote] = {}
    position = {}
    for index, sources in enumerate(drawers):
        for annotator, source in sources.items():
            votes[annotator], position[annotator, source.id] = source.vote, index

    pairs: dict[tuple[int, int], dict[AnnotatorId, frozenset[_Link]]] = defaultdict(dict)
    for annotator, vote in votes.items():
        for relation in vote.results.get("", ()):
            start, end = (
                position.get((annotator, relation.from_id)),
                position.get((annotator, relation.to_id)),
            )
            if relation.type != "relation" or start is None or end is None:
                continue
            direction = relation.direction or "right"
            if start > end:
                start, end, direction = end, start, _OPPOSITE.get(direction, direction)
            link = _Link(direction, tuple(sorted(relation.labels or ())))
            pairs[start, end][annotator] = pairs[start, end].get(annotator, frozenset()) | {link}
    return pairs


def _elect(
    answers: dict[AnnotatorId, frozenset[_Link]], weights: dict[AnnotatorId, float]
) -> tuple[frozenset[_Link], float, bool]:
    """The winning answer, its share of the weight, and whether it tied.

    First whether there is a relation, then which: people who label one differently agree that it exists.
    """
    totals: defaultdict[frozenset[_Link], float] = defaultdict(float)
    for annotator in sorted(answers, key=str):
        totals[answers[annotator]] += weights[annotator]
    against = totals.pop(frozenset(), 0.0)
    in_favour = sum(totals.values())
    is_even = isclose(against, in_favour)
    if against > in_favour and not is_even:
        return frozenset(), against / (against + in_favour), False
    best, *others = sorted(totals, key=lambda links: (-round(totals[links], 9), sorted(links)))
    is_tie = is_even or (bool(others) and isclose(totals[best], totals[others[0]]))
    return best, totals[best] / (against + in_favour), is_tie


def _result(first: MergedRegion, second: MergedRegion, link: _Link) -> Result:
    if link.direction == "left":
        first, second, link = second, first, link._replace(direction="right")
    return Result(
        type="relation",
        from_id=first.frame.id,
        to_id=second.frame.id,
        direction=link.direction,
        labels=list(link.labels),
    )
