"""What each model's columns mean, once the labels are known."""

from reporter.config.yaml_text import flow
from reporter.core.text import fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import Classes, in_order, known_pair, one_spelling
from reporter.data.found import Found
from reporter.data.roles import Outputs
from reporter.data.values import cells
from reporter.errors import InputError


def choose_probabilities(found: Found, at: int, outputs: Outputs) -> None:
    """Choose among the columns that are named like classes."""
    name = found.sources[at].name
    if outputs.vector and not found.continuous:
        _name_entries(found, at, outputs)
    labels = found.stated or in_order(one_spelling(found.actual | set(known_pair(found.actual) or ())))
    known = Classes(labels)
    predicted = {fold(label) for column in outputs.predicted for label in found.labels(at, column)}
    amounts = found.continuous or any(found.fractional(at, column) for column in outputs.predicted)
    sure, likely = {}, {}
    for prefix, columns in outputs.candidates.items():
        matched = {label: column for label, column in columns.items() if label in known or fold(label) in predicted}
        covered = len({known.find(label) for label in matched} - {None})
        stated = not outputs.guessed & set(columns.values())
        whole = prefix in conventions.PROBABILITY_PREFIXES or prefix in outputs.summing
        alone = not (outputs.predicted or outputs.score) or prefix in ("p", "p_")
        if whole and covered and not covered < len(labels) == len(columns):
            sure[prefix] = columns
        elif (stated and not covered) or (whole and len(columns) > 1 and not amounts):
            raise InputError(
                f"{name}: the columns {quoted(columns.values(), 4)} are not named after the classes "
                f"{quoted(labels, 4)}, and position is no guide. "
                f"Map them: `columns: {{probabilities: {{{flow(labels[0])}: NAME, ...}}}}`."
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


def _name_entries(found: Found, at: int, outputs: Outputs) -> None:
    """Entry k of a vector is for the label k, unless the config maps the classes to entries."""
    entries = {k: f"{outputs.vector}[{k}]" for k in in_order(found.seen[at]["labels", str(outputs.vector)])}
    where = f"{found.sources[at].name}, column {quote(outputs.vector)}"
    if absent := [name for name in outputs.probabilities.values() if name not in entries.values()]:
        raise InputError(
            f"{where}: its vectors have {len(entries)} entries, from 0, so there is no {quote(absent[0])}."
        )
    numbered = Classes(entries)
    if not outputs.probabilities and (len(entries) < 2 or not any(label in numbered for label in found.actual)):
        labels = (found.stated or in_order(found.actual))[:4] if len(entries) > 1 else ["CLASS"]
        example = dict(zip(labels, entries.values(), strict=False))
        raise InputError(
            f"{where}: nothing tells which class each entry of its vectors is for. Map every class to its entry, "
            f"in the model's own order, as in `columns: {{probabilities: {flow(example)}}}`."
        )
    outputs.probabilities = outputs.probabilities or entries


def bind_binary(found: Found, at: int, model: int, outputs: Outputs, classes: Classes, positive: int) -> None:
    if outputs.predicted:
        _fractions_are_scores(found, at, model, outputs, classes)
    if outputs.probabilities:
        _order_probabilities(found, at, outputs, classes)
        outputs.score = outputs.score if outputs.score not in outputs.guessed else None
    if outputs.score or outputs.probabilities or not outputs.predicted:
        outputs.confidence = None
    if outputs.score:
        outputs.probabilities = {}
    pair = known_pair(classes.labels)
    if outputs.score in outputs.guessed and pair and pair[1] != classes.labels[positive]:
        raise InputError(
            f"{found.sources[at].name}: {quote(outputs.score)} is usually the score of {quote(pair[1])}, but "
            f"`positive` is {quote(pair[0])}. Set `columns: {{score: {flow(outputs.score)}}}` if it is the score of "
            f"{quote(pair[0])}, or else `columns: {{probabilities: {flow({pair[1]: outputs.score})}}}`."
        )


def bind_multiclass(found: Found, at: int, outputs: Outputs, classes: Classes) -> None:
    name = found.sources[at].name
    if outputs.score and outputs.score not in outputs.guessed:
        raise InputError(
            f"{found.odd_place}: the classes are {quoted(classes.labels)}, but {name} is given a `score`, which is "
            "for binary tasks. Use `probabilities`, with a column per class, or correct the labels."
        )
    for column in (column for column in outputs.predicted if found.fractional(at, column)):
        raise InputError(
            f"{found.odd_place}: the actual values are the labels {quoted(classes.labels)}, but the column "
            f"{quote(column)} of {name} holds fractions. "
            "Correct a label that does not belong, or name the predicted labels under `columns`."
        )
    outputs.score = outputs.confidence = None
    if outputs.probabilities:
        _order_probabilities(found, at, outputs, classes)
        if absent := [label for label in classes.labels if label not in outputs.probabilities]:
            raise InputError(
                f"{name}: no column holds the probability of {quoted(absent)}. Add it, or set `columns.probabilities`."
            )


def bind_multilabel(found: Found, at: int, outputs: Outputs) -> None:
    if not outputs.probabilities and any(found.fractional(at, name) for name in outputs.predicted):
        outputs.probabilities, outputs.predicted = dict(zip(found.stated, outputs.predicted, strict=True)), []
    named = {cells.label(label): column for label, column in outputs.probabilities.items()}
    if outputs.score or (named and set(named) != set(found.stated)):
        raise InputError(
            f"{found.sources[at].name}: a multilabel task needs `probabilities` for every class, and no `score`."
        )
    outputs.probabilities = {label: named[label] for label in found.stated if named}


def _fractions_are_scores(found: Found, at: int, model: int, outputs: Outputs, classes: Classes) -> None:
    name = outputs.predicted[0]
    settings = found.project.models[model].settings
    has_scores = bool(outputs.score or outputs.probabilities)
    wants_scores = not has_scores and (settings.threshold or settings.scale != "probability")
    if found.fractional(at, name) or (wants_scores and not all(label in classes for label in found.labels(at, name))):
        others = [*filter(None, [outputs.score]), *outputs.probabilities.values()]
        if others and (name in outputs.guessed) == (others[0] in outputs.guessed):
            raise InputError(
                f"{found.sources[at].name}: {quote(name)} holds fractions, so it and {quote(others[0])} could each "
                f"be the score. Choose one: `columns: {{score: {flow(others[0])}}}`."
            )
        if not (others and name in outputs.guessed):
            outputs.score, outputs.probabilities = name, {}
        outputs.predicted = []


def _order_probabilities(found: Found, at: int, outputs: Outputs, classes: Classes) -> None:
    """Key the columns by their class's own spelling, in the order of the classes."""
    by_class = {classes.find(label): column for label, column in outputs.probabilities.items()}
    if None in by_class or len(by_class) < len(outputs.probabilities):
        raise InputError(
            f"{found.sources[at].name}: the probabilities are for {quoted(outputs.probabilities)}, but the classes "
            f"are {quoted(classes.labels)}. Correct `classes`, or map each class to its column under "
            "`columns.probabilities`."
        )
    outputs.probabilities = {label: by_class[index] for index, label in enumerate(classes.labels) if index in by_class}
