"""Settling the task, its classes, and what each model's columns mean. A guess that the data contradicts is refused."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from reporter.config import MAX_CLASSES, Task
from reporter.data import cells, conventions
from reporter.data.classes import Classes, in_order, is_fraction, is_number, known_pair, one_spelling, present
from reporter.data.roles import Outputs
from reporter.data.sources import Source
from reporter.data.survey import Seen
from reporter.dataset import Problem
from reporter.errors import InputError
from reporter.project import Project
from reporter.text import did_you_mean, fold, quote, quoted

MAX_GUESSED_CLASSES = 20
FLAGS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


@dataclass
class Plan:
    problem: Problem
    why: str  # how the task was settled
    doubtful: bool = False  # whole numbers that could also be a regression
    codes: dict[tuple[int, str], dict[str, int | None]] = field(default_factory=dict)  # (source, column): label: code


class Planner:
    def __init__(self, project: Project, sources: list[Source], seen: list[Seen]) -> None:
        self.project, self.config, self.sources, self.seen = project, project.config, sources, seen
        self.stated = [cells.label(label) for label in self.config.classes or []]
        self.actual_columns = [(at, name) for at, source in enumerate(sources) for name in source.roles.actual]
        self.actual: set[str] = set()
        self.actual = one_spelling({label for at, name in self.actual_columns for label in self.labels(at, name)})
        self.where = f"{sources[0].name}, column {quote(self.actual_columns[0][1])}"

    def labels(self, at: int, column: str) -> set[str]:
        return present(self.seen[at]["labels", column], {*self.stated, *self.actual})

    def fractional(self, at: int, column: str) -> bool:
        """Fractions, unless they are labels: 1.5 beside mostly words, or among the listed classes."""
        labels, decimal = self.labels(at, column).difference(self.stated), self.sources[at].decimal
        return any(is_fraction(text, decimal) for text in labels) and 2 * sum(map(is_number, labels)) >= len(labels)

    def models(self) -> Iterator[tuple[int, int, Outputs]]:
        """Each model's source, its index in the config, and its columns."""
        return (
            (at, m, outputs) for at, source in enumerate(self.sources) for m, outputs in source.roles.models.items()
        )

    def predicted(self) -> set[str]:
        columns = ((at, name) for at, _, outputs in self.models() for name in outputs.predicted)
        return {label for at, name in columns if not self.fractional(at, name) for label in self.labels(at, name)}

    def settle(self) -> Plan:
        if not self.actual:
            raise InputError(f"{self.where}: every actual value is missing. Check the job that wrote it.")
        if self.config.task == "multilabel":
            plan = self._multilabel()
        else:
            if self.config.task != "regression":
                for at, _, outputs in self.models():
                    self._bind_probabilities(at, outputs)
            task, why, doubtful = self._task()
            plan = Plan(Problem("regression"), why) if task == "regression" else self._single_label(task, why)
            plan.doubtful = doubtful
        self._check_settings(plan.problem.task, plan.why)
        return plan

    def _bind_probabilities(self, at: int, outputs: Outputs) -> None:
        """Choose among the columns that are named like classes."""
        name = self.sources[at].name
        if outputs.vector:
            outputs.probabilities = {
                k: f"{outputs.vector}[{k}]" for k in in_order(self.seen[at]["labels", outputs.vector])
            }
        labels = self.stated or in_order(one_spelling(self.actual | set(known_pair(self.actual) or ())))
        known = Classes(labels)
        predicted = {fold(label) for column in outputs.predicted for label in self.labels(at, column)}
        amounts = self._continuous() or any(self.fractional(at, column) for column in outputs.predicted)
        sure, likely = {}, {}
        for prefix, found in outputs.candidates.items():
            matched = {label: column for label, column in found.items() if label in known or fold(label) in predicted}
            covered = len({known.find(label) for label in matched} - {None})
            stated = not outputs.guessed & set(found.values())
            whole = prefix in conventions.PROBABILITY_PREFIXES or prefix in outputs.summing
            alone = not (outputs.predicted or outputs.score) or prefix in ("p", "p_")
            if whole and covered and not covered < len(labels) == len(found):
                sure[prefix] = found
            elif (stated and not covered) or (whole and len(found) > 1 and not amounts):
                raise InputError(
                    f"{name}: the columns {quoted(found.values(), 4)} are not named after the classes "
                    f"{quoted(labels, 4)}, and position is no guide. "
                    f"Map them: `columns: {{probabilities: {{{labels[0]}: NAME, ...}}}}`."
                )
            elif covered == len(labels) > 1 or (covered and (stated or (len(labels) == 2 and alone))):
                likely[prefix] = matched
        sure = sure or likely
        if len(sure) > 1:
            patterns = [f"{prefix}{{class}}" for prefix in sure]
            raise InputError(
                f"{name}: {quoted(patterns)} could each be the probabilities. "
                f"Choose one: `columns: {{probabilities: '{patterns[0]}'}}`."
            )
        outputs.probabilities = next(iter(sure.values()), outputs.probabilities)
        outputs.candidates = {}

    def _continuous(self) -> bool:
        return any(self.fractional(at, name) for at, name in self.actual_columns)

    def _named_classes(self) -> list[str]:
        """The classes that the config lists, or else those of the probability columns."""
        widest = max((list(outputs.probabilities) for _, _, outputs in self.models()), key=len)
        if self.stated or len(widest) < 2:
            return self.stated
        actual = Classes(self.actual)
        return in_order(label if (at := actual.find(label)) is None else actual.labels[at] for label in widest)

    def _task(self) -> tuple[Task, str, bool]:
        if self.config.task:
            return self.config.task, "as the config says", False
        if named := self._named_classes():
            origin = "the config lists" if self.stated else "the probability columns name"
            return "binary" if len(named) <= 2 else "multiclass", f"{origin} {len(named)} classes", False
        if self._continuous():
            return "regression", "the actual values hold fractions", False
        if len(self.actual) == 2 or known_pair(self.actual) or (self.config.positive and len(self.actual) == 1):
            return "binary", f"the actual values are {quoted(in_order(self.actual))}", False
        if not all(map(is_number, self.actual)):
            return "multiclass", "the actual values are text labels", False
        if any(self.fractional(at, name) for at, _, outputs in self.models() for name in outputs.predicted):
            return "regression", "the predictions hold fractions", False
        if len(self.actual) > MAX_GUESSED_CLASSES:
            raise InputError(
                f"{self.where}: the actual and predicted values are whole numbers, more than {MAX_GUESSED_CLASSES} "
                "distinct ones, so they could be amounts or classes. Set `task: regression` or `task: multiclass`."
            )
        return "multiclass", f"both sides are whole numbers, with {len(self.actual)} distinct actual values", True

    def _classes(self, task: Task) -> list[str]:
        if len(self.actual) > MAX_CLASSES or (
            self._continuous() and not self.stated and len(self.actual) > MAX_GUESSED_CLASSES
        ):
            raise InputError(
                f"{self.where}: it holds too many distinct labels (the limit is {MAX_CLASSES:,} classes). If these are "
                "ids, name the right column under `columns`; if they are amounts, set `task: regression`."
            )
        if len(set(self.stated)) < len(self.stated):
            raise self.project.error(("classes",), "two of the classes are the same label, as 1 and 1.0 are. Keep one.")
        spellings: dict[str, str] = {}
        for label in sorted(self.actual) * (not self.stated):
            if spellings.setdefault(fold(label), label) != label:
                raise InputError(
                    f"{self.where}: the actual values hold both {quoted([spellings[fold(label)], label])}. List the "
                    "`classes`: with both spellings they stay apart, with one they merge."
                )
        labels = self._named_classes() or in_order(self.actual)
        if task == "binary" and len(labels) == 1:
            pair = known_pair(one_spelling({*labels, *self.predicted()})) or known_pair(labels)
            others = {*self.predicted(), cells.label(self.config.positive or labels[0])}
            labels = list(pair or in_order([*labels, *(label for label in others if label not in Classes(labels))]))
        if task == "binary" and len(labels) != 2:
            raise InputError(
                f"{self.where}: a binary task has two classes, and here are {quoted(labels)}. "
                "List both under `classes`, or change `task`."
            )
        return labels

    def _positive(self, classes: Classes) -> int:
        pair, wanted = known_pair(classes.labels), self.config.positive
        if wanted is None and pair is None:
            raise InputError(
                f"{self.where}: which of {quoted(classes.labels)} is the positive class, the one to find? "
                f"Set it, as in `positive: {classes.labels[1]}`."
            )
        index = classes.find(cells.label(wanted) if wanted is not None else pair[1] if pair else "")
        if index is None:
            raise self.project.error(
                ("positive",), f"{quote(wanted)} is no class. {did_you_mean(wanted or '', classes.labels)}"
            )
        return index

    def _single_label(self, task: Task, why: str) -> Plan:
        classes = Classes(self._classes(task))
        positive = self._positive(classes) if task == "binary" else 1
        for at, model, outputs in self.models():
            if task == "binary":
                self._binary_outputs(at, model, outputs, classes, positive)
            else:
                self._multiclass_outputs(at, outputs, classes)
        strays = in_order(label for label in self.predicted() if label not in classes)
        costs = (given.false_positive, given.false_negative) if (given := self.config.costs) else None
        plan = Plan(Problem(task, classes.labels, strays, positive, costs), why)
        for at, name in self.actual_columns:
            self._assign(
                plan, at, name, {label: k for label in self.labels(at, name) if (k := classes.find(label)) is not None}
            )
        for at, _, outputs in self.models():
            for name in outputs.predicted:
                labels = self.labels(at, name)
                self._check_coding(f"{self.sources[at].name}, column {quote(name)}", labels, classes)
                codes = {label: code for code, label in enumerate(strays, len(classes.labels))}
                self._assign(plan, at, name, codes | {t: k for t in labels if (k := classes.find(t)) is not None})
        return plan

    def _assign(self, plan: Plan, at: int, column: str, codes: dict[str, int]) -> None:
        """Missing labels get None. One with no entry at all is refused when the rows are encoded, with its line."""
        missing = self.seen[at]["labels", column] - self.labels(at, column)
        usable = {label: code for label, code in codes.items() if not cells.SPREADSHEET_ERROR.fullmatch(label)}
        plan.codes[at, column] = {**usable, **dict.fromkeys([*missing, ""])}

    def _check_coding(self, where: str, labels: Collection[str], classes: Classes) -> None:
        strays = in_order(label for label in labels if label not in classes)
        hit = {classes.find(label) for label in labels}
        never = [label for index, label in enumerate(classes.labels) if index not in hit and label in self.actual]
        if len(labels) > MAX_CLASSES:
            raise InputError(
                f"{where}: it holds more than the limit of {MAX_CLASSES:,} labels. "
                "If these are ids, name the right column under `columns`."
            )
        if strays and never and (len(strays) == len(labels) or any(map(is_number, strays))):
            raise InputError(
                f"{where}: it predicts {quoted(strays, 4)}, which the actual values lack, and never "
                f"{quoted(never, 4)}. The file may use another coding. Recode it, or list every label under `classes` "
                "if these are classes too."
            )

    def _fractions_are_scores(self, at: int, model: int, outputs: Outputs, classes: Classes) -> None:
        name = outputs.predicted[0]
        settings = self.project.models[model].settings
        has_scores = bool(outputs.score or outputs.probabilities)
        wants_scores = not has_scores and (settings.threshold or settings.scale != "probability")
        if self.fractional(at, name) or (wants_scores and not all(label in classes for label in self.labels(at, name))):
            others = [*filter(None, [outputs.score]), *outputs.probabilities.values()]
            if others and (name in outputs.guessed) == (others[0] in outputs.guessed):
                raise InputError(
                    f"{self.sources[at].name}: {quote(name)} holds fractions, so it and {quote(others[0])} could each "
                    f"be the score. Choose one: `columns: {{score: {others[0]}}}`."
                )
            if not (others and name in outputs.guessed):
                outputs.score, outputs.probabilities = name, {}
            outputs.predicted = []

    def _binary_outputs(self, at: int, model: int, outputs: Outputs, classes: Classes, positive: int) -> None:
        if outputs.predicted:
            self._fractions_are_scores(at, model, outputs, classes)
        if outputs.probabilities:
            self._order_probabilities(at, outputs, classes)
            outputs.score = outputs.score if outputs.score not in outputs.guessed else None
        if outputs.score or outputs.probabilities or not outputs.predicted:
            outputs.confidence = None
        if outputs.score:
            outputs.probabilities = {}
        pair = known_pair(classes.labels)
        if outputs.score in outputs.guessed and pair and pair[1] != classes.labels[positive]:
            raise InputError(
                f"{self.sources[at].name}: {quote(outputs.score)} is usually the score of {quote(pair[1])}, but "
                f"`positive` is {quote(pair[0])}. Set `columns: {{score: {outputs.score}}}` if it is the score of "
                f"{quote(pair[0])}, or else `columns: {{probabilities: {{{pair[1]}: {outputs.score}}}}}`."
            )

    def _multiclass_outputs(self, at: int, outputs: Outputs, classes: Classes) -> None:
        name = self.sources[at].name
        if outputs.score and outputs.score not in outputs.guessed:
            raise InputError(
                f"{name}: `score` is for binary tasks, and the classes here are {quoted(classes.labels)}. "
                "Use `probabilities`, with a column per class, or correct the labels."
            )
        for column in (column for column in outputs.predicted if self.fractional(at, column)):
            raise InputError(
                f"{name}, column {quote(column)}: it holds fractions, but the actual values are the labels "
                f"{quoted(classes.labels)}. "
                "Correct a label that does not belong, or name the predicted labels under `columns`."
            )
        outputs.score = outputs.confidence = None
        if outputs.probabilities:
            self._order_probabilities(at, outputs, classes)
            if absent := [label for label in classes.labels if label not in outputs.probabilities]:
                raise InputError(
                    f"{name}: no column holds the probability of {quoted(absent)}. "
                    "Add it, or set `columns.probabilities`."
                )

    def _order_probabilities(self, at: int, outputs: Outputs, classes: Classes) -> None:
        """Key the columns by their class's own spelling, in the order of the classes."""
        found = {classes.find(label): column for label, column in outputs.probabilities.items()}
        if None in found or len(found) < len(outputs.probabilities):
            raise InputError(
                f"{self.sources[at].name}: the probabilities are for {quoted(outputs.probabilities)}, but the classes "
                f"are {quoted(classes.labels)}. Correct `classes`, or map each class to its column under "
                "`columns.probabilities`."
            )
        outputs.probabilities = {label: found[index] for index, label in enumerate(classes.labels) if index in found}

    def _multilabel(self) -> Plan:
        plan = Plan(Problem("multilabel", list(self.config.classes or [])), "as the config says")
        columns = list(self.actual_columns)
        for at, _, outputs in self.models():
            if not outputs.probabilities and any(self.fractional(at, name) for name in outputs.predicted):
                outputs.probabilities, outputs.predicted = dict(zip(self.stated, outputs.predicted, strict=True)), []
            if outputs.score or (
                outputs.probabilities and set(map(cells.label, outputs.probabilities)) != set(self.stated)
            ):
                raise InputError(
                    f"{self.sources[at].name}: a multilabel task needs `probabilities` for every class, and no `score`."
                )
            named = {cells.label(label): column for label, column in outputs.probabilities.items()}
            outputs.probabilities = {label: named[label] for label in self.stated if named}
            columns += [(at, name) for name in outputs.predicted]
        for at, name in columns:
            self._assign(plan, at, name, {t: FLAGS[fold(t)] for t in self.labels(at, name) if fold(t) in FLAGS})
        return plan

    def _check_settings(self, task: Task, why: str) -> None:
        """Keys that the task has no use for show that it is not the task that the user has in mind."""
        misplaced = [key for key in ("positive", "costs") if getattr(self.config, key) and task != "binary"]
        misplaced += ["classes"] * bool(self.stated and task == "regression")
        for key in misplaced:
            found = f" with the classes {quoted(in_order(self.actual))}" * (task == "multiclass")
            raise self.project.error(
                (key,), f"this does not apply to a {task} task{found} ({why}). Remove it, or check the data and `task`."
            )
        for at, model, outputs in self.models():
            name, threshold = self.sources[at].name, self.project.models[model].settings.threshold
            if task == "regression":
                outputs.score, outputs.confidence, outputs.vector, outputs.probabilities = None, None, None, {}
            if not (outputs.predicted or outputs.score or outputs.probabilities):
                raise InputError(
                    f"{name}: none of its columns ({quoted(self.sources[at].names, 20)}) is known to hold the "
                    "predictions "
                    f"of a {task} task ({why}). Name it with `columns: {{predicted: NAME}}`, or set `task`."
                )
            scored = outputs.score or outputs.probabilities or outputs.confidence
            if threshold and not (
                scored and (task == "binary" or (task == "multilabel" and threshold.value is not None))
            ):
                raise InputError(
                    f"{name}: `threshold` needs a binary task with scores (multilabel: a plain number), and this is a "
                    f"{task} task{'' if scored else ' with no scores'}. Remove it, or name `columns.score`."
                )
