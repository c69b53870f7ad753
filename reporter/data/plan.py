"""Settling the task, its classes and the code of each label. A guess that the data contradicts is refused."""

from dataclasses import dataclass, field

from reporter.config.keys import MAX_CLASSES, Task
from reporter.config.yaml_text import flow
from reporter.core.dataset import Problem
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data import binding
from reporter.data.classes import Classes, in_order, is_number, known_pair, one_spelling
from reporter.data.found import Found
from reporter.data.values import cells
from reporter.errors import InputError

MAX_GUESSED_CLASSES = 20
FLAGS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


@dataclass
class Plan:
    problem: Problem
    why: str  # how the task was settled
    doubtful: bool = False  # whole numbers that could also be a regression
    codes: dict[tuple[int, str], dict[str, int | None]] = field(default_factory=dict)  # (source, column): label: code


def settle(found: Found) -> Plan:
    if not found.actual:
        raise InputError(f"{found.where}: every actual value is missing. Check the job that wrote it.")
    if found.config.task == "multilabel":
        plan = _multilabel(found)
    else:
        if found.config.task != "regression":
            for at, _, outputs in found.models():
                binding.choose_probabilities(found, at, outputs)
        task, why, doubtful = _task(found)
        plan = Plan(Problem("regression"), why) if task == "regression" else _single_label(found, task, why)
        plan.doubtful = doubtful
    _check_settings(found, plan.problem.task, plan.why)
    return plan


def _named_classes(found: Found) -> list[str]:
    """The classes that the config lists, or else those of the probability columns."""
    widest = max((list(outputs.probabilities) for _, _, outputs in found.models()), key=len)
    if found.stated or len(widest) < 2:
        return found.stated
    actual = Classes(found.actual)
    return in_order(label if (at := actual.find(label)) is None else actual.labels[at] for label in widest)


def _task(found: Found) -> tuple[Task, str, bool]:
    if found.config.task:
        return found.config.task, "as the config says", False
    if named := _named_classes(found):
        origin = "the config lists" if found.stated else "the probability columns name"
        return "binary" if len(named) <= 2 else "multiclass", f"{origin} {len(named)} classes", False
    if found.continuous:
        return "regression", "the actual values hold fractions", False
    if len(found.actual) == 2 or known_pair(found.actual) or (found.config.positive and len(found.actual) == 1):
        return "binary", f"the actual values are {quoted(in_order(found.actual))}", False
    words = sorted(label for label in found.actual if not is_number(label))
    if 0 < len(words) < 3 and len(found.actual) - len(words) > MAX_GUESSED_CLASSES:
        raise InputError(
            f"{found.place(words[0])}: found {quote(words[0])} among numbers. Correct the cell, or empty it; if all "
            "these are classes, set `task: multiclass`."
        )
    if words:
        return "multiclass", "the actual values are text labels", False
    if any(found.fractional(at, name) for at, _, outputs in found.models() for name in outputs.predicted):
        return "regression", "the predictions hold fractions", False
    if len(found.actual) > MAX_GUESSED_CLASSES:
        raise InputError(
            f"{found.where}: the actual and predicted values are whole numbers, more than {MAX_GUESSED_CLASSES} "
            "distinct ones, so they could be amounts or classes. Set `task: regression` or `task: multiclass`."
        )
    return "multiclass", f"both sides are whole numbers, with {len(found.actual)} distinct actual values", True


def _classes(found: Found, task: Task) -> list[str]:
    if len(found.actual) > MAX_CLASSES or (
        found.continuous and not found.stated and len(found.actual) > MAX_GUESSED_CLASSES
    ):
        raise InputError(
            f"{found.where}: it holds too many distinct labels (the limit is {MAX_CLASSES:,} classes). If these are "
            "ids, name the right column under `columns`; if they are amounts, set `task: regression`."
        )
    if len(set(found.stated)) < len(found.stated):
        raise found.project.error(("classes",), "two of the classes are the same label, as 1 and 1.0 are. Keep one.")
    spellings: dict[str, str] = {}
    for label in sorted(found.actual) * (not found.stated):
        if spellings.setdefault(fold(label), label) != label:
            raise InputError(
                f"{found.place(label)}: the actual values hold both {quoted([spellings[fold(label)], label])}. "
                "List the `classes`: with both spellings they stay apart, with one they merge."
            )
    labels = _named_classes(found) or in_order(found.actual)
    if task == "binary" and len(labels) == 1:
        pair = known_pair(one_spelling({*labels, *found.predicted()})) or known_pair(labels)
        others = {*found.predicted(), cells.label(found.config.positive or labels[0])}
        labels = list(pair or in_order([*labels, *(label for label in others if label not in Classes(labels))]))
    if task == "binary" and len(labels) != 2:
        raise InputError(
            f"{found.odd_place}: a binary task has two classes, and here are {quoted(labels)}. "
            "List both under `classes`, or change `task`."
        )
    return labels


def _positive(found: Found, classes: Classes) -> int:
    pair, wanted = known_pair(classes.labels), found.config.positive
    if wanted is None and pair is None:
        raise InputError(
            f"{found.where}: which of {quoted(classes.labels)} is the positive class, the one to find? "
            f"Set it, as in `positive: {flow(classes.labels[1])}`."
        )
    index = classes.find(cells.label(wanted) if wanted is not None else pair[1] if pair else "")
    if index is None:
        raise found.project.error(
            ("positive",), f"{quote(wanted)} is no class. {did_you_mean(wanted or '', classes.labels)}"
        )
    return index


