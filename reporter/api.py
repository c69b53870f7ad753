"""The Python interface."""

import html
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter import results
from reporter.config.inputs import IN_MEMORY
from reporter.config.locations import Location
from reporter.config.project import Project, make_project, read_project
from reporter.config.yaml_text import Document
from reporter.errors import InputError
from reporter.jobs import job
from reporter.jobs.backend import ignore_invalid_backend
from reporter.jobs.failure import failure_shown
from reporter.jobs.index import refresh_indexes
from reporter.jobs.ownership import Inputs
from reporter.report import compose, section
from reporter.report.outputs.formats import DEFAULT_FORMATS, FILES, Rendered, parse_formats, render
from reporter.report.outputs.pdf import FontWarning
from reporter.results.stored import read_results
from reporter.tasks.custom import Loss
from reporter.tasks.registry import metric, vocabulary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Loss", "Results", "build", "evaluate", "load", "metric", "section"]
PathLike = str | os.PathLike[str]
TABLES = ("metrics", "comparisons", "gates", "findings", "inputs", "examples", "ranks", "lift", "thresholds")
SEVERAL_TABLES = "For several runs or test sets, concatenate their tables with a column `seed` or `test_set`."


@dataclass(frozen=True, kw_only=True, repr=False)
class Results(results.Results):
    """Everything in results.json, as attributes of the same names."""

    templates: Path | None = None
    sources: Sequence[Path] = ()  # the files that `save` must not overwrite

    def _made_from(self, project: Project) -> "Results":
        return replace(self, templates=project.paths.get("templates"), sources=project.local_files)

    def to_frame(self, table: str = "metrics") -> Any:
        """One of the lists in results.json, such as `metrics`, `gates` or `lift`, as a pandas DataFrame."""
        import pandas as pd

        if table not in TABLES:
            raise InputError(f"There is no table {table!r}. Choose from {', '.join(TABLES)}.")
        return pd.DataFrame(getattr(self, table))

    def table(self) -> Any:
        """The overall values as a DataFrame, with a row per model, best first, and a column per metric."""
        import pandas as pd

        columns = [
            name for name in dict.fromkeys([*self.table_metrics, *self.catalogue]) if self.metric(self.baseline, name)
        ]
        values = [[self.value(model, name) for name in columns] for model in self.ranking]
        return pd.DataFrame(values, pd.Index(self.ranking, name="model"), columns, dtype=float)

    def save(self, folder: PathLike, formats: str | Sequence[str] = DEFAULT_FORMATS) -> list[Path]:
        """Write the report, and return its files."""
        rendered = self._render(parse_formats(formats))
        for message in rendered.warnings:
            warnings.warn(message, FontWarning, stacklevel=2)
        job.write_files(Path(folder), rendered.files, Inputs(self.sources))
        return [Path(folder, name) for name in rendered.files]

    def figure(self, name: str) -> "Figure":
        """A chart as a matplotlib Figure. `name` is one of `figure_names()`, such as "roc"."""
        from reporter.report.outputs.figures import figure

        return figure(compose(self, job.presentation_of(self)), name)

    def figure_names(self) -> list[str]:
        """Those of the report's charts, which are also the names of their files in the `figures` format."""
        from reporter.report.outputs.figures import figure_names

        return figure_names(compose(self, job.presentation_of(self)))

    def _render(self, formats: Sequence[str]) -> Rendered:
        return render(self, job.presentation_of(self), formats, self.templates)

    def _repr_html_(self) -> str:
        page = self._render(["html"]).files[FILES["html"]].decode().replace("<nav ", "<nav hidden ")
        page = html.escape(page.replace("<head>", '<head><base href="about:srcdoc">', 1))  # links stay in the frame
        return (
            f'<iframe srcdoc="{page}" sandbox="allow-scripts" title="Report" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )

    def __repr__(self) -> str:
        return (
            f"<Results: {self.task}, {len(self.models)} models, {self.rows:,} rows, led by {self.ranking[0]!r} on "
            f"{self.primary_metric}>"
        )


def load(path: PathLike) -> Results:
    """Open a results.json."""
    ignore_invalid_backend()
    data = Location(os.fspath(path), os.fspath(path)).read()
    return Results(**read_results(data, os.fspath(path)).values_by_field())


def build(
    path: PathLike,
    out: PathLike | None = None,
    formats: str | Sequence[str] | None = None,
    *,
    settings: Sequence[str] = (),
    losses: Sequence[Loss] = (),
    force: bool = False,
) -> Results:
    """Build a config's report, as `reporter build` does. `settings` are overrides such as "confidence=0.9".

    A failed gate raises nothing: see `Results.passed`. Bad input raises `InputError`.
    """
    config, folder = Path(path), None if out is None else Path(out)
    with failure_shown(config, folder, settings):
        project = read_project(config, vocabulary(loss.name for loss in losses), settings)
        request = job.Job.of(project, config, folder, formats, [loss.metric() for loss in losses])
        built = request.run(force or "json" not in request.formats)
    refresh_indexes([built])
    for message in built.summary.warnings:
        warnings.warn(message, FontWarning, stacklevel=2)
    own = Results(**built.results.values_by_field()) if built.results else load(built.folder / FILES["json"])
    return own._made_from(project)


def evaluate(models: Any, *, losses: Sequence[Loss] = (), **config: Any) -> Results:
    """Evaluate models and write nothing. The keywords are the config's keys.

    `models` is a table, a path, a list of them, or a mapping from names to them. A table is a pandas DataFrame or
    anything with the Arrow interface. Beside `truth`, a plain array of predictions will do, and `truth` can be one too.
    For a model's own settings, give a mapping such as `{"data": frame, "threshold": 0.4}`.
    """
    _refuse_writing_keys(config)
    frames: dict[str, Any] = {}
    if isinstance(models, Mapping):
        entries = [_entry(item, str(name), "predicted", frames) | {"name": name} for name, item in models.items()]
    elif isinstance(models, list | tuple) and len(models) != 1:
        entries = [_entry(item, f"model {at + 1}", "predicted", frames) for at, item in enumerate(models)]
    else:
        entries = [_entry(models[0] if isinstance(models, list | tuple) else models, "model", "predicted", frames)]
    for key in ("truth", "past"):
        if config.get(key) is not None:
            config[key] = _entry(config[key], key, "actual", frames)
    document = Document("evaluate()", _as_typed({"models": entries, **config}))
    project = make_project(document, Path.cwd(), vocabulary(loss.name for loss in losses), frames=frames)
    return Results(**job.evaluate(project, [loss.metric() for loss in losses]).values_by_field())._made_from(project)


def _refuse_writing_keys(config: Mapping[str, Any]) -> None:
    output = config.get("output") or {}
    for key, given in (("history", config.get("history")), ("dir", "dir" in output), ("formats", "formats" in output)):
        if given:
            raise InputError(f"`{key}` is for `reporter.build`. `evaluate` writes nothing; call `save` on its results.")


def _entry(item: Any, name: str, role: str, frames: dict[str, Any]) -> dict[str, Any]:
    """An argument as a config's entry for a file. A table goes into `frames`, under a path that stands for it."""
    settings = dict(item) if isinstance(item, Mapping) else {"data": item}
    data = settings.pop("data", None)
    if data is None and "path" not in settings:
        raise InputError(
            f"evaluate(): the mapping for {name} has no 'data' or 'path'. If it holds columns, make it a DataFrame. "
            + SEVERAL_TABLES
        )
    if data is None:
        return settings
    if isinstance(data, str | os.PathLike):
        return settings | {"path": data}
    path = f"{settings.get('name', name)}{IN_MEMORY}"
    frames[path] = _as_table(data, role)
    return settings | {"path": path}


def _as_table(data: Any, role: str) -> Any:
    if hasattr(type(data), "collect"):
        raise InputError("evaluate(): this frame is lazy. Give the result of its collect().")
    if hasattr(data, "columns"):
        return data
    if isinstance(data, list | tuple) and data and hasattr(data[0], "columns"):
        raise InputError(f"evaluate(): a model is one table, not a list of them. {SEVERAL_TABLES}")
    if hasattr(data, "index") and hasattr(data, "to_frame"):
        return data.to_frame(role)
    import pyarrow as pa

    from reporter.data.values.arrow import column_of

    if hasattr(data, "__arrow_c_stream__"):
        stream = pa.chunked_array(data)
        return pa.Table.from_struct_array(stream) if pa.types.is_struct(stream.type) else pa.table({role: stream})
    if getattr(data, "ndim", 1) != 1 or not hasattr(data, "__len__"):
        raise InputError(
            "evaluate(): give a table, a path or one value per row. Probabilities bind to classes by name, so put "
            "them in a DataFrame: pd.DataFrame(probabilities, columns=model.classes_)."
        )
    return pa.table({role: column_of(data)})


def _as_typed(value: Any) -> Any:
    """Python values as a config file would give them: containers of text."""
    if isinstance(value, Mapping):
        return {_as_typed(key): _as_typed(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_as_typed(item) for item in value]
    return "" if value is None else str(value)
