"""The items that a model fixes and breaks, and how its grades are spread."""

import numpy as np

from reporter.core.arrays import Array
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Rows, Sums
from reporter.results.rows import Change, Curves, Series
from reporter.tasks.exhibits import Exhibits, Scene, rounded
from reporter.tasks.graded.metrics import Grade, changes, grades_of, is_right_or_wrong

MAX_SPREADS = 4
MAX_LEVELS = 21  # of a rating scale, whose values each get a point; other grades are binned
TAIL = 0.01  # of the items, which the outer bins take in where a few lie far out


def graded_exhibits(scene: Scene) -> Exhibits:
    """Changes are on the primary metric. A spread's series end in the name of its grade."""
    grades = grades_of(scene.sample.problem)
    primary = next((grade for grade in grades if grade.name == scene.measurer.primary.id), None)
    series: dict[str, dict[str, Series]] = {model: {} for model in scene.charted}
    sums = [scene.sums(model) for model in scene.charted]
    for grade in _worth_spreading(scene, sorted(grades, key=lambda grade: grade is not primary))[:MAX_SPREADS]:
        for model, own in zip(scene.charted, _spreads(grade, sums), strict=True):
            series[model] |= {f"{kind}:{grade.name}": values for kind, values in own.items()}
    challengers = [model for model in scene.shown_runs if model != scene.measurer.baseline]
    return Exhibits(
        curves=[Curves(model=model, test_set=None, series=own) for model, own in series.items()],
        changes=[_change(scene, model, primary) for model in challengers] if primary else [],
    )


def _worth_spreading(scene: Scene, grades: list[Grade]) -> list[Grade]:
    """Those from a column that every charted model has, with more values than right and wrong; each once."""
    by_key: dict[str, Grade] = {}
    for grade in (grade for grade in grades if grade.read):
        shared = all(grade.key in scene.measurer.entrants[model].outputs for model in scene.charted)
        if shared and not all(is_right_or_wrong(grade, scene.sums(model)) for model in scene.charted):
            by_key.setdefault(grade.key, grade)
    return list(by_key.values())


def _change(scene: Scene, model: str, grade: Grade) -> Change:
    fixed, broken = changes(grade, scene.sums(model), scene.shown_runs[scene.measurer.baseline])
    return Change(model=model, test_set=None, fixed=[int(fixed[0])], broken=[int(broken[0])])


def _spreads(grade: Grade, sums: list[Sums]) -> list[dict[str, Series]]:
    """For each model, the share of the items at each level or between each two edges. The models share these."""
    levels = np.array(sorted(set().union(*(own.total(_levels, grade) for own in sums))))
    items = sums[0].rows[0]
    if len(levels) <= min(MAX_LEVELS, max(items / 4, 11)):
        kind, places, cuts = "levels", levels, (levels[1:] + levels[:-1]) / 2
    else:
        places = np.linspace(*_range(grade, sums), 21 if items >= 200 else 11)
        kind, cuts = "edges", places[1:-1]
    weights = [own.total(_histogram, grade, cuts) for own in sums]
    return [{kind: rounded(places, 9), "shares": rounded(own / own.sum())} for own in weights]


def _levels(rows: Rows, grade: Grade) -> set[float]:
    return set(np.unique(grade(rows).round(12))[: MAX_LEVELS + 1].tolist())


def _range(grade: Grade, sums: list[Sums]) -> tuple[float, float]:
    shares = np.array([[0, TAIL, 1 - TAIL, 1]])
    marks = np.vstack([quantiles(own.map(lambda rows: [Run.of(grade(rows))]), shares) for own in sums])
    least, low, high, most = marks[:, 0].min(), marks[:, 1].min(), marks[:, 2].max(), marks[:, 3].max()
    if high == low or grade.share:
        return least, most
    return max(least, low - (high - low) / 4), min(most, high + (high - low) / 4)


def _histogram(rows: Rows, grade: Grade, cuts: Array) -> Array:
    return np.bincount(np.searchsorted(cuts, grade(rows), side="right"), rows.data.weight, len(cuts) + 1)
