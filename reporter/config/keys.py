"""The config's keys and their types. The JSON Schema and the reference page are made from these."""

import codecs
import re
from collections.abc import Callable, Iterable
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    model_validator,
)

from reporter.core.text import did_you_mean, fold, tidy

MAX_MODELS = 200
MAX_RUNS = 1_000
MAX_TEST_SETS = 2_000
MAX_FILES = 500_000
MAX_CLASSES = 2_000
MAX_GROUPS = 2_000
ABOVE_EVERY_PROBABILITY = 1.001  # the threshold that flags no row, not even one with a probability of 1

Scale = Literal["probability", "logit", "rank", "reversed"]
Goal = Literal["cost", "f1"]
Format = Literal["html", "pdf", "json", "md", "csv", "junit", "tex", "figures"]
Direction = Literal["lower", "higher"]
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def _or_text(expand: Callable[[str], Any], typed: Any) -> BeforeValidator:
    """Accept a single piece of text as the short form of a list or mapping."""
    return BeforeValidator(lambda v: expand(v) if isinstance(v, str) else v, json_schema_input_type=typed)


def _choice(kind: Any) -> BeforeValidator:
    """Accept a keyword in any letter case."""
    words = {word.lower(): word for word in get_args(kind)}
    return BeforeValidator(lambda v: words.get(v.strip().lower(), v) if isinstance(v, str) else v)


def _encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError("this is no encoding. Use a name such as utf-8, utf-16 or cp1252") from None
    return name


