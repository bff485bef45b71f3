"""The column of a control that draws regions."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Generic, NamedTuple

from msgspec import Struct, structs

from crowd_consensus import TaskStatus
from crowd_consensus.result import Support
from crowd_consensus.structured.kind import Geometry, Region, Regions
from ls_consensus.formats.codecs.regions import Drawn, RegionCodec
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Result, Task
from ls_consensus.pipeline import reasons
from ls_consensus.pipeline.column import Column, Context, Settled
from ls_consensus.pipeline.conditions import is_asked
from ls_consensus.pipeline.outcome import Question, TaskOutcome
from ls_consensus.pipeline.votes import TaskVotes, Vote


class SourceRegion(Struct, Generic[Geometry], gc=False):
    """A region of one annotation. Results that share an id are one region."""

    vote: Vote
    region: Region[Geometry]
    result: Result
    tool: RegionCodec[Geometry]
    results: dict[str, Result]
    """What other controls say about it, by their names."""
    is_gold: bool = False
    is_accepted: bool = False
    weight: float = 1.0

    @property
    def id(self) -> str | int | None:
        return self.result.id

    @property
    def labels(self) -> tuple[str, ...]:
        return self.region.labels


class MergedRegion(NamedTuple):
    """A region of the consensus, with the annotators' regions that it stands for."""

    task: TaskOutcome
    frame: Result
    """Its result, without labels."""
    labels: tuple[str, ...]
    sources: Sequence[SourceRegion[Any]]


