"""A region can have labels from several controls. Each is aggregated alone; then they are joined."""

from collections.abc import Sequence

from ls_consensus.formats.tasks import Result, TaskId
from ls_consensus.pipeline.regions import MergedRegion


def join_twins(earlier: Sequence[MergedRegion], later: Sequence[MergedRegion]) -> None:
    """Give a later region the id of an earlier one that lies in the same place and was drawn with it."""
    drawn_as: dict[tuple[object, ...], Result] = {
        (region.task.id, source.vote.annotator, source.id): region.frame
        for region in earlier
        for source in region.sources
        if source.id is not None
    }
    new_ids: dict[tuple[TaskId, str | int | None], str | int | None] = {}
    for task, frame, _, sources in later:
        for source in sources:
            twin = drawn_as.get((task.id, source.vote.annotator, source.id))
            if twin and (twin.to_name, twin.value) == (frame.to_name, frame.value):
                new_ids[task.id, frame.id] = twin.id
                frame.id = twin.id
                break
    for task in {region.task.id: region.task for region in later}.values():
        for result in task.result:
            result.id = new_ids.get((task.id, result.id), result.id)
