"""The steps from a project to its joined rows."""

from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.keys import Model
from reporter.config.project import Project
from reporter.config.yaml_text import flow
from reporter.core.arrays import blocks
from reporter.core.dataset import Categories, Dataset, Problem
from reporter.core.parts import Engine, Parts
from reporter.core.text import fold, quote
from reporter.data import audit, conventions, order, predictions
from reporter.data.align import ID, Joined, align, concatenate, split
from reporter.data.encode import Encoder, Field
from reporter.data.found import Found
from reporter.data.plan import Plan, settle
from reporter.data.read import read_sources
from reporter.data.roles import Outputs
from reporter.data.sources import Source
from reporter.data.survey import survey
from reporter.data.values import arrow
from reporter.data.values.hashing import checksum, hash_text, mix
from reporter.errors import InputError


@dataclass
class Loaded:
    parts: Parts[Dataset]
    plan: Plan
    sources: list[Source]
    outputs: list[Outputs]  # by model, as are the next two
    thresholds: list[float | None]
    predicted_rows: list[int]
    unlabelled_rows: list[int]
    known_rows: int  # with an actual value
    rows: int
    left_out: int
    test_set: str
    shared: dict[str, list[str]]  # the columns that hold weight, cluster, fold and time
    searchable: list[str]

    @property
    def problem(self) -> Problem:
        return self.plan.problem

    @property
    def repeats(self) -> list[str]:
        """The fold columns that number repetitions of a cross-validation."""
        folds, ids = self.shared.get("fold", []), self.sources[0].roles.id
        named = [name for name in folds if conventions.REPEAT.fullmatch(fold(name))]
        return (named or [name for name in folds if name in ids] or folds[:-1])[: len(folds) - 1]

    def folds_per_repeat(self) -> int | None:
        if not (columns := self.shared.get("fold")):
            return None
        folds = self.parts.total(lambda data: set(zip(*(np.array(f.labels)[f.codes] for f in data.folds), strict=True)))
        repeats = {tuple(own[columns.index(name)] for name in self.repeats) for own in folds}
        return max(round(len(folds) / len(repeats)), 2)


