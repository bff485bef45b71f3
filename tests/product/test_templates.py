"""Every labeling config that Label Studio ships is parsed, and the manual names each control left out."""

import re
from pathlib import Path

from ls_consensus.demo.label_studio import install
from tests.support.build import task

MANUAL = Path(__file__).parents[2] / "docs/controls.md"


def bundled_configs(studio):
    (package,) = install().glob("lib/*/site-packages/label_studio")
    examples = [path.read_text("utf-8") for path in package.glob("core/examples/*/config.xml")]
    return [template["config"] for template in studio.get("/api/templates/")["templates"]] + examples


def test_the_manual_lists_exactly_the_controls_that_are_not_covered(aggregate, studio):
    # One example only displays a table.
    configs = [config for config in bundled_configs(studio) if "toname" in config.lower()]
    summaries = "".join(aggregate(config, [task(1)]).summary for config in configs)
    not_covered = set(re.findall(r"<(\w+)> on <(\w*)> is not supported", summaries))
    listed = re.findall(
        r"^\| `(\w+)` on `(\w+)`", MANUAL.read_text().partition("## Not covered")[2], re.MULTILINE
    )
    assert len(configs) > 60
    assert not_covered == {(tag.lower(), target.lower()) for tag, target in listed}
