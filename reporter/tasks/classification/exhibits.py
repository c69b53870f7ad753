"""Confusion matrices, the rows that a model fixes and breaks, its curves and its lift table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reporter.core.arrays import Array
from reporter.core.sums import Rows
from reporter.results.rows import Band, Change, Confusion, Curves, Series
from reporter.tasks.classification import labels
from reporter.tasks.classification.curves import score_series
from reporter.tasks.classification.cuts import Cuts
from reporter.tasks.classification.lift import lift_table
from reporter.tasks.exhibits import Exhibits, Scene

MAX_CONFUSION_CELLS = 10_000_000  # past this, only the featured models keep their matrix


def multilabel_exhibits(scene: Scene) -> Exhibits:
    series = scene.measurer.each(lambda model: score_series(scene.sums(model), scene.run(model)), scene.charted)
    return Exhibits(curves=_curves(dict(zip(scene.charted, series, strict=True))), changes=_changes(scene))


def multiclass_exhibits(scene: Scene) -> Exhibits:
    return replace(multilabel_exhibits(scene), confusion=_confusions(scene))


def binary_exhibits(scene: Scene) -> Exhibits:
    def from_scores(model: str) -> tuple[dict[str, Series], list[Band]]:
        sample, run = scene.sample, scene.run(model)
        cuts = Cuts.of(sample.parts, scene.shown_runs[model], sample.problem.positive, run.scale)
        return score_series(scene.sums(model), run, cuts) if model in scene.charted else {}, lift_table(cuts, run)

    scored = [model for model in scene.shown_runs if "scores" in scene.run(model).outputs]
    each = dict(zip(scored, scene.measurer.each(from_scores, scored), strict=True))
    return Exhibits(
        curves=_curves({model: series for model, (series, _) in each.items()}),
        confusion=_confusions(scene),
        changes=_changes(scene),
        lift=[band for _, bands in each.values() for band in bands],
    )


def _curves(series: Mapping[str, dict[str, Series]]) -> list[Curves]:
    return [Curves(model=model, test_set=None, series=own) for model, own in series.items() if own]


def _changes(scene: Scene) -> list[Change]:
    baseline, labelled = scene.measurer.baseline, _labelled(scene)
    return [_change(scene, model) for model in labelled if model != baseline and baseline in labelled]


def _confusions(scene: Scene) -> list[Confusion]:
    models = _labelled(scene)
    if len(models) * len(scene.sample.problem.labels) ** 2 > MAX_CONFUSION_CELLS:
        models = [model for model in models if model in scene.featured]
    return [_confusion(scene, model) for model in models]


def _labelled(scene: Scene) -> list[str]:
    return [model for model in scene.shown_runs if "predicted" in scene.measurer.entrants[model].outputs]


def _change(scene: Scene, model: str) -> Change:
    fixed, broken = labels.changes(scene.sums(model), scene.shown_runs[scene.measurer.baseline])
    return Change(
        model=model, test_set=None, fixed=fixed[0].astype(int).tolist(), broken=broken[0].astype(int).tolist()
    )


def _confusion(scene: Scene, model: str) -> Confusion:
    """The mean over the runs. Predicted labels that are no class appear where this model used them."""
    problem, runs = scene.sample.problem, scene.measurer.entrants[model].runs.values()
    each = [scene.measurer.sums(scene.overall, run).total(_pairs) for run in runs]
    counts = each[0] if len(each) == 1 else np.mean(each, 0)
    used = [k for k in range(len(problem.labels)) if k < len(problem.classes) or counts[:, k].any()]
    names = [problem.labels[k] for k in used]
    return Confusion(model=model, test_set=None, labels=names, counts=counts[np.ix_(used, used)].tolist())


def _pairs(rows: Rows) -> Array:
    size = len(rows.problem.labels)
    return np.bincount(rows.actual * size + rows.predicted, rows.data.weight, size * size).reshape(size, size)
