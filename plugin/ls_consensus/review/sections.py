"""Divides a task into sections that a reviewer can settle one by one, each with its candidate answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from msgspec import structs

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.codecs import codec_for
from ls_consensus.formats.codecs.regions import RegionCodec
from ls_consensus.formats.codecs.structures import Structures
from ls_consensus.formats.config import Control, LabelingConfig
from ls_consensus.formats.tasks import AnnotatorId, Result
from ls_consensus.pipeline.outcome import ITEM_PREFIX
from ls_consensus.pipeline.votes import KeptVotes, Vote
from ls_consensus.review.candidates import Candidate, Voter
from ls_consensus.review.records import QuestionRecord, TaskRecord


@dataclass(frozen=True)
class Section:
    """One control's question on a task or an item; or all that is drawn on one object."""

    controls: Sequence[Control]
    item: int | None
    draws_regions: bool
    questions: Sequence[QuestionRecord]
    candidates: Sequence[Candidate]
    """The consensus first, then the rest by their share of the vote."""
    attributes: Sequence[QuestionRecord] = ()
    """The questions on each region of the consensus."""

    @property
    def title(self) -> str:
        names = ", ".join(control.name for control in self.controls)
        return names if self.item is None else f"{names}, item {self.item + 1}"

    @property
    def consensus(self) -> Candidate:
        return self.candidates[0]

    @cached_property
    def unchosen(self) -> list[Candidate]:
        """For a single choice, the labels that nobody gave, since everybody can be wrong."""
        control = self.controls[0]
        if control.tag != "choices" or control.is_multiple or control.is_set("allownested"):
            return []
        given = set().union(*(result.picked() for each in self.candidates for result in each.results))
        blank = Result(
            from_name=control.name, to_name=control.to_name, type=control.tag, item_index=self.item
        )
        return [
            Candidate(
                [structs.replace(blank, value={"choices": [option.stored_value]})],
                option.attributes.get("value", ""),
            )
            for option in control.descendants()
            if option.tag == "choice" and option.stored_value not in given
        ]

    def with_key(self, key: str) -> Candidate | None:
        return next((each for each in (*self.candidates, *self.unchosen) if each.key == key), None)


def sections_of(task: TaskRecord, votes: KeptVotes, config: LabelingConfig) -> list[Section]:
    """In the config's order. Together, the sections' consensus is the task's."""
    by_annotator = {vote.annotator: vote for vote in votes.latest}
    drawing = [control for control in config.controls if isinstance(codec_for(control), RegionCodec)]
    drawn_on = {control.to_name for control in drawing}
    sections: list[Section] = []
    for control in config.controls:
        if control in drawing:
            together = [each for each in drawing if each.to_name == control.to_name]
            if control is together[0]:
                sections.append(_region_section(task, by_annotator, together, _attached(config, together)))
        elif not control.per_region and not (control.tag == "labels" and control.to_name in drawn_on):
            sections += _value_sections(task, votes, control)
    return [section for section in sections if section.questions or section.consensus.results]


def answers_of(annotator: str, sections: Sequence[Section]) -> list[Candidate]:
    """The candidates that the annotator with this id gave. Where they gave none, the consensus."""
    by_voter = [
        {str(voter.annotator): each for each in reversed(section.candidates) for voter in each.voters}
        for section in sections
    ]
    if not any(annotator in given for given in by_voter):
        known = ", ".join(sorted(set().union(*by_voter))) or "nobody"
        raise ConsensusError(f"Annotator {annotator} has no vote on this task. Pick from: {known}.")
    return [
        given.get(annotator, section.consensus) for given, section in zip(by_voter, sections, strict=True)
    ]


def _attached(config: LabelingConfig, drawing: Sequence[Control]) -> set[str]:
    """The names of these controls, and of those that label or describe their regions."""
    return {
        control.name
        for control in config.controls
        if control in drawing
        or (control.to_name == drawing[0].to_name and (control.per_region or control.tag == "labels"))
    }


