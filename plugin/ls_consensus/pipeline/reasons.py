"""The line in a region's `meta.text` that says why it is the consensus. It never names a person."""

from functools import cache

from crowd_consensus import TaskStatus


@cache
def for_answer(status: TaskStatus, agreeing: int, annotators: int) -> str:
    if status is TaskStatus.ADJUDICATED:
        return "Adjudicated: this answer is gold."
    if annotators == 1:
        evidence = "one annotator answered"
    elif agreeing >= annotators:
        evidence = f"all {annotators} annotators agree"
    elif agreeing:
        evidence = f"{agreeing} of {annotators} annotators gave this answer"
    else:
        evidence = f"merged from the answers of {annotators} annotators"
    is_doubted = status is TaskStatus.DISPUTED and agreeing >= annotators
    return f"{status.capitalize()}: {evidence}{', but the model doubts it' if is_doubted else ''}."


@cache
def for_region(status: TaskStatus, drawing: int, agreeing: int, annotators: int) -> str:
    if status is TaskStatus.ADJUDICATED or agreeing >= annotators:
        return for_answer(status, agreeing, annotators)
    if not drawing:
        return f"{status.capitalize()} task: pieced together from the regions of {annotators} annotators."
    return f"{status.capitalize()} task: {drawing} of {annotators} annotators marked this region."
