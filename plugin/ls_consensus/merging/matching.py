"""Finds the copies of each task among the sources."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.config import LabelingConfig, look_up
from ls_consensus.formats.tasks import Task, TaskId
from ls_consensus.merging.fingerprints import fingerprint
from ls_consensus.merging.key import Fields, check_key, choose_key, content_fields

# Resizing an image rounds its sides, which moves its aspect ratio by less than this factor.
_SAME_SHAPE_WITHIN = 1.05


class Copy(NamedTuple):
    source: int
    """The position of its source."""
    task: Task


@dataclass(frozen=True)
class Matching:
    groups: list[list[Copy]]
    """The copies of each task, at most one from a source."""
    key: Sequence[str]
    ambiguous: int
    """How many tasks stay alone because it is unclear which of another source's they are."""

    @property
    def matched(self) -> int:
        return sum(len(group) > 1 for group in self.groups)

    def note(self) -> str:
        unmatched = len(self.groups) - self.matched - self.ambiguous
        note = (
            f"Tasks were matched by {', '.join(self.key)}: {self.matched:,} matched, "
            f"{unmatched:,} unmatched, {self.ambiguous:,} ambiguous."
        )
        remedy = " Ambiguous tasks stay separate; if a field tells them apart, name it with --match-by."
        return note + remedy if self.ambiguous else note


def match_tasks(sources: Sequence[Sequence[Task]], config: LabelingConfig, named: Sequence[str]) -> Matching:
    """Match by the named fields, or by content if there are none."""
    fields = Fields(sources)
    check_key(fields, named)
    content = [] if named else content_fields(fields, config)
    key = named or choose_key(fields, content)
    partial = [name for name in content if name not in key]

    by_key: defaultdict[tuple[str, ...], list[Copy]] = defaultdict(list)
    for source, (tasks, keys) in enumerate(zip(sources, fields.keys(key), strict=True)):
        for task, values in zip(tasks, keys, strict=True):
            by_key[values].append(Copy(source, task))

    clear = [copies for copies in by_key.values() if len(copies) > 1 and _is_one_per_source(copies)]
    ids_agree = bool(clear) and all(len({copy.task.id for copy in copies}) == 1 for copies in clear)
    groups, ambiguous = [], 0
    for values, copies in by_key.items():
        is_contested = any(values) and copies[0].source != copies[-1].source
        for group in _by_id(copies) if ids_agree and not _is_one_per_source(copies) else [copies]:
            if len(group) > 1 and any(values) and _is_one_task(group, partial):
                groups.append(group)
            else:
                groups += ([copy] for copy in group)
                ambiguous += len(group) * is_contested

    matching = Matching(groups, key, ambiguous)
    if not matching.matched and sum(map(bool, sources)) > 1:
        raise ConsensusError(_no_match(matching, fields))
    return matching


def _is_one_per_source(copies: Sequence[Copy]) -> bool:
    return len({copy.source for copy in copies}) == len(copies)


def _by_id(copies: Sequence[Copy]) -> list[list[Copy]]:
    """Where every clear match has one id in all sources, ids also pair the tasks that look alike."""
    groups: defaultdict[TaskId, list[Copy]] = defaultdict(list)
    for copy in copies:
        groups[copy.task.id].append(copy)
    return list(groups.values())


def _is_one_task(copies: Sequence[Copy], partial: Sequence[str]) -> bool:
    """`partial` are the fields of content that only some sources have."""
    return (
        _is_one_per_source(copies)
        and all(
            len({fingerprint(look_up(copy.task.data, name)) for copy in copies} - {""}) <= 1
            for name in partial
        )
        and not _have_different_images(copies)
    )


def _have_different_images(copies: Sequence[Copy]) -> bool:
    """Uploads are matched by name alone, and two cameras both write IMG_0001.jpg."""
    shapes: defaultdict[tuple[str | None, int], list[float]] = defaultdict(list)
    for copy in copies:
        for annotation in copy.task.annotations:
            for result in annotation.result or ():
                if result.original_width and result.original_height:
                    shape = result.original_width / result.original_height
                    shapes[result.to_name, result.item_index or 0].append(shape)
    return any(max(ratios) > _SAME_SHAPE_WITHIN * min(ratios) for ratios in shapes.values())


def _no_match(matching: Matching, fields: Fields) -> str:
    start = f"No task could be matched between the sources by {', '.join(matching.key)}"
    if matching.ambiguous:
        return f"{start}, which several tasks share. Name fields that tell them apart with --match-by."
    shared = Counter(
        {name: sum(fields.with_partner([name])) for name in fields.names if fields.is_everywhere(name)}
    )
    hint = ", ".join(name for name, count in shared.most_common() if count)
    return (
        f"{start}. If they hold the same tasks, name the field that identifies one with --match-by FIELD"
        f"{f' (values are shared in: {hint})' if hint else ''}. Otherwise aggregate each on its own."
    )
