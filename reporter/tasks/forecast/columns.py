"""Which columns hold the series, the times and each model's forecasts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from reporter.config.keys import Columns, Config
from reporter.core.text import quote, quoted
from reporter.data import conventions
from reporter.data.header import Finder, Header, merged
from reporter.data.layout import Claim, Outputs, note_unknown
from reporter.data.questions import name_columns
from reporter.data.values.cells import as_number

HORIZON = "horizon"
# For each role, the names to try in turn: Nixtla's and Prophet's, and then others.
NAMES: dict[str, Sequence[Sequence[str]]] = {
    "series": [["unique_id"], ["series", "series_id", "item_id"]],
    "time": [["ds"], ["time", "date", "timestamp", "datetime"]],
    "cutoff": [["cutoff"], ["origin", "forecast_origin"]],
    "actual": [["y"], conventions.NAMES["actual"]],
    "predicted": [conventions.NAMES["predicted"], ["mean"]],
}
NO_MODELS = (HORIZON, "cutoff", "h", "step", "fold", "window")
NIXTLA = re.compile(r"(?P<model>.+)-(?:median|(?P<side>lo|hi|q)-(?P<percent>\d\d?(?:\.\d+)?))")
USUAL_QUANTILE = re.compile(r"(?:q|p|quantile)?_?(0\.\d+)|(?:q|p|quantile)_?(0[1-9]|[1-9]\d)", re.IGNORECASE)
Quantiles = Mapping[float, str]  # the share of the values that lie below: the column


@dataclass(frozen=True, kw_only=True)
class Forecasts(Outputs):
    """One model's columns. An interval is its two quantiles."""

    point: str | None = None
    quantiles: Quantiles = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.point]), *self.quantiles.values()]


def ends(level: float) -> tuple[float, float]:
    """The quantiles of an interval whose level is in percent."""
    return round(0.5 - level / 200, 8), round(0.5 + level / 200, 8)


def recognises(header: Header, config: Config) -> str | None:
    pairs = (("unique_id", "ds"), ("ds", "cutoff"))
    return next((f"the files have {quoted(pair)}" for pair in pairs if all(map(header.lookup, pair))), None)


def find(finder: Finder, role: str) -> list[str]:
    """A role's columns. A truth file may lack those that the config names for all files, and so may a model's."""
    stated = getattr(finder.columns, role)
    if stated is not None:
        names = [stated] if stated and isinstance(stated, str) else list(stated)
        optional = finder.beside_truth if role == "actual" else role == "cutoff" and not finder.holds_models
        return [finder.take(name, role) for name in names if not optional or finder.header.lookup(name)]
    named_like = finder.candidates if role == "actual" else finder.key_candidates
    candidates = next(filter(None, map(named_like, NAMES[role])), [])
    return list(filter(None, [finder.choose(role, candidates)]))


def claim(finder: Finder) -> Claim:
    series, cutoff, time, actual = (find(finder, role) for role in ("series", "cutoff", "time", "actual"))
    free = [name for name in finder.free if not conventions.is_index(name)]
    if not time:
        dates = (name for name in free if re.match(r"\d{4}-\d\d", "".join(finder.header.head[name][:1])))
        note_unknown(finder, "time", "the times", next(dates, None))
    if not actual and not finder.beside_truth:
        note_unknown(finder, "actual", "the actual values", next(filter(finder.header.holds_numbers, free), None))
    entries = enumerate(finder.own if finder.holds_models else [])
    outputs = [own for entry, columns in entries for own in _models(finder, entry, columns)]
    roles = {"series": series, "cluster": series, "cutoff": cutoff, "time": time}
    return Claim(
        actual=actual,
        outputs=outputs,
        numeric=[*actual, *(name for own in outputs for name in own.columns)],
        roles={role: names for role, names in roles.items() if names},
        id=[*series, *cutoff, *time],
        together=series,
        added_slices=[HORIZON],
    )


