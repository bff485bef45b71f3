"""From the paths that a user names to one project."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec import structs

from ls_consensus.errors import ConsensusError
from ls_consensus.files import exports, flat
from ls_consensus.files.content import read_content
from ls_consensus.files.inference import describe_inferred, infer_config
from ls_consensus.files.source import Source
from ls_consensus.files.survey import Survey, compare_sources
from ls_consensus.files.tables.answers import Table, table_sources
from ls_consensus.files.tables.grids import Grid, grid_of_records, read_grids
from ls_consensus.files.tables.items import Items
from ls_consensus.files.tables.layout import Columns, LayoutError, find_layout
from ls_consensus.files.writing.formats import FIGURES
from ls_consensus.formats.config import LabelingConfig, parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Task
from ls_consensus.merging import merge
from ls_consensus.options import Options
from ls_consensus.printing import first_few

_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx")
_NAMES_IN_TITLE = 5


def find_files(paths: Sequence[Path], besides: Path | None = None) -> list[Path]:
    """These files, and the exports and tables in these folders, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = (
            [each for each in sorted(path.rglob("*")) if _is_input(each, path)] if path.is_dir() else [path]
        )
        if not found:
            raise ConsensusError(f"The folder {path} holds no {', '.join(_SUFFIXES)} file. Check the path.")
        files |= {each.resolve(): each for each in found}
    if besides and len(files) > 1:
        files.pop(besides.resolve(), None)
    return list(files.values())


def read_project(
    files: Sequence[Path],
    options: Options,
    config_path: Path | None = None,
    items_path: Path | None = None,
    columns: Columns | None = None,
) -> Project:
    config = _read_config(config_path) if config_path else None
    reader = _Reader(config, columns or Columns())
    for path, name in zip(files, _short_names(files), strict=True):
        reader.read(path, name)
    sources = reader.finish()
    if items_path:
        items = Items(items_path, reader.columns.task, options.features)
        sources = list(map(items.add_to, sources))

    notes = [*dict.fromkeys(note for source in sources for note in source.notes), *reader.notes]
    names = [path.name for path in files] if len(files) == len(sources) else [each.name for each in sources]
    title = first_few(names, _NAMES_IN_TITLE)
    if not config or len(sources) > 1:
        surveys = {source.name: Survey.of(source.tasks()) for source in sources}
        notes += compare_sources(surveys, has_config=bool(config))
        if not config:
            config = infer_config(Survey.joined(list(surveys.values())))
            notes += describe_inferred(config)
        if not config.controls:
            cause = next((f" ({each.unreadable})" for each in surveys.values() if each.unreadable), "")
            raise ConsensusError(f"There is no answer in {title}{cause}. Check that it holds annotations.")
    projects = {source.name: Project(title, config, source.tasks(), notes=notes) for source in sources}
    if len(sources) == 1:
        return projects[sources[0].name]
    key = options.match_by or tuple(sorted(frozenset.intersection(*(source.key for source in sources))))
    return merge(projects, structs.replace(options, match_by=key), title=title).project


