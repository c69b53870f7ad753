"""Reading one label a row: the classes, the positive one, and the code of each label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from reporter.config.keys import MAX_CLASSES
from reporter.core.dataset import Problem
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import Classes, in_order, is_number, known_pair, one_spelling
from reporter.data.questions import Answer, Questions, ask
from reporter.data.reading import Coding, Evidence, Field, Reading, RunCoding
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.data.values import cells
from reporter.errors import InputError
from reporter.results.rows import Finding, finding
from reporter.tasks import columns, refusals
from reporter.tasks.classification import coding, doubts
from reporter.tasks.classification.binding import Bound, bind_binary, bind_multiclass, named_classes
from reporter.tasks.classification.thresholds import with_thresholds
from reporter.tasks.label_survey import Labels

SCORE_WORDS = {
    "probability": "probabilities",
    "logit": "logits",
    "rank": "rank scores",
    "reversed": "reversed rank scores",
}


def _code_binary(evidence: Evidence) -> Coding:
    labels, config, questions = Labels(evidence), evidence.project.config, Questions()
    with questions.gathering():
        doubts.refuse_marks(labels)
    with questions.gathering():
        classes = Classes(_pair(labels))
        positive = _positive(labels, classes)
    questions.ask()
    bound = {id(member): bind_binary(member, labels, classes, positive) for member in evidence.members}
    costs = (config.costs.false_positive, config.costs.false_negative) if config.costs else None
    problem = Problem("binary", classes.labels, _strays(labels, classes, bound), positive, costs=costs)
    coder = _Coder(labels, classes, problem, bound)
    why = "as the config says" if config.positive else "by convention"
    notes = {"Positive class": f"{quote(classes.labels[positive])}, {why}."}
    return Coding(problem, coder.actual, coder.run, coder.finish, notes)


def _code_multiclass(evidence: Evidence) -> Coding:
    labels = Labels(evidence)
    doubts.refuse_marks(labels)
    detail = f" with the classes {quoted(in_order(labels.actual))}"
    refusals.refuse_settings(evidence, "multiclass", ("positive", "costs"), detail)
    named = Classes(_classes(labels))
    never_trained = [] if labels.stated else [label for label in labels.actual if label not in named]
    classes = Classes(in_order([*named.labels, *never_trained]) if never_trained else named.labels)
    bound = {id(member): bind_multiclass(member, labels, classes) for member in evidence.members}
    problem = Problem("multiclass", classes.labels, _strays(labels, classes, bound))
    coder = _Coder(labels, classes, problem, bound)
    return Coding(problem, coder.actual, coder.run, coder.finish, findings=list(_doubtful_task(labels, classes)))


def _doubtful_task(labels: Labels, classes: Classes) -> Iterator[Finding]:
    if labels.evidence.project.config.task or len(classes.labels) < 3 or not all(map(is_number, classes.labels)):
        return
    if not named_classes(labels):
        fix = "If they are amounts, set “task: regression”; if classes, “task: multiclass” removes this note."
        yield finding("task_guessed", None, f"Whole numbers were read as {len(classes.labels)} classes", fix)


def _classes(labels: Labels) -> list[str]:
    if len(labels.actual) > MAX_CLASSES:
        raise InputError(
            f"{labels.where}: it holds too many distinct labels (the limit is {MAX_CLASSES:,} classes). If these are "
            "ids, name the right column under `columns`; if they are amounts, set `task: regression`."
        )
    if len(set(labels.stated)) < len(labels.stated):
        message = "two of the classes are the same label, as 1 and 1.0 are. Keep one."
        raise labels.evidence.project.error(("classes",), message)
    spellings: dict[str, str] = {}
    for label in [] if labels.stated else sorted(labels.actual):
        if spellings.setdefault(fold(label), label) != label:
            merged = {fold(own): own for own in sorted(labels.actual, reverse=True)}
            raise ask(
                labels.place(label),
                f"the actual values hold both {quoted([spellings[fold(label)], label])}.",
                Answer("To merge them", {"classes": in_order(merged.values())}),
                Answer("To keep them apart", {"classes": in_order(labels.actual)}),
            )
    return named_classes(labels) or in_order(labels.actual)


def _pair(labels: Labels) -> list[str]:
    """Where the actual values have one class, the other is its usual partner, or what is predicted or positive."""
    classes = [
        label for label in _classes(labels) if label in labels.stated or label not in conventions.UNLABELLED_MARKS
    ]
    if len(classes) == 1:
        pair = known_pair(one_spelling({*classes, *labels.predicted})) or known_pair(classes)
        others = {*labels.predicted, cells.label(labels.evidence.project.config.positive or classes[0])}
        classes = list(pair or in_order([*classes, *(label for label in others if label not in Classes(classes))]))
    if len(classes) != 2:
        raise InputError(
            f"{labels.odd_place}: a binary task has two classes, and here are {quoted(classes)}. "
            "List both under `classes`, or change `task`."
        )
    return classes


def _positive(labels: Labels, classes: Classes) -> int:
    project, pair = labels.evidence.project, known_pair(classes.labels)
    if (wanted := project.config.positive) is None:
        if pair is None:
            answers = (Answer(f"For {quote(label)}", {"positive": label}) for label in reversed(classes.labels))
            raise ask(
                labels.where, f"which of {quoted(classes.labels)} is the positive class, the one to find?", *answers
            )
        wanted = pair[1]
    if (index := classes.find(cells.label(wanted))) is None:
        raise project.error(("positive",), f"{quote(wanted)} is no class. {did_you_mean(wanted, classes.labels)}")
    return index


def _strays(labels: Labels, classes: Classes, bound: Mapping[int, Bound]) -> list[str]:
    """The predicted labels that are no class."""
    strays: set[str] = set()
    for member in labels.evidence.members:
        if column := bound[id(member)].predicted:
            doubts.refuse_other_coding(member, column, labels, classes)
            strays.update(label for label in labels.of(member.table, column) if label not in classes)
    return in_order(strays)


@dataclass(frozen=True)
class _Coder:
    labels: Labels
    classes: Classes
    problem: Problem
    bound: Mapping[int, Bound]  # by the id of the member

    def actual(self, table: Table) -> list[Field]:
        return [self._labels("actual", table, name, []) for name in table.layout.claim.actual]

    def _labels(self, role: str, table: Table, column: str, strays: Sequence[str]) -> Field:
        """A label that gets no code is refused when the rows are coded, with its line."""
        present, others = self.labels.of(table, column), {s: k for k, s in enumerate(strays, len(self.classes.labels))}
        known: dict[str, int | None] = {"": None}
        for written, label in self.labels.spellings(table, column).items():
            code = others.get(label, self.classes.find(label))
            if label not in present:
                known[written] = None
            elif code is not None and not cells.SPREADSHEET_ERROR.fullmatch(label):
                known[written] = code
        expected = f"is none of the classes {quoted(self.classes.labels)}. Correct the cell, or list all the `classes`."
        return Field(role, (column,), partial(coding.codes, table.source, known, expected))

    def run(self, member: Member) -> RunCoding:
        bound, settings, problem = self.bound[id(member)], member.input.settings, self.problem
        scores = list(self._scores(member, bound))
        if not (bound.predicted or scores):
            raise refusals.no_predictions(member, problem.task)
        if problem.positive is None or not scores:
            refusals.refuse_threshold(member, f"this is a {problem.task} task{'' if scores else ' with no scores'}")
        fields = [self._labels("predicted", member.table, bound.predicted, problem.strays)] if bound.predicted else []
        gives = {
            "predicted": bound.predicted or problem.positive is None,
            "scores": scores,
            "probabilities": scores and settings.scale in coding.PROBABLE,
        }
        predict = coding.predict_multiclass if problem.positive is None else coding.predict_binary
        return RunCoding(
            fields=[*fields, *scores],
            predict=partial(predict, problem, settings.scale),
            outputs=frozenset(kind for kind, given in gives.items() if given),
            reading="; ".join(self._reading(member, bound)),
            check=partial(coding.check, problem, settings.scale),
        )

    def _scores(self, member: Member, bound: Bound) -> Iterator[Field]:
        convert = partial(coding.scores, member.table.source, member.input.settings)
        if bound.confidence:
            yield Field("confidence", (bound.confidence,), partial(convert, None))
        if bound.score:
            yield Field(
                "score", (bound.score,), partial(convert, None), self.problem.classes[self.problem.positive or 0]
            )
        for label, cell in bound.probabilities.items():
            prepare = None if cell.entry is None else coding.vectors
            yield Field("score", (cell.column,), partial(convert, cell.entry), label, prepare)

    def _reading(self, member: Member, bound: Bound) -> Iterator[str]:
        settings = member.input.settings
        if bound.predicted and not settings.threshold:
            yield f"labels from {quote(bound.predicted)}"
        if scores := [*map(str, bound.probabilities.values()), *filter(None, [bound.score])]:
            yield f"{SCORE_WORDS[settings.scale]} from {quoted(scores, 3)}"
        absent = [label for label in self.classes.labels if label not in bound.probabilities]
        if bound.probabilities and absent and len(self.classes.labels) > 2:
            yield f"no probability for {quoted(absent, 3)}"
        if bound.confidence:
            yield f"the predicted class's probability from {quote(bound.confidence)}"
        if not bound.predicted and self.problem.positive is None:
            yield "the label is the most probable class"
        if settings.relabel:
            yield f"recoded {quoted((f'{old} to {new}' for old, new in settings.relabel.items()), 4)}"

    def finish(self, sample: Sample, members: Sequence[Member]) -> Sample:
        first = self.labels.evidence.tables[0]
        for index, member in enumerate(members):
            doubts.refuse_foreign_labels(sample, index, member, self.bound[id(member)])
            doubts.refuse_wrong_score(sample, index, member, self.bound[id(member)])
        if self.problem.positive is not None:
            sample = with_thresholds(sample)
        for index, member in enumerate(members):
            if self.bound[id(member)].predicted:
                refusals.refuse_copy_of_truth(sample, index, member, first)
            doubts.refuse_predicted_actual(sample, index, member, self.bound[id(member)], member.table is first)
        return sample


BINARY = Reading(columns.claim, _code_binary)
MULTICLASS = Reading(partial(columns.claim, numeric=False), _code_multiclass)