def _single_label(found: Found, task: Task, why: str) -> Plan:
    classes = Classes(_classes(found, task))
    positive = _positive(found, classes) if task == "binary" else None
    for at, model, outputs in found.models():
        if positive is not None:
            binding.bind_binary(found, at, model, outputs, classes, positive)
        else:
            binding.bind_multiclass(found, at, outputs, classes)
    strays = in_order(label for label in found.predicted() if label not in classes)
    costs = (given.false_positive, given.false_negative) if (given := found.config.costs) else None
    plan = Plan(Problem(task, classes.labels, strays, positive, costs=costs), why)
    for at, name in found.actual_columns:
        _assign(
            found,
            plan,
            at,
            name,
            {label: k for label in found.labels(at, name) if (k := classes.find(label)) is not None},
        )
    for at, _, outputs in found.models():
        for name in outputs.predicted:
            labels = found.labels(at, name)
            _check_coding(found, at, name, classes)
            codes = {label: code for code, label in enumerate(strays, len(classes.labels))}
            _assign(found, plan, at, name, codes | {t: k for t in labels if (k := classes.find(t)) is not None})
    return plan


def _assign(found: Found, plan: Plan, at: int, column: str, codes: dict[str, int]) -> None:
    """Missing labels get None. One with no entry at all is refused when the rows are encoded, with its line."""
    missing = found.seen[at]["labels", column] - found.labels(at, column)
    usable = {label: code for label, code in codes.items() if not cells.SPREADSHEET_ERROR.fullmatch(label)}
    plan.codes[at, column] = {**usable, **dict.fromkeys([*missing, ""])}


def _check_coding(found: Found, at: int, column: str, classes: Classes) -> None:
    """A class that is never predicted, beside a prediction that is no class, may be that class in another form."""
    labels = found.labels(at, column)
    strays = in_order(label for label in labels if label not in classes)
    hit = {classes.find(label) for label in labels}
    never = [label for index, label in enumerate(classes.labels) if index not in hit and label in found.actual]
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"{found.sources[at].name}, column {quote(column)}: it passes the limit of {MAX_CLASSES:,} labels. "
            "If these are ids, name the right column under `columns`."
        )

    def contrast(strays: list[str], never: list[str]) -> str:
        return (
            f"{found.place(strays[0], [(at, column)])}: the model predicts {quoted(strays, 4)}, which the actual "
            f"values lack, and never {quoted(never, 4)}."
        )

    if strays and never and (len(strays) == len(labels) or any(map(is_number, strays))):
        raise InputError(
            f"{contrast(strays, never)} The file may use another coding. Recode it, or list every label under "
            "`classes` if these are classes too."
        )
    strays, never = ([label for label in side if not label.isascii()] for side in (strays, never))
    guessed = [source for source in (found.sources[at], found.sources[0]) if source.guessed_encoding]
    if strays and never and guessed:
        raise InputError(
            f"{contrast(strays, never)} The encoding of {guessed[0].name} was taken to be "
            f"{guessed[0].guessed_encoding}. Save it as UTF-8, or name the right one: `read: {{encoding: cp1252}}`."
        )


def _multilabel(found: Found) -> Plan:
    plan = Plan(Problem("multilabel", list(found.config.classes or []), multilabel=True), "as the config says")
    columns = list(found.actual_columns)
    for at, _, outputs in found.models():
        binding.bind_multilabel(found, at, outputs)
        columns += [(at, name) for name in outputs.predicted]
    for at, name in columns:
        _assign(found, plan, at, name, {t: FLAGS[fold(t)] for t in found.labels(at, name) if fold(t) in FLAGS})
    return plan


def _check_settings(found: Found, task: Task, why: str) -> None:
    """Keys that the task has no use for show that it is not the task that the user has in mind."""
    misplaced = [key for key in ("positive", "costs") if getattr(found.config, key) and task != "binary"]
    misplaced += ["classes"] * bool(found.stated and task == "regression")
    for key in misplaced:
        classes = f" with the classes {quoted(in_order(found.actual))}" * (task == "multiclass")
        raise found.project.error(
            (key,), f"this does not apply to a {task} task{classes} ({why}). Remove it, or check the data and `task`."
        )
    for at, model, outputs in found.models():
        name, threshold = found.sources[at].name, found.project.models[model].settings.threshold
        if task == "regression":
            outputs.score, outputs.confidence, outputs.vector, outputs.probabilities = None, None, None, {}
        if not (outputs.predicted or outputs.score or outputs.probabilities):
            raise InputError(
                f"{name}: none of its columns ({quoted(found.sources[at].names, 20)}) is known to hold the "
                "predictions "
                f"of a {task} task ({why}). Name it with `columns: {{predicted: NAME}}`, or set `task`."
            )
        scored = outputs.score or outputs.probabilities or outputs.confidence
        if threshold and not (scored and (task == "binary" or (task == "multilabel" and threshold.value is not None))):
            raise InputError(
                f"{name}: `threshold` needs a binary task with scores (multilabel: a plain number), and this is a "
                f"{task} task{'' if scored else ' with no scores'}. Remove it, or name `columns.score`."
            )