class RegionColumn(Column[Regions[Geometry]]):
    codec: RegionCodec[Geometry]

    def __init__(self, codec: RegionCodec[Geometry], context: Context, labellers: Sequence[Control]) -> None:
        """`labellers` are the separate Labels controls that can label these regions."""
        super().__init__(codec, context)
        self.merged: list[MergedRegion] = []
        self.tools = [codec]
        """The codecs of all controls that draw these regions, such as a brush and a magic wand."""
        self._labellers = labellers
        self._attached = [
            control.name
            for control in context.config.controls
            if control in labellers or (control.per_region and control.to_name == self.control.to_name)
        ]
        self._sources: list[list[SourceRegion[Geometry]]] = []
        """Aligned with the rows, and with the regions of each."""
        self._gold_sources: dict[Question, list[SourceRegion[Geometry]]] = {}

    def read(self, votes: TaskVotes) -> None:
        task = votes.task
        for vote in votes.latest:
            if (sources := self._decode(vote, task)) is not None:
                self._sources.append(sources)
                self._add(task.id, vote, _answer(sources), vote.results.get(self.control.name, ()))
        for vote in votes.earlier:
            if self.control.name in vote.results:
                self._leave_out_replaced(task.id)
        if votes.gold and (sources := self._decode(votes.gold, task)) is not None:
            for source in sources:
                source.is_gold, source.is_accepted = True, votes.gold_is_accepted
            self._gold_sources[task.id] = sources
            self._add_gold(task.id, votes.gold, _answer(sources), accepted=votes.gold_is_accepted)

    def _decode(self, vote: Vote, task: Task) -> list[SourceRegion[Geometry]] | None:
        """The regions that this annotation drew, or None if it gives no answer."""
        drawn = [(tool, result) for tool in self.tools for result in vote.results.get(tool.control.name, ())]
        if not drawn:
            if self.control.conditions and not is_asked(self.control, vote.all_results()):
                return None
            self._usage.add_blank(vote, task.id)
            return []
        self._usage.add_answer(vote)
        attached: dict[str | int | None, dict[str, Result]] = {}
        for name in self._attached:
            for result in vote.results.get(name, ()):
                attached.setdefault(result.id, {})[name] = result
        sources = []
        for tool, result in drawn:
            others = attached.get(result.id, {})
            try:
                labels = self._labels(tool.decode_labels(result), others)
                region = Region(self.codec.decode(result, task.data), labels, tool.item(result))
            except ValueError as error:
                self.context.left_out.add(f'a region of "{self.control.name}": {error}', task.id)
            else:
                sources.append(SourceRegion(vote, region, result, tool, others))
        # If nothing could be read, the annotator has still not said "nothing here".
        return sources or None

    def _labels(self, own: list[str], others: dict[str, Result]) -> tuple[str, ...]:
        labels = set(own)
        for control in self._labellers:
            if control.name in others:
                labels |= others[control.name].picked()
        return tuple(sorted(labels))

    def _prepare(self) -> str | None:
        self._drop_blanks_before_use()
        return None if any(self.answers) or any(self.gold.values()) else "nobody has drawn with it"

    def _keep_rows(self, keep: Sequence[bool]) -> None:
        super()._keep_rows(keep)
        self._sources = list(compress(self._sources, keep))

    def _write(self, settled: Settled[Regions[Geometry]], task: TaskOutcome) -> bool:
        if self.control.conditions and not is_asked(self.control, task.result):
            return False
        for position, region in enumerate(settled.answer):
            support = settled.supports[position] if settled.supports else Support(settled.confidence, ())
            sources = self._sources_of(support)
            reason = reasons.for_region(settled.status, len(sources), settled.agreeing, settled.annotators)
            if settled.status is TaskStatus.ADJUDICATED:
                sources.insert(0, self._gold_sources[task.id][position])
            models = sources or self._all_sources(task, region)
            frame = self._frame(position, region, models, task)
            frame.score, frame.meta = round(support.confidence, 4), {"text": [reason]}
            task.result += self._with_labels(frame, region.labels, models)
            self.merged.append(MergedRegion(task, frame, region.labels, sources))
        return True

    def _sources_of(self, support: Support) -> list[SourceRegion[Geometry]]:
        sources = [self._sources[row][position] for row, position in support.drawn]
        if self.outcome:
            for source, (row, _) in zip(sources, support.drawn, strict=True):
                source.weight = float(self.outcome.consensus.weight[row])
        return sources

    @cached_property
    def _sources_by_task(self) -> dict[Question, list[SourceRegion[Geometry]]]:
        by_task: dict[Question, list[SourceRegion[Geometry]]] = defaultdict(list)
        for task, sources in zip(self.questions, self._sources, strict=True):
            by_task[task] += sources
        return by_task

    def _all_sources(self, task: TaskOutcome, region: Region[Geometry]) -> list[SourceRegion[Geometry]]:
        """Every region on this one's item, the most alike first."""
        return sorted(
            (source for source in self._sources_by_task[task.id] if source.region.item == region.item),
            key=lambda source: (
                source.region != region,
                source.labels != region.labels,
                str(source.vote.annotator),
            ),
        )

    def _frame(
        self,
        position: int,
        region: Region[Geometry],
        models: Sequence[SourceRegion[Geometry]],
        task: TaskOutcome,
    ) -> Result:
        drawn = [Drawn(source.region.geometry, source.result) for source in models]
        like = drawn[0].result
        return Result(
            id=f"{self._id_prefix}-{position}",
            from_name=like.from_name,
            to_name=self.codec.to_name,
            type=like.type or self.control.tag,
            value=self.codec.encode(region.geometry, drawn, task.data),
            item_index=like.item_index,
            original_width=like.original_width,
            original_height=like.original_height,
            image_rotation=like.image_rotation,
            original_length=like.original_length,
        )

    def _with_labels(
        self, frame: Result, labels: tuple[str, ...], models: Sequence[SourceRegion[Geometry]]
    ) -> list[Result]:
        """The region's own result, and one for each separate Labels control that gave it a label."""
        results, own = [], list(labels)
        for control in self._labellers:
            picked = set().union(
                *(each.results[control.name].picked() for each in models if control.name in each.results)
            )
            if theirs := [label for label in own if label in picked]:
                own = [label for label in own if label not in picked]
                value = {**frame.value, control.tag: theirs}
                results.append(structs.replace(frame, from_name=control.name, type=control.tag, value=value))
        tool = models[0].tool
        labelled = {tool.labels_key: tool.encode_labels(own)} if own or tool.labels_key == frame.type else {}
        return [structs.replace(frame, value={**frame.value, **labelled}), *results]


def _answer(sources: Sequence[SourceRegion[Geometry]]) -> Regions[Geometry]:
    return tuple(source.region for source in sources)