def _models(finder: Finder, entry: int, own: Columns) -> list[Forecasts]:
    header, columns = finder.header, merged(finder.config.columns, own)
    quantiles, usual = _quantiles(finder, columns), next(filter(None, map(finder.candidates, NAMES["predicted"])), [])
    if columns.predicted:
        point: str | None = finder.take(columns.predicted, "predicted")
    else:
        point = finder.choose("predicted", usual) if columns.predicted is None else None
    if point:
        return [Forecasts(entry=entry, point=point, quantiles={**_of_model(header, point).quantiles, **quantiles})]
    names = _model_names(finder)
    if quantiles and (0.5 in quantiles or not names or columns.predicted == ""):
        return [Forecasts(entry=entry, quantiles=quantiles)]
    if len(names) > 1 and (quantiles or not recognises(header, finder.config)):
        ways = (name_columns(f"If it is {quote(name)}", predicted=name) for name in names[:3])
        problem = f"{quoted(names)} could each be the forecast. For several models, list the file once for each."
        finder.questions.add(header.file, problem, *ways)
    elif not names:
        note_unknown(finder, "predicted", "the forecasts", None)
    models = [_of_model(header, name) for name in names]
    return [replace(model, entry=entry, quantiles={**model.quantiles, **quantiles}) for model in models]


def _model_names(finder: Finder) -> list[str]:
    """In Nixtla's layout, every other column of numbers is a model."""
    header = finder.header
    spare = [name for name in finder.free if name not in finder.sliced and header.holds_numbers(name)]
    spare = [name for name in spare if not (conventions.is_index(name) or conventions.key(name) in NO_MODELS)]
    return list(dict.fromkeys(match["model"] if (match := NIXTLA.fullmatch(name)) else name for name in spare))


def _of_model(header: Header, model: str) -> Forecasts:
    """NAME, with NAME-lo-80, NAME-hi-80, NAME-q-10 and NAME-median."""
    quantiles = {}
    for match in filter(None, map(NIXTLA.fullmatch, header.names)):
        if match["model"] == model:
            percent = float(match["percent"] or 50)
            share = dict(zip(("lo", "hi"), ends(percent), strict=True)).get(match["side"], round(percent / 100, 8))
            quantiles[share] = match[0]
    return Forecasts(name=model, point=model if model in header.head else None, quantiles=quantiles)


def _quantiles(finder: Finder, columns: Columns) -> Quantiles:
    """Those that the config names; or with none, columns such as q0.1 and p90."""
    if isinstance(columns.quantiles, dict):
        quantiles = {round(share, 8): finder.take(name, "quantiles") for share, name in columns.quantiles.items()}
    elif columns.quantiles:
        quantiles = _by_pattern(finder, columns.quantiles)
    else:
        guessed = columns.quantiles is None and not columns.intervals
        matches = filter(None, map(USUAL_QUANTILE.fullmatch, finder.free if guessed else []))
        quantiles = {_share(float(match[1] or match[2])): match[0] for match in matches}
        quantiles = quantiles if len(quantiles) > 1 else {}
    for level, names in (columns.intervals or {}).items():
        quantiles |= {share: finder.take(name, "intervals") for share, name in zip(ends(level), names, strict=True)}
    finder.taken.update(quantiles.values())
    return quantiles


def _by_pattern(finder: Finder, pattern: str) -> dict[float, str]:
    others = Finder(finder.header, finder.config, finder.entry, finder.own, ())  # an earlier entry may have taken them
    matches = others.matching(pattern, "{quantile}") if "{quantile}" in pattern else {}
    shares = {name: _share(number) for text, name in matches.items() if (number := as_number(text)) is not None}
    if not shares:
        problem = f"no column fits {quote(pattern)}, with a number in place of {{quantile}}"
    elif len(set(shares.values())) < len(shares) or not all(0 < share < 1 for share in shares.values()):
        problem = f"the numbers in {quoted(shares)} do not name one quantile each"
    else:
        return {share: name for name, share in shares.items()}
    raise finder.header.error(f"{problem}. Name them as in `columns: {{quantiles: {{0.1: p10, 0.9: p90}}}}`.")


def _share(number: float) -> float:
    return round(number if number < 1 else number / 100, 8)
