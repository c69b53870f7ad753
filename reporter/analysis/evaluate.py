"""The steps from a project to its results."""

import json
import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from reporter.analysis.choose import choose, table_metrics
from reporter.analysis.findings import Evidence, find_all
from reporter.analysis.gates import judge_gates
from reporter.analysis.groups import Grouper, make_coder
from reporter.analysis.leader import Folds, Race
from reporter.analysis.losses import worst_rows
from reporter.analysis.measure import Measurements, Measurer
from reporter.analysis.search import Candidate, Search
from reporter.analysis.tables import Sizes, Tables
from reporter.config.keys import Cut
from reporter.config.project import Project
from reporter.core.methods import actual
from reporter.core.parts import Engine
from reporter.core.sums import Context, Grouping, Sums
from reporter.core.text import count, listing, quote, quoted
from reporter.data.study import Sample
from reporter.errors import InputError
from reporter.results import Results
from reporter.results.rows import Change, ClassInfo, Curves, ModelInfo, Series
from reporter.tasks import CATALOGUE, Metric
from reporter.tasks.classification import curves, labels
from reporter.tasks.load import load_study
from reporter.tasks.regression.residuals import residual_curves
from reporter.version import VERSION

FEATURED = 5
MAX_CLASS_SLICE_CELLS = 200  # past this, per-class values in slices are kept only for gates
MAX_CONFUSION_CELLS = 10_000_000  # past this, only the featured models keep their matrix
MAX_PARTITIONED_GROUPS = 50
MAX_SEARCHED_MODELS = 10
Plan = tuple[Grouping, list[Metric]]  # a grouping, and the metrics to measure in it


def evaluate_project(
    project: Project, engine: Engine, custom: Sequence[Metric], progress: Callable[[str], None]
) -> Results:
    with np.errstate(all="ignore"):
        progress(f"reading {count(len({item.location for item in project.inputs}), 'input')}")
        loaded = next(load_study(project, engine).test_sets[0].samples())
        progress(f"evaluating {count(len(project.models), 'model')} on {count(loaded.rows, 'row')}")
        return Evaluation(project, loaded, custom).results()


