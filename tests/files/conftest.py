import csv
import json
from pathlib import Path

import pytest

from tests.conftest import Aggregated


@pytest.fixture
def run(cli):
    """Runs `aggregate` on files, given by name as text, bytes or JSON, and on any further arguments."""

    def aggregate(files, *arguments, status=0):
        for name, content in files.items():
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        inputs = dict.fromkeys(Path(name).parts[0] for name in files if name not in arguments)
        outputs = ("--out", "out.json", "--annotators", "people.csv")
        summary = cli("aggregate", *inputs, *outputs, *arguments, status=status)
        if status:
            return summary
        people = csv.DictReader(Path("people.csv").read_text("utf-8").splitlines())
        return Found(summary, json.loads(Path("out.json").read_bytes()), list(people))

    return aggregate


class Found(Aggregated):
    def labels(self, field=None, control="label"):
        """Each answered task's consensus, by its id or by a field of its data."""
        return {
            task["data"][field] if field else task["id"]: "|".join(value["choices"])
            for task in self.tasks
            if task["predictions"]
            for value in self.values(task["id"], control)
        }

    def answers(self):
        return {row["annotator"]: int(row["answers"]) for row in self.annotators}
