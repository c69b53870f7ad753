"""The Python interface."""

import html
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reporter import results
from reporter.config.locations import Location
from reporter.config.project import Project, make_project, read_project
from reporter.config.yaml_text import Document
from reporter.errors import InputError
from reporter.jobs import job
from reporter.jobs.folder import publish, refuse_overwrite
from reporter.report.outputs.formats import DEFAULT_FORMATS, FILES, parse_formats, render
from reporter.report.outputs.pdf import FontWarning
from reporter.results.stored import read_results
from reporter.tasks.custom import Loss
from reporter.tasks.presentations import PRESENTATIONS

__all__ = ["Loss", "Results", "build", "evaluate", "load"]
PathLike = str | os.PathLike[str]
TABLES = ("metrics", "comparisons", "gates", "findings", "inputs", "examples")


@dataclass(frozen=True, kw_only=True, repr=False)
class Results(results.Results):
    """Everything in results.json, as attributes of the same names."""

    templates: Path | None = None
    sources: Sequence[Path] = ()  # the files that `save` must not overwrite

    def _made_from(self, project: Project) -> "Results":
        return replace(self, templates=project.paths.get("templates"), sources=project.local_files)

    def to_frame(self, table: str = "metrics") -> Any:
        """`metrics`, `comparisons`, `gates`, `findings`, `inputs` or `examples` as a pandas DataFrame."""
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
        rendered = render(self, PRESENTATIONS[self.task], parse_formats(formats), self.templates)
        files = rendered.files
        for message in rendered.warnings:
            warnings.warn(message, FontWarning, stacklevel=2)
        refuse_overwrite(Path(folder), files, self.sources)
        publish(Path(folder), files)
        return [Path(folder, name) for name in files]

    def _repr_html_(self) -> str:
        page = html.escape(
            render(self, PRESENTATIONS[self.task], ["html"], self.templates)
            .files[FILES["html"]]
            .decode()
            .replace("<nav ", "<nav hidden ")
        )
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
    data = Location(os.fspath(path), os.fspath(path)).read().tobytes()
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
    project = read_project(Path(path), settings, [loss.name for loss in losses])
    task = job.Job.of(
        project, Path(path), None if out is None else Path(out), formats, [loss.metric() for loss in losses]
    )
    built = task.run(force or "json" not in task.formats)
    for message in built.summary.warnings:
        warnings.warn(message, FontWarning, stacklevel=2)
    found = Results(**built.results.values_by_field()) if built.results else load(task.folder / FILES["json"])
    return found._made_from(project)


def evaluate(models: Any, *, losses: Sequence[Loss] = (), **config: Any) -> Results:
    """Evaluate models and write nothing. The keywords are the config's keys.

    `models` is a table, a path, a list of them, or a mapping from names to them. A table is a pandas DataFrame or
    anything with the Arrow interface. Beside `truth`, a plain array of predictions will do, and `truth` can be one too.
    For a model's own settings, give a mapping such as `{"data": frame, "threshold": 0.4}`.
    """
    frames: dict[str, Any] = {}

    def entry(item: Any, name: str, role: str) -> dict[str, Any]:
        settings = dict(item) if isinstance(item, Mapping) else {"data": item}
        data = settings.pop("data", None)
        if data is None and "path" not in settings:
            raise InputError(
                f"evaluate(): the mapping for {name} has no 'data' or 'path'. If it holds columns, make it a DataFrame."
            )
        if isinstance(data, str | os.PathLike):
            return settings | {"path": data}
        if data is not None:
            settings["path"] = f"{settings.get('name', name)} (in memory)"
            frames[settings["path"]] = _as_table(data, role)
            settings |= {"name": settings.get("name", name)} if role != "actual" else {}
        return settings

    if isinstance(models, Mapping):
        entries = [entry(item, str(name), "predicted") | {"name": name} for name, item in models.items()]
    else:
        items = models if isinstance(models, list | tuple) else [models]
        entries = [
            entry(item, f"model {at + 1}" if len(items) > 1 else "model", "predicted") for at, item in enumerate(items)
        ]
    if config.get("truth") is not None:
        config["truth"] = entry(config["truth"], "truth", "actual")
    for key in ("history", *(key for key in config.get("output") or {} if key in ("dir", "formats"))):
        if config.get(key) or key != "history":
            raise InputError(f"`{key}` is for `reporter.build`. `evaluate` writes nothing; call `save` on its results.")
    document = Document("evaluate()", _as_typed({"models": entries, **config}))
    project = make_project(document, Path.cwd(), frames=frames, extra_metrics=[loss.name for loss in losses])
    return Results(**job.evaluate(project, [loss.metric() for loss in losses]).values_by_field())._made_from(project)


def _as_table(data: Any, role: str) -> Any:
    if hasattr(type(data), "collect"):
        raise InputError("evaluate(): this frame is lazy. Give the result of its collect().")
    if hasattr(data, "columns"):
        return data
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
