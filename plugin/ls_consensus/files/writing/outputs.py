"""The files that a command writes: checked before the work starts, then written whole or not at all."""

import gzip
import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.files.writing.formats import FORMATS, annotator_table
from ls_consensus.files.writing.rows import Row, Selection, annotator_rows, rows_of
from ls_consensus.pipeline import Outcome
from ls_consensus.printing import counted


@dataclass(frozen=True)
class Outputs:
    consensus: Path
    annotators: Path | None = None
    report: Path | None = None
    as_annotations: bool = False
    selection: Selection = field(default_factory=Selection)

    def check(self, inputs: Iterable[Path] = ()) -> None:
        if _format_name(self.consensus) != "json" and self.as_annotations:
            raise SettingError("--as-annotations writes Label Studio's JSON. Give --out a name in .json.")
        if self.annotators:
            _format_name(self.annotators)
        paths = [path for path in (self.consensus, self.annotators, self.report) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise SettingError("Two outputs have the same name. Give each its own.")
        read = list(inputs)
        for path in paths:
            if not path.resolve().parent.is_dir():
                raise SettingError(f"There is no folder {path.parent} to write {path.name} in. Create it.")
            if path.exists() and any(map(path.samefile, read)):
                raise SettingError(f"{path} is an input, and would be overwritten. Write to another place.")

    def write(self, outcome: Outcome) -> list[str]:
        """Write the consensus and the annotator table. Returns lines for the summary."""
        chosen = FORMATS["annotations" if self.as_annotations else _format_name(self.consensus)]

        def rows() -> Iterable[Row]:
            return filter(self.selection.keeps, rows_of(outcome, with_columns=chosen.has_columns))

        write_whole(self.consensus, chosen.write(rows))
        written = [str(self.consensus)]
        if self.selection != Selection():
            kept = sum(map(self.selection.keeps, rows_of(outcome, with_columns=False)))
            written[0] += f" ({kept:,} of {counted(len(outcome.tasks), 'task')})"
        if self.annotators:
            table = annotator_table(annotator_rows(outcome), _format_name(self.annotators))
            write_whole(self.annotators, table)
            written.append(str(self.annotators))
        return written


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """A reader sees the old file or the new one, whatever happens meanwhile."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            is_packed = path.suffix.lower() == ".gz"
            with gzip.GzipFile("", "wb", 6, file, mtime=0) if is_packed else nullcontext(file) as stream:
                stream.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise ConsensusError(
            f"{path} could not be written ({error.strerror}). Close it in other programs, and check the "
            "folder's permissions and free space."
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def _format_name(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for name, known in FORMATS.items():
        if known.suffix == suffix:
            return name
    suffixes = ", ".join(dict.fromkeys(known.suffix for known in FORMATS.values()))
    raise SettingError(
        f"The name {path.name} does not say which format to write. End it in one of {suffixes}."
    )