@dataclass
class _Reader:
    """Tells each file's format by its content: Label Studio names its TSV export `.csv`."""

    config: LabelingConfig | None
    columns: Columns
    notes: list[str] = field(default_factory=list)
    _sources: list[Source] = field(default_factory=list)
    _tables: list[Table] = field(default_factory=list)
    _stored: dict[tuple[Path, str], list[Task]] = field(default_factory=dict)
    """By folder and project, the files that hold one task or one annotation."""

    def read(self, path: Path, name: str) -> None:
        content = read_content(path)
        if not content:
            raise ConsensusError(f"{path} is empty. Export or copy it again.")
        if exports.is_json(path, content):
            self._read_json(path, name, content)
            return
        grids, unclear = read_grids(path, content), []
        for grid in grids:
            try:
                self._read_grid(grid, f"{name}:{grid.sheet}" if grid.sheet else name)
            except LayoutError as error:
                unclear.append(error)
                self.notes.append(f"{grid.place} was left out: it is not a table of answers.")
        if len(unclear) == len(grids):
            raise unclear[0]

    def finish(self) -> list[Source]:
        sources = [*self._sources, *table_sources(self._tables, self.config, self.columns.answer_type)]
        for (folder, project), parts in self._stored.items():
            name = folder.resolve().name
            if any(source.name == name for source in sources):
                name = f"{folder}:{project}"
            sources.append(Source(name, partial(list, exports.join_stored(parts))))
        return sources

    def _read_json(self, path: Path, name: str, content: bytes) -> None:
        entries = exports.read_entries(path, content)
        first = exports.decode_entry(path, entries[0], 1) if entries else {"data": {}}
        if list(first) == ["id", "data", "annotations", "meta"] and isinstance(first["meta"], dict):
            _refuse_own_output(str(path), first["meta"])
        is_stored = exports.is_stored_annotation(first)
        is_lone_task = len(entries) == 1 and exports.is_task(first) and content.rstrip().endswith(b"}")
        if is_stored or is_lone_task:
            stored = self._stored.setdefault((path.parent, str(first.get("project"))), [])
            for position, entry in enumerate(entries, 1):
                fields = exports.decode_entry(path, entry, position)
                stored.append(exports.decode_stored(fields, len(stored) + 1))
        elif exports.is_task(first) and not flat.is_flat(first):
            self._sources.append(Source(name, partial(exports.decode_tasks, path, entries, first)))
        else:
            records = [
                exports.decode_entry(path, entry, position) for position, entry in enumerate(entries, 1)
            ]
            if flat.is_flat(first):
                self._add_flat(flat.FlatExport(str(path), records, is_json=True), name)
            else:
                self._read_grid(grid_of_records(path, records), name)

    def _read_grid(self, grid: Grid, name: str) -> None:
        if not (self.columns.wide or self.columns.labels):
            _refuse_own_output(grid.place, grid.header)
        if flat.is_flat(grid.header) and not (self.columns.task or self.columns.annotator):
            self._add_flat(flat.FlatExport(grid.place, flat.records_of(grid), is_json=False), name)
        else:
            controls = [control.name for control in self.config.controls] if self.config else []
            self._tables.append(Table.read(name, grid, find_layout(grid, self.columns, controls)))

    def _add_flat(self, export: flat.FlatExport, name: str) -> None:
        self._sources.append(export.source(name, self.config, self.columns.labels))


def _refuse_own_output(place: str, fields: Collection[str]) -> None:
    """Left in a folder of inputs, an earlier consensus would vote in the next."""
    if all(name in fields for name in FIGURES):
        raise ConsensusError(
            f"{place} holds a consensus that ls-consensus wrote, not answers. Keep it out of the inputs."
        )


def _read_config(path: Path) -> LabelingConfig:
    try:
        config = parse_config(path.read_bytes())
    except ConsensusError as error:
        raise ConsensusError(f"{path}: {error}") from None
    if not config.controls:
        raise ConsensusError(f"{path} has no control with a `name` and a `toName`. Give the labeling config.")
    return config


def _is_input(path: Path, folder: Path) -> bool:
    # Excel keeps a ~$ file beside an open workbook. Storage sync may write names that are only an id.
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts[len(folder.parts) :])
    name = path.name.lower().removesuffix(".gz")
    return path.is_file() and not is_hidden and (name.endswith(_SUFFIXES) or name.isdecimal())


def _short_names(files: Sequence[Path]) -> list[str]:
    """`a1` for a1.json, and more of the path only where that is needed to tell files apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in files]
    in_folders = [f"{path.parent.name}/{stem}" for path, stem in zip(files, stems, strict=True)]
    counts = Counter([*stems, *in_folders])
    return [
        next((name for name in names if counts[name] == 1), str(path))
        for path, *names in zip(files, stems, in_folders, strict=True)
    ]
