"""The groupings of a sample besides the overall one, and which metrics are measured in each."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reporter.analysis import slicing
from reporter.analysis.choose import Choice
from reporter.analysis.slicing import Coder
from reporter.config.keys import Config, Cut, Gate
from reporter.config.project import Project
from reporter.core.groups import Grouper
from reporter.core.measure import Request
from reporter.core.sums import Grouping
from reporter.core.text import quote, quoted
from reporter.data.study import Sample, Study
from reporter.tasks import facts
from reporter.tasks.registry import TASKS

MAX_CLASS_SLICE_CELLS = 200  # groups × classes; past this, per-class values in a slice are kept only for gates
MAX_MODEL_SLICE_CELLS = 10_000  # groups × models × test sets; past this, a slice has the primary and gated metrics
MAX_PARTITIONED_GROUPS = 50


def slices_of(config: Config, sample: Sample) -> list[list[Cut]]:
    """The config's, and then those of the task's own that it lacks."""
    declared = config.declared_slices
    unbinned = {cuts[0].column for cuts in declared if len(cuts) == 1 and not cuts[0].edges}
    return [*declared, *([cut] for cut in sample.slices if cut.column not in unbinned)]


def refuse_shifting_bins(project: Project, coders: Mapping[str, Coder]) -> None:
    """Quartiles move from date to date, so their groups would never have a past for `max_drop` to judge by."""
    config = project.config
    for index, gate in enumerate(config.gates):
        for cut in config.cuts_of(gate):
            if gate.max_drop is not None and not cut.edges and (coder := coders[repr(cut)]).binned:
                edges = ", ".join(f"{edge:.12g}" for edge in np.asarray(coder.edges))
                raise project.error(
                    ("gates", index, "slice"),
                    f"`max_drop` needs the same groups on every date, but {quote(cut.column)} is cut at its quartiles. "
                    f"Under `slices`, give it `edges: [{edges}]`.",
                )


def group_requests(
    project: Project, study: Study, sample: Sample, choice: Choice, grouper: Grouper, coders: Mapping[str, Coder]
) -> Iterator[Request]:
    """For the slices, the folds and the periods."""
    config = project.config
    for cuts in slices_of(config, sample):
        grouping = slicing.crossing(grouper, "declared", [coders[repr(cut)] for cut in cuts])
        _refuse_many_ranked_groups(project, sample, grouping)
        gates = [gate for gate in config.gates if config.cuts_of(gate) == cuts]
        yield _slice_request(grouping, gates, study, sample, choice)
    usual = [metric for metric in choice.metrics.values() if metric.in_groups and metric is not facts.rows]
    if columns := sample.roles.get("fold"):
        folds = [slicing.make_coder(sample.parts, Cut(column=name), fold=at) for at, name in enumerate(columns)]
        grouping = slicing.crossing(grouper, "fold", folds)
        _refuse_many_ranked_groups(project, sample, grouping)
        yield Request(grouping, usual, choice.metrics)
    if "time" in sample.roles and choice.primary in usual:
        yield Request(slicing.periods(grouper, sample.roles["time"][0], sample.dated), [choice.primary])


def _slice_request(grouping: Grouping, gates: Sequence[Gate], study: Study, sample: Sample, choice: Choice) -> Request:
    wanted = {choice.primary.id, *(gate.metric for gate in gates)}
    if any(gate.compares_groups for gate in gates):
        wanted.update(metric.id for metric in TASKS[study.task].fairness)
    if len(grouping.groups) * len(study.models) * len(study.test_sets) <= MAX_MODEL_SLICE_CELLS:
        wanted.update(name for name in choice.metrics if name != facts.rows.id)
    by_class = {gate.metric for gate in gates if gate.label is not None}
    if len(grouping.groups) * len(sample.problem.classes) <= MAX_CLASS_SLICE_CELLS:
        by_class = wanted
    metrics = [metric for name, metric in choice.metrics.items() if metric.in_groups and name in wanted]
    return Request(grouping, metrics, by_class)


def _refuse_many_ranked_groups(project: Project, sample: Sample, grouping: Grouping) -> None:
    scored = any("scores" in run.outputs for run in sample.runs)
    if scored and len(sample.parts) > 1 and len(grouping.groups) > MAX_PARTITIONED_GROUPS:
        raise project.error(
            ("engine",),
            f"Dask ranks scores in at most {MAX_PARTITIONED_GROUPS} groups a slice, and {quoted(grouping.columns)} "
            f"has {len(grouping.groups):,}. Slice more coarsely, or use `engine: memory`.",
        )
