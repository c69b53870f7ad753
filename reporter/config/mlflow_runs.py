"""An MLflow experiment as inputs: which of its runs count, and the model and run that each stands for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reporter.config.inputs import Input
from reporter.config.keys import MAX_MODELS, Mlflow, Model
from reporter.config.metadata import common_settings, typed
from reporter.config.mlflow_store import Artifact, artifacts_of, runs_of, store_of
from reporter.config.patterns import as_regex
from reporter.config.yaml_text import Place
from reporter.core.text import count, did_you_mean, listing, natural, quote, quoted, tidy
from reporter.errors import InputError

NOT_FINISHED = {"FAILED": "failed", "KILLED": "killed"}  # the others are running or scheduled


@dataclass(frozen=True)
class Training:
    """A run in MLflow's sense that the report uses."""

    name: str
    parameters: Mapping[str, str]
    files: Mapping[str, Artifact]


Trainings = dict[str, dict[str | None, Training]]  # by model, then by run


def mlflow_inputs(model: Model, source: Mlflow, entry: Place, folder: Path) -> tuple[list[Input], list[str]]:
    """The inputs, and a sentence that names the runs that were left out, if any were."""
    store = store_of(source, folder)
    trainings, skipped = _sorted_out(runs_of(source, store), source, store)
    reasons = "; ".join(f"{count(len(names), 'run')} {why} ({quoted(names)})" for why, names in skipped.items())
    if not trainings:
        problem = f"Left out: {reasons}." if skipped else "Check `filter`, or log a run."
        raise InputError(f"the experiment {quote(source.experiment)} has no run to report on. {problem}")
    inputs = []
    for own_name in sorted(trainings, key=natural):
        name, runs = " ".join(filter(None, [model.name, own_name])), trainings[own_name]
        settings = model.model_copy(update={"metadata": _metadata(list(runs.values()), model, source)})
        for run in sorted(runs, key=lambda run: natural(run or "")):
            for path, file in sorted(runs[run].files.items(), key=lambda item: natural(item[0])):
                test_set = _test_set(path, source.artifact)
                inputs.append(Input(name, True, entry, settings, file, [file], file, run, test_set, []))
    return inputs, [f"Left out of the MLflow experiment {quote(source.experiment)}: {reasons}."] if skipped else []


def _sorted_out(runs: Sequence[Any], source: Mlflow, store: str) -> tuple[Trainings, dict[str, list[str]]]:
    """The runs to use, and the names of the others by the reason."""
    keys = [*source.model, *source.run]
    _refuse_unknown_keys(runs, keys)
    trainings: Trainings = defaultdict(dict)
    skipped = defaultdict(list)
    for run in runs:
        fields = _fields(run)
        if reason := _flaw(run, [key for key in keys if not fields.get(key)]):
            skipped[reason].append(fields["run_name"])
        elif not (files := artifacts_of(run, source.artifact, store)):
            skipped[f"without a file {quote(source.artifact)}"].append(fields["run_name"])
        else:
            training = Training(fields["run_name"], run.data.params, files)
            model, seed = _label(fields, source.model), _label(fields, source.run) or None
            if other := trainings[model].get(seed):
                raise _same_place(other, training, model, seed)
            trainings[model][seed] = training
        if len(trainings) > MAX_MODELS:
            raise InputError(f"the limit is {MAX_MODELS} models in a report. Set `model` and `run`, or a `filter`.")
    return trainings, skipped


def _fields(run: Any) -> dict[str, str]:
    """What `model` and `run` can name."""
    return {
        "run_name": run.info.run_name or run.info.run_id,
        "run_id": run.info.run_id,
        **{f"params.{key}": value for key, value in run.data.params.items()},
        **{f"tags.{key}": value for key, value in run.data.tags.items()},
    }


def _refuse_unknown_keys(runs: Sequence[Any], keys: Sequence[str]) -> None:
    known = {key for run in runs for key in _fields(run)}
    for key in keys:
        if runs and key not in known:
            raise InputError(f"no run has {quote(key)}. {did_you_mean(key, sorted(known))}")


def _flaw(run: Any, absent_keys: Sequence[str]) -> str | None:
    if run.info.lifecycle_stage == "deleted":
        return "deleted"
    if run.info.status != "FINISHED":
        return NOT_FINISHED.get(run.info.status, "not finished")
    return f"without {listing(absent_keys)}" if absent_keys else None


def _label(fields: Mapping[str, str], keys: Sequence[str]) -> str:
    return " ".join(tidy(fields[key]) for key in keys)


def _test_set(path: str, pattern: str) -> str | None:
    fit = as_regex(pattern).fullmatch(path)
    return tidy(fit["test_set"]) if fit and "{test_set}" in pattern else None


def _same_place(first: Training, second: Training, model: str, run: str | None) -> InputError:
    keys = sorted({*first.parameters, *second.parameters})
    differing = [f"params.{key}" for key in keys if first.parameters.get(key) != second.parameters.get(key)]
    place = f"the run {quote(run)} of {quote(model)}" if run else f"the model {quote(model)}"
    advice = (
        f"They differ in {listing(differing)}. List a setting under `model` and a seed under `run`"
        if differing
        else "Their parameters are the same. Set `run: run_id` if they are separate trainings"
    )
    return InputError(f"{quoted([first.name, second.name])} are both {place}. {advice}, or choose one with `filter`.")


def _metadata(runs: Sequence[Training], model: Model, source: Mlflow) -> dict[str, Any]:
    """A model's parameters, and then the entry's own `metadata`."""
    parameters = [
        {key: typed(value) for key, value in sorted(run.parameters.items()) if f"params.{key}" not in source.run}
        for run in runs
    ]
    return common_settings(parameters) | (model.metadata if isinstance(model.metadata, dict) else {})