def _separator(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
        raise ValueError("use one character, such as ';', or the word tab")
    return text


def _duration(text: Any) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([smhdw])", str(text).strip().lower())
    if not match:
        raise ValueError("write a number and one of s, m, h, d or w, such as 36h")
    return float(match[1]) * SECONDS[match[2]]


def _artifact(path: str) -> str:
    if set(re.findall(r"\{(\w+)\}", path)) - {"test_set"}:
        raise ValueError("the only placeholder here is {test_set}. The keys `model` and `run` name the others")
    return path.removeprefix("./").strip("/")


def _classes(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(label, str) for label in value):
        if len(set(value)) < len(value):
            raise ValueError("a class is listed twice. Keep one")
        return {label: label for label in value}
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Text = Annotated[str, AfterValidator(tidy), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Names = Annotated[list[Text], _or_text(lambda name: [name], Text | list[Text])]
NoColumn = Annotated[list[Text], Field(max_length=0)]
# `[]`, which turns the role's guess off, becomes the empty name.
Column = Annotated[Text, BeforeValidator(lambda v: "" if v == [] else v, json_schema_input_type=Text | NoColumn)]
Keyword = Annotated[str, AfterValidator(lambda name: name.strip().lower())]
Duration = Annotated[float, BeforeValidator(_duration, json_schema_input_type=str)]  # in seconds
Share = Annotated[float, Field(gt=0, lt=1)]
Percent = Annotated[float, Field(gt=1, lt=100)]
Bounds = Annotated[list[Text], Field(min_length=2, max_length=2)]
Formats = Annotated[
    list[Annotated[Format, _choice(Format)]], _or_text(lambda text: text.split(","), Format | list[Format])
]
PageSize = Literal["A4", "Letter", "Legal", "A3"]
PdfVariant = Literal["pdf/a-2b", "pdf/a-2u", "pdf/a-2a", "pdf/a-3b", "pdf/a-3u", "pdf/a-3a", "pdf/a-4e", "pdf/ua-1"]


class Keys(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, value: Any) -> Any:
        """`key:` and `key: null` leave a key unset. A label may be spelled null."""
        if not isinstance(value, dict):
            return value
        known = cls.key_names()
        return {
            key: item
            for key, item in value.items()
            if key not in known or not (item == "" or (item in ("null", "~") and key not in ("positive", "class")))
        }

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def hint(cls, key: str) -> str:
        return did_you_mean(key, cls.key_names())


class Grade(Keys):
    column: Text = Field(description="The column. Its mean is a metric of the same name.")
    better: Annotated[Direction, _choice(Direction)] | None = Field(
        None, description="`higher` or `lower`. Default: by its name."
    )
    share: bool = Field(True, description="With `false`, it is no share even if its values lie between 0 and 1.")


OneGrade = Annotated[Grade, _or_text(lambda name: {"column": name}, Text | Grade)]
Grades = Annotated[list[OneGrade], BeforeValidator(_as_list, json_schema_input_type=OneGrade | list[OneGrade])]


class Columns(Keys):
    id: Names | None = Field(None, description="The column or columns that name a row. `[]` joins by row order.")
    actual: Column | None = Field(None, description="The actual values. Multilabel: a pattern with `{class}`.")
    predicted: Column | None = Field(None, description="The predicted values or labels. Multilabel: a pattern.")
    score: Column | None = Field(None, description="Binary: the score of the positive class.")
    probabilities: Column | dict[str, Text] | None = Field(
        None, description='A pattern such as `"p_{class}"`, a mapping from class to column, or a column of vectors.'
    )
    grades: Grades | None = Field(None, description="Graded: the columns of grades. The first ranks the models.")
    attempt: Names | None = Field(None, description="Graded: what tells apart several tries of one item.")
    item_hash: Column | None = Field(None, description="Graded: what must be the same for an id in every file.")
    weight: Column | None = Field(None, description="Each row's weight, 0 or more.")
    cluster: Names | None = Field(None, description="What rows that are not independent share, such as a patient.")
    fold: Names | None = Field(None, description="The cross-validation fold; with repeats, `[repeat, fold]`.")
    time: Column | None = Field(None, description="A date, a time or a number that orders the rows.")
    model: Column | None = Field(None, description="In a long file, the model that a row is from.")
    run: Column | None = Field(None, description="In a long file, the run, usually a seed.")
    test_set: Column | None = Field(None, description="In a long file, the test set.")
    series: Names | None = Field(None, description="Forecast: the column or columns that name a series.")
    cutoff: Column | None = Field(None, description="Forecast: the last time that the model had seen.")
    quantiles: Column | dict[Share, Text] | None = Field(
        None, description='Forecast: a pattern such as `"q{quantile}"`, or a mapping such as `{0.1: p10}`.'
    )
    intervals: dict[Percent, Bounds] | None = Field(
        None, description="Forecast: each level's two ends, as in `{80: [lo80, hi80]}`."
    )


class Read(Keys):
    separator: Annotated[str, AfterValidator(_separator)] | None = Field(None, description="One character, or `tab`.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    encoding: Annotated[str, AfterValidator(_encoding)] | None = Field(None, description="Such as `cp1252`.")
    skip_rows: int | None = Field(None, ge=0, le=10_000, description="The number of lines above the header.")
    header: bool = Field(True, description="With `false`, a column is named by its position, from 1.")
    sheet: Text | None = Field(None, description="The workbook's sheet.")
    date_format: str | None = Field(None, description="How the time column is written, such as `'%d/%m/%Y'`.")


class File(Keys):
    path: str = Field(description="A file, a folder of parts or a URL. `${NAME}` takes an environment variable.")
    columns: Columns = Field(Columns(), description="Overrides single roles for this file.")
    read: Read = Field(Read(), description="Overrides single reading options for this file.")
    where: dict[str, Names] = Field({}, description="Keeps this file's rows that have these values.")


class Truth(File):
    only_predicted: bool = Field(False, description="Ids that no model has are not missing, but left out.")
    max_age: Duration | None = Field(None, description="Refuses a truth file older than this, such as `7d`.")


class Threshold(Keys):
    value: float | None = Field(
        None, description="Positive where score ≥ value, on its own scale; with `reversed`, where score ≤ value."
    )
    top: Share | None = Field(None, description="Flag at most this share of the rows, most likely positive first.")
    fpr: Share | None = Field(None, description="Flag at most this share of the negative rows.")
    best: Annotated[Goal, _choice(Goal)] | None = Field(
        None, description="`cost` for the lowest cost, or `f1` for the highest F1."
    )
    fit_on: Text | None = Field(
        None, description="The test set to find it on, for use on all. Default: each finds its own."
    )

    @model_validator(mode="after")
    def _one(self) -> Self:
        if len(self.model_fields_set - {"fit_on"}) != 1:
            raise ValueError("give a number, {top: 0.01}, {fpr: 0.01}, {best: cost} or {best: f1}")
        if self.fit_on and self.value is not None:
            raise ValueError("a number needs no `fit_on`. Remove it")
        return self


class Mlflow(Keys):
    experiment: Text = Field(description="The experiment's name.")
    artifact: Annotated[str, AfterValidator(_artifact)] = Field(
        description="The file of predictions among each run's artifacts. It may hold `{test_set}`."
    )
    model: Names = Field(["run_name"], min_length=1, description="What names a run's model, such as `params.arch`.")
    run: Names = Field([], description="What tells a model's runs apart, such as `params.seed`.")
    filter: str = Field("", description="Chooses runs, in MLflow's search syntax.")
    tracking_uri: str | None = Field(None, description="A server or a local store. Default: MLflow's own.")


class Model(File):
    path: str = Field("", description=f"{File.model_fields['path'].description} Required without `mlflow`.")
    mlflow: Mlflow | None = Field(None, description="In place of `path`, the runs of an MLflow experiment.")
    name: Text | None = Field(None, description="Default: the file's stem, or what tells the paths apart.")
    threshold: Annotated[Threshold, _or_text(lambda v: {"value": v}, float | Threshold)] | None = Field(
        None, description="A number, or a rule such as `{fpr: 0.01}`. Overrides a predicted column."
    )
    scale: Annotated[Scale, _choice(Scale)] = Field(
        "probability",
        description="`probability` or `logit`; for any number, `rank` if higher means positive and else `reversed`.",
    )
    notes: Text = Field("", description="Markdown.")
    metadata: dict[str, Any] | str = Field({}, description="Settings, or a JSON or YAML file that holds them.")
    relabel: dict[str, Text] = Field({}, description="Recodes this file's labels, as in `{0: cat, 1: dog}`.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if not self.path and not self.mlflow:
            raise ValueError("the key 'path' is required. Add it")
        if self.mlflow and (self.path or isinstance(self.metadata, str)):
            raise ValueError("`mlflow` finds the files and the parameters. Remove `path` and any file of `metadata`")
        return self

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if (
            self.scale == "probability"
            and self.threshold
            and not 0 <= (self.threshold.value or 0) <= ABOVE_EVERY_PROBABILITY
        ):
            raise ValueError("a `threshold` on probabilities lies between 0 and 1; for other scores, set `scale`")
        return self


class Cut(Keys):
    column: Text = Field(description="The column to slice by.")
    edges: list[float] | None = Field(
        None, max_length=MAX_GROUPS - 2, description="Where numeric bins start. `[]` makes each value a group."
    )

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if any(a >= b for a, b in pairwise(self.edges or [])):
            raise ValueError("list the edges in rising order, each once")
        return self


OneCut = Annotated[Cut, _or_text(lambda name: {"column": name}, Text | Cut)]
Slice = Annotated[
    list[OneCut], Field(min_length=1), BeforeValidator(_as_list, json_schema_input_type=OneCut | list[OneCut])
]


class Costs(Keys):
    false_positive: float = Field(ge=0, description="The cost of flagging a negative row.")
    false_negative: float = Field(ge=0, description="The cost of missing a positive row.")


class Gate(Keys):
    metric: Keyword = Field(description="A metric's id.")
    min: float | None = Field(None, description="The lowest value that passes.")
    max: float | None = Field(None, description="The highest value that passes.")
    max_regression: float | None = Field(None, ge=0, description="How much worse than the baseline still passes.")
    max_relative_regression: float | None = Field(
        None, ge=0, description="The same as a share of the baseline's value, such as 0.05."
    )
    max_drop: float | None = Field(None, ge=0, description="How much worse than its own recent history still passes.")
    window: int = Field(7, ge=1, le=366, description="For `max_drop`: the earlier dates whose median is the reference.")
    since: date | None = Field(None, description="For `max_drop`: accepts the level from this date on.")
    better_than_baseline: bool = Field(False, description='Needs the verdict "better".')
    min_ratio: float | None = Field(
        None, gt=0, le=1, description="The least ratio of a slice's lowest group to its highest."
    )
    max_gap: float | None = Field(None, ge=0, description="The most that its highest group may exceed its lowest by.")
    confident: bool = Field(False, description="Judge the unfavourable end of the interval; fail without one.")
    model: Text | None = Field(None, description="A name, or `best`. Default: every model but the baseline.")
    label: Text | None = Field(None, alias="class", description="One class.")
    slice: Names | dict[str, Text] | None = Field(
        None, description="A column, for every group of it, or one group such as `{region: west}`."
    )

    test_set: Text | None = Field(None, description="A name, or `each`. Default: the deciding set, or the mean.")

    @property
    def limits_regression(self) -> bool:
        return self.max_regression is not None or self.max_relative_regression is not None

    @property
    def exceeds_one(self) -> bool:
        return any((limit or 0) > 1 for limit in (self.min, self.max, self.max_regression, self.max_drop, self.max_gap))

    @property
    def relative(self) -> bool:
        return self.better_than_baseline or self.limits_regression

    @property
    def depends_on_baseline(self) -> bool:
        """It compares with the baseline, or sets a limit for every model but the baseline."""
        return self.relative or (not self.model and (self.min is not None or self.max is not None))

    @property
    def compares_groups(self) -> bool:
        return self.min_ratio is not None or self.max_gap is not None

    @model_validator(mode="after")
    def _has_groups(self) -> Self:
        if self.compares_groups and not (self.slice and isinstance(self.slice, list)):
            raise ValueError("min_ratio and max_gap compare a column's groups. Name it, as in `slice: sex`")
        return self

    @model_validator(mode="after")
    def _has_rule(self) -> Self:
        limits = (self.min, self.max, self.max_drop)
        if all(limit is None for limit in limits) and not (self.relative or self.compares_groups):
            rules = "min, max, max_regression, max_drop, max_gap, min_ratio or better_than_baseline"
            raise ValueError(f"a gate needs a rule. Add {rules}")
        if self.max_drop is None and self.model_fields_set & {"window", "since"}:
            raise ValueError("`window` and `since` belong to `max_drop`. Add it, or remove them")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so nothing could pass. Swap them")
        return self


class Output(Keys):
    dir: str | None = Field(None, description="Default: `reports/<config stem>` beside the config.")
    formats: Formats = Field(
        ["html", "pdf", "json"], min_length=1, description="Any of html, pdf, json, md, csv, junit, tex and figures."
    )
    page_size: Annotated[PageSize, _choice(PageSize)] = Field("A4", description="A4, Letter, Legal or A3.")
    pdf_variant: Annotated[PdfVariant, _choice(PdfVariant)] | None = Field(
        None, description="A standard for the PDF to meet, such as `pdf/a-3u` for archives."
    )
    logo: str | None = Field(None, description="A PNG, JPEG or SVG file for the first page.")
    css: str | None = Field(None, description="A style sheet, applied after the built-in one.")
    templates: str | None = Field(None, description="A folder with a `report.html` that extends `base.html`.")
    sections: Names | None = Field(None, min_length=1, description="The sections to show, in order.")


def _file(kind: type[File]) -> BeforeValidator:
    return _or_text(lambda path: {"path": path}, str | kind)


OneModel = Annotated[Model, _file(Model)]


class Config(Keys):
    models: Annotated[list[OneModel], _or_text(lambda path: [path], str | list[OneModel])] = Field(
        min_length=1, max_length=MAX_MODELS, description="Prediction files. A pattern gives one model per match."
    )
    title: Text = Field("Model comparison", max_length=300, description="The report's title.")
    description: Text = Field("", description="What was tried, in Markdown.")
    metadata: dict[str, Any] = Field({}, description="Facts for the first page, such as the owner.")
    task: Keyword | None = Field(
        None,
        description="`regression`, `binary`, `multiclass`, `multilabel`, `forecast` or `graded`; else inferred.",
    )
    truth: Annotated[Truth, _file(Truth)] | None = Field(
        None, description="A file of actual values. Without it, each model's file holds them."
    )
    past: Annotated[File, _file(File)] | None = Field(None, description="Forecast: the series before the forecasts.")
    season: int | None = Field(None, ge=1, description="Forecast: the lag of the naive forecast, in rows. Default: 1.")
    columns: Columns = Field(Columns(), description="Which column has which role, in every file.")
    read: Read = Field(Read(), description="How every file is read. Rarely needed.")
    where: dict[str, Names] = Field({}, description="Keeps the rows with these values, in files with the column.")
    ignore: Names = Field([], description='Actual values that mean "not labelled", such as -100.')
    test_sets: Names = Field([], description="The test sets to keep, in order. Default: all.")
    decide_on: Text | None = Field(None, description="The test set that gives the verdict, or `all`.")
    test_share: Share | None = Field(None, description="With random splits, the share of the rows that is tested.")
    positive: Text | None = Field(None, description="Binary: the class to find. Default: 1, true or yes.")
    classes: Annotated[
        dict[str, Text] | None, BeforeValidator(_classes, json_schema_input_type=list[Text] | dict[str, Text] | None)
    ] = Field(None, min_length=1, max_length=MAX_CLASSES, description="The classes in order, or label: display name.")
    missing: Literal["refuse", "drop"] = Field(
        "refuse", description="`drop` leaves incomplete rows out for every model."
    )
    baseline: Text | None = Field(None, description="The model that the others are tested against. Default: the first.")
    primary_metric: Keyword | None = Field(
        None,
        description="Ranks the models. Default by task: `rmse`; `roc_auc` with scores, else `f1`; `f1_macro`; "
        "`mase` with `past`, else `mae`; the first grade.",
    )
    metrics: Annotated[list[Keyword], _or_text(lambda name: [name], str | list[str])] = Field(
        [], description="The comparison table's columns. results.json holds all that apply."
    )
    slices: Annotated[list[Slice], _or_text(lambda name: [name], Text | list[Slice])] = Field(
        [], max_length=100, description="Columns, crossings (`[region, plan]`), numeric bins, and `auto` to search."
    )
    measures: dict[Keyword, Annotated[Direction, _choice(Direction)]] = Field(
        {}, description="Keys of the models' metadata that act as metrics, each `lower` or `higher`."
    )
    pass_at: Annotated[list[Annotated[int, Field(ge=1, le=10_000)]], BeforeValidator(_as_list)] = Field(
        [], description="Graded: adds `pass_at_K`, the chance of a pass in K attempts, for each K."
    )
    costs: Costs | None = Field(None, description="Binary: adds the `cost` metric and its chart.")
    confidence: float = Field(0.95, ge=0.5, le=0.9999, description="The level of every interval and test.")
    examples: int = Field(0, ge=0, le=1000, description="Lists this many worst rows, with their ids.")
    gates: list[Gate] = Field([], description="Rules that set the exit code.")
    as_of: date | None = Field(None, description="The date of the data. Default: the newest `time`, else today.")
    sign_off: Names = Field([], description="Roles that each get a line for name, date and decision.")
    history: str | None = Field(None, description="A folder of earlier results. Needs `task` and `primary_metric`.")
    max_age: Duration | None = Field(None, description="Refuses a prediction file older than this, such as `36h`.")
    engine: str = Field(
        "memory", pattern=r"^(memory|dask|(tcp|tls)://.+)$", description="`memory`, `dask`, or a scheduler's address."
    )
    output: Output = Field(Output(), description="Where the report goes and how it looks.")

    @property
    def search(self) -> bool:
        return [Cut(column="auto")] in self.slices

    @property
    def declared_slices(self) -> list[list[Cut]]:
        """The slices asked for by name, and those that only a gate mentions, each once."""
        slices: list[list[Cut]] = []
        for cuts in [*self.slices, *map(self.cuts_of, self.gates)]:
            if cuts and cuts != [Cut(column="auto")] and cuts not in slices:
                slices.append(cuts)
        return slices

    def spelled_as(self, metrics: Iterable[str]) -> Self:
        """A config's metrics are in lower case. This gives them the case of those that are named after a column."""
        ids = {name.lower(): name for name in metrics}
        return self.model_copy(
            update={
                "primary_metric": ids.get(self.primary_metric or "", self.primary_metric),
                "metrics": [ids.get(name, name) for name in self.metrics],
                "gates": [gate.model_copy(update={"metric": ids.get(gate.metric, gate.metric)}) for gate in self.gates],
            }
        )

    def cuts_of(self, gate: Gate) -> list[Cut]:
        """How a gate divides the rows: as the listed slice of the same columns does, if there is one."""
        columns = list(gate.slice or [])
        listed = (cuts for cuts in self.slices if {fold(cut.column) for cut in cuts} == set(map(fold, columns)))
        cuts = next(listed, [Cut(column=name) for name in columns])
        named = gate.slice if isinstance(gate.slice, dict) else {}
        numbers = {fold(name) for name, value in named.items() if re.fullmatch(r"-?[\d.]+", value)}
        # A number names a value, not a bin.
        return [Cut(column=cut.column, edges=[]) if fold(cut.column) in numbers else cut for cut in cuts]