def _encoded(project: Project, engine: Engine) -> tuple[list[Source], Plan, list[Parts[Any]]]:
    """Each source as checked numbers and codes, split so that a row is in the same part in all of them."""
    sources, pieces = read_sources(project, engine)
    order.settle_join(sources)
    _cluster_repeats(sources)
    offsets = [Parts[int](engine, [0, *accumulate(source.rows[:-1])]) for source in sources]
    seen = [parts.total(survey, starts, source) for parts, starts, source in zip(pieces, offsets, sources, strict=True)]
    plan = settle(Found(project, sources, seen))
    declared = {cut.column for cuts in project.config.declared_slices for cut in cuts}
    number = -(-max(sum(source.rows) for source in sources) // engine.part_rows) if engine.part_rows else 1
    tables: list[Parts[Any]] = []
    for source, own, starts in zip(sources, seen, offsets, strict=True):
        roles = source.roles
        roles.extras = {
            name: c for name, c in roles.extras.items() if name in declared or "many" not in own["slice", c]
        }
        source.dated = any(source.options.date_format or own["time", name] for name in roles.shared.get("time", []))
        encoder = Encoder(source, len(tables), plan, own, [model.settings for model in project.models])
        tables.append(pieces.pop(0).map(encoder, starts).regroup(number, split, concatenate))
        pa.default_memory_pool().release_unused()
    return sources, plan, tables


def load(project: Project, engine: Engine) -> Loaded:
    config = project.config
    sources, plan, tables = _encoded(project, engine)
    if not sources[0].roles.id and any(source.roles.witnesses for source in sources):
        order.refuse_wrong_order(tables[0].total(order.witness_sums, sources, *tables[1:]), sources)
    joined = tables[0].map(align, sources, *tables[1:])
    del tables
    found = joined.total(attrgetter("audit"))
    audit.refuse_disagreement(found, sources, plan.problem)
    audit.refuse_shifted_ids(found, sources)
    if config.missing == "refuse":
        audit.refuse_missing(found, sources)
    rows, listed = found["rows",]
    if not rows:
        raise InputError(f"{sources[0].name}: no row is complete in every file. Check that the files share their ids.")

    owners = {model: source for source in sources for model in source.roles.models}
    outputs = [owners[model].roles.models[model] for model in range(len(project.models))]
    settings = [model.settings for model in project.models]
    shared = {role: names for source in reversed(sources) for role, names in source.roles.shared.items()}
    parts = joined.map(_dataset, outputs, settings, plan.problem, shared.get("fold", []), bool(config.examples))
    test_set = joined.total(_fingerprint, plan.problem) % 2**64
    del joined
    if "weight" in shared and not parts.total(lambda data: float(np.sum(data.weight))):
        raise InputError(
            f"{sources[0].name}, column {quote(shared['weight'][0])}: every weight is 0. Check the column."
        )
    thresholds = []
    for model, own in enumerate(outputs):
        _refuse_wrong_guess(parts, model, own, settings[model], owners[model], sources[0], plan.problem)
        thresholds.append(predictions.find_threshold(parts, model, settings[model], own, plan.problem))
    unsteady = {key[1] for key in found if key[0] == "differ"}
    sliceable = dict.fromkeys(name for source in sources for name in source.roles.extras)
    nameless = (entry[0] for key, entry in found.items() if key[0] == "empty" and key[2] in sources[key[1]].roles.id)
    return Loaded(
        parts=parts.map(predictions.apply_thresholds, thresholds, plan.problem),
        plan=plan,
        sources=sources,
        outputs=outputs,
        thresholds=thresholds,
        predicted_rows=[found["predicted", model] for model in range(len(outputs))],
        unlabelled_rows=[found["unlabelled", model] for model in range(len(outputs))],
        known_rows=found["actual",],
        rows=rows,
        left_out=listed - rows + max(nameless, default=0),
        test_set=f"{test_set:016x}",
        shared=shared,
        searchable=[name for name in sliceable if Field("slice", (), item=name).key not in unsteady],
    )


def _cluster_repeats(sources: list[Source]) -> None:
    """With `id: [repeat, row]`, the repeats of a row are not independent of each other."""
    if not any("cluster" in source.roles.shared for source in sources):
        for roles in (source.roles for source in sources):
            folds = roles.shared.get("fold", [])
            rest = [name for name in roles.id if name not in folds and not conventions.REPEAT.fullmatch(fold(name))]
            if 0 < len(rest) < len(roles.id):
                roles.shared["cluster"] = rest


def _dataset(
    joined: Joined, outputs: list[Outputs], settings: list[Model], problem: Problem, folds: list[str], keep_ids: bool
) -> Dataset:
    def arrays(role: str, model: int | None = None) -> list[Any]:
        prefix = f"{role}:{model}:"
        return [arrow.to_numpy(column) for key, column in joined.columns.items() if key.startswith(prefix)]

    def groups(column: Any) -> Any:
        column = arrow.single(column)
        if pa.types.is_dictionary(column.type):
            return Categories(column.dictionary.to_pylist(), arrow.to_numpy(column.indices))
        return arrow.to_numpy(column)

    slices = {key.split(":", 2)[2]: column for key, column in joined.columns.items() if key.startswith("slice:")}
    actual = np.stack(arrays("actual")) == 1 if problem.task == "multilabel" else arrays("actual")[0]
    return Dataset(
        actual=actual,
        runs=[
            predictions.interpret(actual, arrays("predicted", m), arrays("score", m), outputs[m], settings[m], problem)
            for m in range(len(outputs))
        ],
        weight=next(iter(arrays("weight")), None),
        unit=next(iter(arrays("cluster")), arrow.to_numpy(joined.columns["hash"])),
        time=next(iter(arrays("time")), None),
        columns={name: groups(column) for name, column in slices.items()},
        folds=[groups(joined.columns[Field("fold", (), item=k).key]) for k in range(len(folds))],
        ids=arrow.single(joined.columns.get(ID, joined.columns["position"])) if keep_ids else None,
    )


def _fingerprint(joined: Joined, problem: Problem) -> int:
    """The same for the same ids and actual values, whatever the order of rows and classes."""
    hashes = arrow.to_numpy(joined.columns["hash"])
    labels = hash_text(pa.array(problem.classes, pa.string()))
    total = 0
    for k, column in enumerate(c for key, c in joined.columns.items() if key.startswith("actual:")):
        for rows in blocks(len(hashes)):
            values = arrow.to_numpy(column[rows])
            if problem.task == "regression":
                bits = values.view(np.uint64)
            else:
                bits = labels[k] * values.astype(np.uint64) if problem.task == "multilabel" else labels.take(values)
            total += checksum(mix(hashes[rows] ^ bits))
    return total


def _refuse_wrong_guess(
    parts: Parts[Dataset],
    model: int,
    outputs: Outputs,
    settings: Model,
    source: Source,
    first: Source,
    problem: Problem,
) -> None:
    if outputs.score and outputs.score in outputs.guessed:
        vague = conventions.key(outputs.score) == conventions.VAGUE_SCORE
        if outputs.predicted:
            predictions.refuse_wrong_score(parts, model, outputs, problem, source.name)
        elif vague and not settings.model_fields_set & {"threshold", "scale"}:
            predictions.refuse_bare_confidence(parts, model, outputs.score, source.name)
    like_actual = {*map(conventions.key, first.roles.actual), *conventions.NAMES["actual"]}
    suspects = [name for name in outputs.predicted if name in outputs.guessed and conventions.key(name) in like_actual]
    if suspects and not parts.total(lambda data: int(np.count_nonzero(data.actual != data.runs[model].predicted))):
        name = "'{class}'" if problem.task == "multilabel" else flow(suspects[0])
        raise InputError(
            f"{source.name}: {quote(suspects[0])} is named like the actual values and equals them, so the file looks "
            f"like a copy of the truth. If these really are predictions, set `columns: {{predicted: {name}}}`."
        )