def _region_section(
    task: TaskRecord, votes: Mapping[AnnotatorId, Vote], drawing: Sequence[Control], names: set[str]
) -> Section:
    def own(results: Iterable[Result]) -> list[Result]:
        results = list(results)
        # The drawing control's result comes first in each region, since it is sure to hold the geometry.
        regions = sorted((each for each in results if each.from_name in names), key=is_attachment)
        ids = {each.id for each in regions}
        return regions + [each for each in results if not each.from_name and each.from_id in ids]

    def is_attachment(result: Result) -> bool:
        return all(result.from_name != control.name for control in drawing)

    asked = [question for question in task.questions if question.control in names]
    questions = [question for question in asked if not question.part]
    answers = defaultdict(list)
    for question in questions:
        for answer in question.answers:
            answers[answer.annotator].append(answer)

    consensus = Candidate(own(task.row.result), _joined(each.text for each in questions), is_consensus=True)
    candidates = {consensus.key: consensus}
    for annotator, given in answers.items():
        results = own(votes[annotator].all_results())
        candidate = Candidate(results, _joined(each.text for each in given))
        candidate.similarity = min(each.similarity for each in given)
        weight = sum(each.weight for each in given) / len(questions)
        candidates.setdefault(candidate.key, candidate).voters.append(Voter(annotator, weight))
    attributes = [question for question in asked if question.part]
    return Section(drawing, None, True, questions, _ordered(candidates.values()), attributes)


def _value_sections(task: TaskRecord, votes: KeptVotes, control: Control) -> Iterator[Section]:
    questions = {
        int(each.part.removeprefix(ITEM_PREFIX)) if each.part else None: each
        for each in task.questions
        if each.control == control.name
    }
    published = {
        (each.item_index or 0) if control.per_item else None: [each]
        for each in task.row.result
        if each.from_name == control.name
    }
    for item in sorted(questions.keys() | published.keys(), key=lambda item: item or 0):
        question = questions.get(item)
        text = question.text if question else task.row.consensus.get(control.name, "")
        consensus = Candidate(published.get(item, []), text, is_consensus=True)
        rivals = _rivals(question, consensus, votes, control, item) if question else []
        yield Section([control], item, False, [question] if question else [], _ordered([consensus, *rivals]))


def _rivals(
    question: QuestionRecord, consensus: Candidate, votes: KeptVotes, control: Control, item: int | None
) -> list[Candidate]:
    """Sort the answers into candidates. Those who gave the consensus are added to its voters."""

    def own(vote: Vote) -> list[Result]:
        results = vote.results.get(control.name, [])
        return [each for each in results if item in (None, each.item_index or 0)][-1:]

    latest = {vote.annotator: own(vote) for vote in votes.latest}
    # A person may submit several 3D structures and all count, so those are told apart by their words.
    structures: dict[str, list[Result]] = {}
    if votes.earlier and consensus.is_structure:
        structures = _by_words(Structures(control), map(own, (*votes.latest, *votes.earlier)))
    rivals: dict[tuple[str, float], Candidate] = {}
    for annotator, text, weight, similarity in question.answers:
        candidate = Candidate(structures.get(text, latest[annotator]), text, similarity=similarity)
        is_consensus = similarity == 1 and text == consensus.text
        joined = consensus if is_consensus else rivals.setdefault((text, similarity), candidate)
        joined.voters.append(Voter(annotator, weight))
    return list(rivals.values())


def _by_words(codec: Structures, answers: Iterable[list[Result]]) -> dict[str, list[Result]]:
    found = {}
    for result in chain.from_iterable(answers):
        # The run has already reported any that cannot be read.
        with suppress(ValueError):
            if structure := codec.decode(result, {}):
                found[codec.describe(structure)] = [result]
    return found


def _ordered(candidates: Iterable[Candidate]) -> list[Candidate]:
    ordered = sorted(candidates, key=lambda each: (not each.is_consensus, -each.weight))
    for candidate in ordered:
        candidate.voters.sort(key=lambda voter: -voter.weight)
    return ordered


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))
