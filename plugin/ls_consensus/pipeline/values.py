"""The column of a control that gives one value to a task, an item or a region."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs

from crowd_consensus.result import Answer
from ls_consensus.formats.codecs.base import ValueCodec
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.pipeline import reasons
from ls_consensus.pipeline.column import Column, Context, Settled
from ls_consensus.pipeline.conditions import RegionChoices, applies_to, is_asked
from ls_consensus.pipeline.outcome import ITEM_PREFIX, Question, TaskOutcome, task_of
from ls_consensus.pipeline.regions import MergedRegion
from ls_consensus.pipeline.votes import TaskVotes, Vote

_NOTES_WHEN_EMPTY_OVER = 0.5


class ValueColumn(Column[Answer]):
    codec: ValueCodec[Answer]

    def __init__(self, codec: ValueCodec[Answer], context: Context) -> None:
        super().__init__(codec, context)
        self._blanks = 0
        self._blanks_matter = codec.nothing is not None or codec.may_be_notes
        self._earlier: list[tuple[Question, Vote, Answer]] = []
        self._frames: dict[Question, Result] = {}
        """For an item or a region: the id, position and geometry that its result must repeat."""
        self._choices: dict[int, RegionChoices] = {}
        """By the identity of a vote or a task, whose many regions would else each search all its results."""

    def read(self, votes: TaskVotes) -> None:
        if self.control.per_region:
            return
        if not self.control.per_item:
            self._read_question(votes.task.id, votes, None)
            return
        for item in self._items(votes):
            question = (votes.task.id, f"{ITEM_PREFIX}{item}")
            self._frames[question] = Result(id=f"{self._id_prefix}-{item}", item_index=item)
            self._read_question(question, votes, item)

    def read_region(self, region: MergedRegion) -> None:
        """Add the rows for one region of the consensus: what those who drew it said about it."""
        if region.frame.to_name != self.control.to_name or not applies_to(self.control, region.labels):
            return
        question = (region.task.id, str(region.frame.id))
        if question in self._frames:  # already read, as another control's region
            return
        self._frames[question] = region.frame
        for source in region.sources:
            if applies_to(self.control, source.labels):
                results = [result] if (result := source.results.get(self.control.name)) else []
                answer = self._answer(results, source.vote, question, region.task.data, source.id)
                if answer is not None and source.is_gold:
                    self._add_gold(question, source.vote, answer, accepted=source.is_accepted)
                elif answer is not None:
                    self._add(question, source.vote, answer, results)

    def _read_question(self, question: Question, votes: TaskVotes, item: int | None) -> None:
        name, data = self.control.name, votes.task.data
        for vote in votes.latest:
            results = _on_item(vote, name, item)
            if (answer := self._answer(results, vote, question, data)) is not None:
                self._add(question, vote, answer, results)
        for vote in votes.earlier:
            results = _on_item(vote, name, item)
            if results and (answer := self._answer(results, vote, question, data)) is not None:
                self._earlier.append((question, vote, answer))
        gold = votes.gold
        if gold and (answer := self._answer(_on_item(gold, name, item), gold, question, data)) is not None:
            self._add_gold(question, gold, answer, accepted=votes.gold_is_accepted)

    def _items(self, votes: TaskVotes) -> list[int]:
        listed = self.control.target.value_in(votes.task.data, "valuelist")
        everyone = [*votes.latest, votes.gold] if votes.gold else votes.latest
        answered = {
            each.item_index or 0 for vote in everyone for each in vote.results.get(self.control.name, ())
        }
        return sorted(answered.union(range(len(listed) if isinstance(listed, list) else 0)))

    def _answer(
        self,
        results: Sequence[Result],
        vote: Vote,
        question: Question,
        data: Json,
        region: str | int | None = None,
    ) -> Answer | None:
        try:
            if results and (answer := self.codec.decode(results[-1], data)) is not None:
                if self._blanks_matter:
                    self._usage.add_answer(vote)
                return answer
        except ValueError as error:
            self.context.left_out.add(f'an answer to "{self.control.name}": {error}', task_of(question))
            return None
        if self.control.conditions and not self._is_asked(vote, region):
            return None
        self._blanks += 1
        if self._blanks_matter:
            self._usage.add_blank(vote, question)
        return self.codec.nothing

    def _is_asked(self, within: Vote | TaskOutcome, region: str | int | None) -> bool:
        results = within.all_results() if isinstance(within, Vote) else within.result
        if region is None:
            return is_asked(self.control, results)
        if id(within) not in self._choices:
            self._choices[id(within)] = RegionChoices(results)
        return is_asked(self.control, self._choices[id(within)].of(region))

    def _prepare(self) -> str | None:
        nothing = self.codec.nothing
        if all(answer == nothing for answer in self.answers) and all(
            answer == nothing for answer in self.gold.values()
        ):
            return "nobody has answered it"
        self._blanks -= self._drop_blanks_before_use()
        asked = self._blanks + len(self.answers) + len(self.gold)
        if self.codec.may_be_notes and self._blanks > _NOTES_WHEN_EMPTY_OVER * asked:
            return "it is mostly left empty, so it is taken for a notes field"
        if better := self.codec.specialised(self.answers):
            self._switch_to(better)
        if self.codec.counts_every_annotation:
            for question, vote, answer in self._earlier:
                self._add(question, vote, answer, [])
        else:
            for question, _, _ in self._earlier:
                self._leave_out_replaced(task_of(question))
        return None

    def _switch_to(self, codec: ValueCodec[Any]) -> None:
        """Decode every answer again, with the codec that suits them."""
        convert = self._converter(codec)
        converted = list(map(convert, self.questions, self.answers))
        self._keep_rows([answer is not None for answer in converted])
        self.answers = [answer for answer in converted if answer is not None]
        self.gold = {each: new for each, old in self.gold.items() if (new := convert(each, old)) is not None}
        self._earlier = [
            (each, vote, new) for each, vote, old in self._earlier if (new := convert(each, old)) is not None
        ]
        self.codec = codec

    def _converter(self, codec: ValueCodec[Any]) -> Callable[[Question, Answer], Any]:
        def convert(question: Question, answer: Answer) -> Any:
            task = self.context.tasks[task_of(question)]
            try:
                return codec.decode(Result(value=self.codec.encode(answer, task.data) or {}), task.data)
            except ValueError as error:
                self.context.left_out.add(f'an answer to "{self.control.name}": {error}', task.id)
                return None

        return convert

    def _write(self, settled: Settled[Answer], task: TaskOutcome) -> bool:
        control, frame = self.control, self._frames.get(settled.question)
        region = frame.id if frame and control.per_region else None
        if control.conditions and not self._is_asked(task, region):
            return False
        if (value := self.codec.encode(settled.answer, task.data)) is None:
            return True
        result = Result(
            id=self._id_prefix,
            from_name=control.name,
            to_name=self.codec.to_name,
            type=control.tag,
            value=value,
            score=round(settled.confidence, 4),
            meta={"text": [reasons.for_answer(settled.status, settled.agreeing, settled.annotators)]},
        )
        task.result.append(_within(frame, result) if frame else result)
        return True


def _within(frame: Result, result: Result) -> Result:
    # The editor keeps one `meta` per region, so a region's attributes repeat its reason.
    return structs.replace(
        frame,
        from_name=result.from_name,
        to_name=result.to_name,
        type=result.type,
        value={**frame.value, **result.value},
        score=result.score,
        meta=frame.meta or result.meta,
    )


def _on_item(vote: Vote, control: str, item: int | None) -> Sequence[Result]:
    results = vote.results.get(control, ())
    return results if item is None else [each for each in results if (each.item_index or 0) == item]
