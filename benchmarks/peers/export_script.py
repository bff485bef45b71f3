"""What a user would write without us: `python export_script.py export.json consensus.json`."""

import json
import sys
from pathlib import Path

import pandas as pd
from crowdkit.aggregation import DawidSkene

with Path(sys.argv[1]).open() as source:
    tasks = json.load(source)
answers = pd.DataFrame(
    [
        (task["id"], annotation["completed_by"], annotation["result"][0]["value"]["choices"][0])
        for task in tasks
        for annotation in task["annotations"]
        if not annotation["was_cancelled"]
    ],
    columns=["task", "worker", "label"],
)
model = DawidSkene().fit(answers)
labels, scores = model.labels_.to_dict(), model.probas_.max(axis=1).to_dict()


def prediction(task_id: int) -> dict[str, object]:
    result = {
        "from_name": "label",
        "to_name": "item",
        "type": "choices",
        "value": {"choices": [labels[task_id]]},
    }
    return {"model_version": "consensus", "score": scores[task_id], "result": [result]}


output = [{"id": task["id"], "data": task["data"], "predictions": [prediction(task["id"])]} for task in tasks]
Path(sys.argv[2]).write_text(json.dumps(output))
