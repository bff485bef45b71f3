"""Short ways to spell configs, tasks and results."""

from itertools import count

SENTIMENT = """<View>
  <Text name="text" value="$text"/>
  <Choices name="label" toName="text"><Choice value="good"/><Choice value="bad"/></Choices>
</View>"""

_ids = count(1)


def result(control, kind, value, to="text", **fields):
    return {
        "id": f"r{next(_ids)}",
        "from_name": control,
        "to_name": to,
        "type": kind,
        "value": value,
        **fields,
    }


def choice(*labels, control="label", to="text", **fields):
    return result(control, "choices", {"choices": list(labels)}, to, **fields)


def span(start, end, label, control="label", **fields):
    return result(control, "labels", {"start": start, "end": end, "labels": [label]}, **fields)


def annotation(annotator, *results, **fields):
    return {"id": next(_ids), "completed_by": annotator, "result": list(results), **fields}


def task(task_id, *annotations, data=None, **fields):
    return {
        "id": task_id,
        "data": data or {"text": f"Text {task_id}"},
        "annotations": list(annotations),
        **fields,
    }


def voted(task_id, *labels):
    """A SENTIMENT task on which annotators 1, 2, ... gave these labels."""
    return task(task_id, *(annotation(who, choice(label)) for who, label in enumerate(labels, 1)))


def crowd_with_a_novice(n_tasks=60):
    """SENTIMENT tasks with three careful annotators, and a fourth who always says "good"."""
    truths = {task_id: "good" if task_id % 2 else "bad" for task_id in range(1, n_tasks + 1)}
    return [voted(task_id, truth, truth, truth, "good") for task_id, truth in truths.items()]
