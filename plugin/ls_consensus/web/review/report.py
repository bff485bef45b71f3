"""The project and annotator pages as one HTML file that opens offline."""

from base64 import b64encode
from contextlib import closing
from hashlib import sha256
from typing import Any

from ls_consensus.options import Options
from ls_consensus.pipeline import Outcome
from ls_consensus.review.records import Listing
from ls_consensus.review.writing import snapshot_in_memory
from ls_consensus.web.review.templating import STATIC, templates

# Everybody is in the table. The evidence on thousands would make a file that is too large to send.
_DETAILED_PER_CONTROL = 100


def render_report(outcome: Outcome, options: Options) -> str:
    """The run must have kept its votes."""
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("base.css", "charts.css"))
    with closing(snapshot_in_memory(outcome, options)) as snapshot:
        tables = {
            control: snapshot.annotators(snapshot.listing(Listing.ANNOTATORS.of(control)))
            for control in snapshot.overview.controls
        }
        detailed = {each.id: each for table in tables.values() for each in table[:_DETAILED_PER_CONTROL]}
        anchors = {annotator: f"annotator-{position}" for position, annotator in enumerate(detailed)}

        def link(endpoint: str, annotator: Any = None, **_: Any) -> str:
            """Empty for a page that the report lacks."""
            if endpoint == "annotator_page" and annotator in anchors:
                return f"#{anchors[annotator]}"
            return "#annotators" if endpoint == "annotator_list" else ""

        return templates.get_template("report.html").render(
            snapshot=snapshot,
            overview=snapshot.overview,
            tables=tables,
            detailed={anchors[annotator]: record for annotator, record in detailed.items()},
            link=link,
            style=style,
            style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        )