def now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {quote(epoch)}. Set it to whole seconds since 1970.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def as_facts(metadata: dict[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")
        for key, value in metadata.items()
    }


def describe_search(columns: list[str], models: list[str], found: int) -> str:
    if not columns:
        return "The files have no other column to search."
    outcome = f"{count(found, 'group') if found else 'No group'} held up on rows kept out of the search."
    return f"For {quoted(models, 10)}, in {quoted(columns, 12)}{' and their pairs' * (len(columns) > 1)}. {outcome}"


def describe_units(shared: Any, grouper: Grouper) -> dict[str, str]:
    notes = {}
    units = []
    if "cluster" in shared:
        units.append(f"whole clusters of {quoted(shared['cluster'])} ({grouper.units or 'over 1,024'} of them)")
    if "time" in shared:
        units.append(f"{min(grouper.design.batches, grouper.design.blocks)} stretches of {quoted(shared['time'])}")
    notes["Intervals"] = (
        f"They allow for dependence within {listing(units)}." if units else "They take the rows as independent."
    )
    return notes


class Evaluation:
    def __init__(self, project: Project, loaded: Sample, custom: Sequence[Metric]) -> None:
        self.project, self.config, self.loaded, self.problem = project, project.config, loaded, loaded.problem
        self.names = [model.name for model in project.models]
        self.models = list(range(len(self.names)))
        self.custom = [metric.id for metric in custom]
        self.choice = choose(project, loaded, [*CATALOGUE.values(), *custom])
        self.primary = self.choice.primary
        coverage = [run.predicted_rows / loaded.labelled_rows for run in loaded.runs]
        self.context = Context(loaded.parts, self.problem, self.config.confidence, project.baseline, coverage)
        self.measurer = Measurer(self.context, self.choice.outputs, loaded.rows)
        self.grouper = Grouper(loaded)
        self.overall = self.grouper.overall()
        self.tables = Tables(self.problem, self.names, project.baseline, self.config.confidence)
        self.series: dict[int, dict[str, Series]] = {}
        self.changes: dict[int, Change] = {}
        self.reading = dict(loaded.reading) | describe_units(loaded.roles, self.grouper)

    def results(self) -> Results:
        config, baseline = self.config, self.context.baseline
        plans = self._plans()
        measured = self.measurer.measure(plans, self.models, self._visit)
        folds = self._test_over_folds(plans, measured)
        for (grouping, metrics), own in zip(plans, measured, strict=True):
            self._record(grouping, metrics, own)
        self.tables.judge()
        race = Race(
            self.primary, self.overall, {m: own[self.primary.id] for m, own in measured[0].items()}, self.context
        )
        ranking = race.ranking()
        featured = [
            model for model in ranking if model in [*ranking[: FEATURED - 1], baseline] or len(ranking) <= FEATURED
        ]
        found = self._search(ranking) if config.search else []
        if len(self.loaded.parts) > 1 and (bounds := self.context.error_bounds):
            self.reading["Engine"] = (
                f"Dask, in {len(self.loaded.parts):,} parts. "
                f"ROC AUC and average precision are within {1.05 * max(bounds):.2g} of exact."
            )
        defined = [
            name
            for name in self.choice.metrics
            if any(name in own and not np.isnan(own[name].value).all() for own in measured[0].values())
        ]
        results = Results(
            reporter_version=VERSION,
            created=now(),
            title=config.title,
            description=config.description,
            metadata=as_facts(config.metadata),
            task=self.problem.task,
            rows=self.loaded.rows,
            weighted=self.overall.design.weighted,
            fingerprint=self.loaded.fingerprint,
            as_of=now()[:10],
            confidence=config.confidence,
            baseline=self.names[baseline],
            primary_metric=self.primary.id,
            ranking=[self.names[model] for model in ranking],
            tied_with_leader=[self.names[model] for model in race.tied_with_leader(self._verdicts(), folds)],
            behind_leader=[
                self.names[m] for m in ranking[1:] if m not in race.tied_with_leader(self._verdicts(), folds)
            ],
            featured=[self.names[model] for model in featured],
            table_metrics=table_metrics(config.metrics, self.problem.task, self.primary.id, defined, self.custom),
            positive=self.problem.classes[self.problem.positive] if self.problem.task == "binary" else None,
            classes=self._classes(),
            models=[
                ModelInfo(
                    name=m.name,
                    notes=m.settings.notes,
                    metadata=as_facts(m.settings.metadata),
                    reading=run.reading,
                    threshold=run.threshold,
                    runs=[],
                )
                for m, run in zip(self.project.models, self.loaded.runs, strict=True)
            ],
            inputs=list(self.loaded.inputs),
            reading=self.reading,
            catalogue={name: metric.info for name, metric in self.choice.metrics.items()},
            slices=self.tables.slices,
            metrics=self.tables.metrics,
            comparisons=self.tables.comparisons,
            changes=[self.changes[model] for model in ranking if model in self.changes],
        )
        self._add_diagnostics(results, ranking, featured)
        results.gates.extend(judge_gates(self.project, results, self.choice.metrics))
        results.findings.extend([*self.loaded.findings, *find_all(Evidence(results, self.loaded, found))])
        return results

    def _sums(self, model: int, grouping: Grouping | None = None) -> Sums:
        return Sums(self.context, grouping or self.overall, model)

    def _plans(self) -> list[Plan]:
        parts, shared, grouper = self.loaded.parts, self.loaded.roles, self.grouper
        metrics = list(self.choice.metrics.values())
        groupings = []
        for cuts in self.config.declared_slices:
            groupings.append(grouper.crossing("declared", [make_coder(parts, cut) for cut in cuts]))
        if folds := [make_coder(parts, Cut(column=name), k) for k, name in enumerate(shared.get("fold", []))]:
            groupings.append(grouper.crossing("fold", folds))
        for grouping in groupings if len(parts) > 1 and any("scores" in own for own in self.choice.outputs) else []:
            if len(grouping.groups) > MAX_PARTITIONED_GROUPS:
                raise self.project.error(
                    ("engine",),
                    f"Dask ranks scores in at most {MAX_PARTITIONED_GROUPS} groups a slice, and "
                    f"{quoted(grouping.columns)} has {len(grouping.groups):,}. "
                    "Slice more coarsely, or use `engine: memory`.",
                )
        in_groups = [metric for metric in metrics if metric.id != "coverage"]
        plans = [(self.overall, metrics), *((grouping, in_groups) for grouping in groupings)]
        if "time" in shared and self.primary in in_groups:
            plans.append((grouper.periods(), [self.primary]))
        return plans

    def _visit(self, sums: Sums) -> None:
        model, outputs = sums.model, self.choice.outputs
        if self.problem.task != "regression":
            scale = self.project.models[model].settings.scale
            self.series[model] = curves.score_series(sums, outputs[model], scale, self.loaded.runs[model].threshold)
            if model != self.context.baseline and "predicted" in outputs[model] & outputs[self.context.baseline]:
                fixed, broken = (part[0].astype(int).tolist() for part in labels.changes(sums))
                self.changes[model] = Change(model=self.names[model], test_set=None, fixed=fixed, broken=broken)

    def _test_over_folds(self, plans: list[Plan], measured: list[dict[int, Measurements]]) -> Folds | None:
        at = next((at for at, (grouping, _) in enumerate(plans) if grouping.kind == "fold"), None)
        folds = None if at is None else Folds.of(plans[at][0], measured[at], self.loaded.folds_per_repeat or 2)
        for model, own in measured[0].items():
            for name, item in own.items():
                if folds and item.test:
                    item.test = folds.test(self.choice.metrics[name], model, self.context.baseline)
        return folds

    def _record(self, grouping: Grouping, metrics: Sequence[Metric], measured: dict[int, Measurements]) -> None:
        sizes = Sizes.of(self._sums(0, grouping))
        gated = {gate.metric for gate in self.config.gates if gate.slice and gate.label is not None}
        few = grouping is self.overall or sizes.classes.size <= MAX_CLASS_SLICE_CELLS
        self.tables.add(grouping, sizes, metrics, measured, lambda metric: few or metric.id in gated)
        if grouping is not self.overall:
            self.tables.add_slice(grouping, sizes, self.primary, measured)

    def _verdicts(self) -> dict[int, str]:
        """Each model's verdict against the baseline, on the primary metric."""
        rows = (row for row in self.tables.comparisons if row["class"] is None and row["slice"] is None)
        return {self.names.index(row["model"]): row["verdict"] for row in rows if row["metric"] == self.primary.id}

    def _search(self, ranking: list[int]) -> list[Candidate]:
        if self.primary.interval is None:
            problem = f"`auto` tests the primary metric, and {quote(self.primary.id)} has no test. Choose another."
            raise self.project.error(("slices",), problem)
        baseline = self.context.baseline
        search = Search(self.grouper, self.measurer, self.overall, self.primary)
        coders = search.coders(self.loaded.searchable)
        models = [model for model in ranking if model != baseline][:MAX_SEARCHED_MODELS] or [baseline]
        found = search.run(coders, models) if coders else []
        searched = [coder.name for coder in coders], [self.names[model] for model in models]
        self.reading["Slice search"] = describe_search(*searched, len(found))
        declared = set(self.tables.seen)
        for candidate in (candidate for candidate in found if frozenset(candidate.group.items()) not in declared):
            grouping = search.grouping(candidate)
            measured = self.measurer.measure([(grouping, [self.primary])], self.models)[0]
            if frozenset(candidate.group.items()) not in self.tables.seen:
                self._record(grouping, [self.primary], measured)
            if candidate.model != baseline:
                p_values = candidate.p_value, candidate.p_adjusted
                sizes = Sizes.of(self._sums(0, grouping))
                self.tables.add_confirmed(candidate.model, self.primary, candidate.group, sizes, measured, p_values)
        return found

    def _classes(self) -> list[ClassInfo]:
        if not self.problem.classes:
            return []
        sums = self._sums(0)
        rows, shares = actual(sums.unweighted)[0, 0], actual(sums)[0, 0] / sums.weight[0, 0]
        names = list((self.config.classes or {}).values())
        return [
            ClassInfo(
                label=label,
                name=names[k] or label if len(names) == len(rows) else label,
                rows=int(rows[k]),
                share=float(shares[k]),
            )
            for k, label in enumerate(self.problem.classes)
        ]

    def _add_diagnostics(self, results: Results, ranking: list[int], featured: list[int]) -> None:
        if self.problem.task == "regression":
            results.curves[:] = residual_curves(featured, self.names, self.overall, self.grouper, self.measurer)
        else:
            results.curves[:] = [
                Curves(model=self.names[model], test_set=None, series=self.series[model])
                for model in featured
                if self.series[model]
            ]
        if self.problem.task in ("binary", "multiclass"):
            everyone = len(ranking) * len(self.problem.labels) ** 2 <= MAX_CONFUSION_CELLS
            labelled = [
                model for model in (ranking if everyone else featured) if "predicted" in self.choice.outputs[model]
            ]
            results.confusion[:] = [curves.confusion(self._sums(model), self.names[model]) for model in labelled]
        for model in featured if self.config.examples else []:
            results.examples[len(results.examples) :] = worst_rows(
                self._sums(model), self.primary, self.names[model], self.config.examples
            )
