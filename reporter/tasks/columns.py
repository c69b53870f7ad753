"""Finding the actual values and the predictions, which regression and classification name alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from reporter.config.keys import Columns
from reporter.core.text import fold, quote
from reporter.data import conventions
from reporter.data.conventions import FORMS, NAMES, key
from reporter.data.header import Finder, merged
from reporter.data.layout import Claim, Outputs, note_unknown
from reporter.data.questions import Answer
from reporter.errors import InputError
from reporter.tasks import refusals
from reporter.tasks.classification.families import Family, guess_families, stated_family

OUTPUT_ROLES = ("predicted", "score", "probabilities")


@dataclass(frozen=True, kw_only=True)
class Predictions(Outputs):
    """One model's columns, before the labels have shown what they mean."""

    predicted: str | None = None
    score: str | None = None  # of the positive class; or a vector in each cell, with one probability per class
    confidence: str | None = None  # the probability of the predicted class
    entries: Mapping[str, int] = field(default_factory=dict)  # label: its place in that vector, if the config says
    families: Sequence[Family] = ()  # each may be the probabilities
    guessed: frozenset[str] = frozenset()

    @property
    def columns(self) -> list[str]:
        possible = (column for family in self.families for column in family.columns.values())
        return [*filter(None, [self.predicted, self.score, self.confidence]), *possible]

    def stated(self) -> dict[str, str | None]:
        return {"predicted": self.predicted} if len(self.columns) == 1 else {"predicted": None}


def claim(finder: Finder, scored: bool = True, numeric: bool | None = None) -> Claim:
    """`numeric` says whether actual values and predictions are amounts, where that is known."""
    stated = [_stated(finder, own, entry) for entry, own in enumerate(finder.own)] if finder.holds_models else []
    actual = _actual(finder)
    outputs = _completed(finder, stated, actual, scored)
    actual = actual or _actual_by_stem(finder, outputs) or _filtered_actual(finder)
    if any(actual in own.columns for own in outputs):
        if not finder.beside_truth:
            raise finder.header.error(f"{quote(actual)} would be both the actual and the predicted values.")
        actual = None
    if actual and not finder.header.head[actual] and any(finder.header.head.values()):
        raise refusals.label_lists(f"{finder.header.file}, column {quote(actual)}", "")
    _ask_for_unknown(finder, actual, outputs)
    either = list(filter(None, [actual, *(own.predicted for own in outputs)]))
    return Claim(
        actual=[actual] if actual else [],
        outputs=outputs,
        numeric=_numeric(finder, either, outputs, numeric),
        surveyed=[] if numeric else [*either, *_doubtful_scores(finder, outputs)],
        guessed_actual=not finder.columns.actual,
    )


def _completed(finder: Finder, stated: Sequence[Predictions], actual: str | None, scored: bool) -> list[Predictions]:
    """Where models name their columns in one file, its other columns belong to other models."""
    seen = [*finder.labels, *(finder.config.classes or []), *(finder.header.labels(actual) if actual else [])]
    labels, taken, outputs = set(map(fold, seen)), frozenset(finder.taken), []
    for own in stated:
        finder.taken = set(taken)
        guessed = own if own.columns and len(stated) > 1 else _with_guesses(finder, own, labels, scored)
        outputs.append(_only_column(finder, guessed, actual, labels) if finder.beside_truth else guessed)
    return outputs


def _numeric(finder: Finder, either: Sequence[str], outputs: Sequence[Predictions], numeric: bool | None) -> set[str]:
    """`either` are the columns that may hold amounts or labels."""
    header, classes = finder.header, {"", *(finder.config.classes or [])}
    scores = {name for own in outputs for name in own.columns if name not in either and header.holds_numbers(name)}
    if numeric is None:
        return scores | {name for name in either if header.holds_fractions(name) and header.labels(name) - classes}
    return scores.union(either) if numeric else scores


def _doubtful_scores(finder: Finder, outputs: Sequence[Predictions]) -> list[str]:
    """Those that may hold vectors, or just 0 and 1."""
    return [own.score for own in outputs if own.score and not finder.header.holds_fractions(own.score)]


def _stated(finder: Finder, own: Columns, entry: int) -> Predictions:
    """A role named for every file may be absent from a file whose model names a column of its own."""
    columns, outputs = merged(finder.config.columns, own), Predictions(entry=entry)
    for role in OUTPUT_ROLES:
        try:
            if role == "predicted" and columns.predicted:
                outputs = replace(outputs, predicted=finder.take(columns.predicted, role))
            elif role == "score" and columns.score:
                outputs = replace(outputs, score=finder.take(columns.score, role))
            elif role == "probabilities" and columns.probabilities:
                vector, entries, families = stated_family(finder, columns.probabilities)
                outputs = replace(outputs, score=outputs.score or vector, entries=entries, families=families)
        except InputError:
            if role in own.model_fields_set or not own.model_fields_set.intersection(OUTPUT_ROLES):
                raise
    return outputs


def _actual(finder: Finder) -> str | None:
    """Beside a truth file, a model's file need not have them, and only a sure name counts."""
    stated = finder.columns.actual
    if stated is not None:
        if stated and (finder.own[0].actual or not finder.beside_truth):
            return finder.take(stated, "actual")
        return finder.header.lookup(stated) if stated else None
    tiers: list[Sequence[str]] = [NAMES["actual"]]
    if all(map(finder.header.lookup, conventions.OPENML_MARKS)):
        tiers.append([conventions.OPENML_ACTUAL])
    if not finder.beside_truth:
        tiers += FORMS["actual"]
    for tier in tiers:
        if names := finder.candidates(tier):
            return finder.choose("actual", names)
    if not finder.holds_models and len(rest := _unindexed(finder.free)) == 1:
        return finder.choose("actual", rest)
    return None


def _actual_by_stem(finder: Finder, outputs: Sequence[Predictions]) -> str | None:
    """price or true_price, beside price_pred."""
    if finder.columns.actual is not None or finder.beside_truth:
        return None
    names = [key(name).split("_") for own in outputs for name in filter(None, [own.predicted, own.score])]
    stems = {"_".join(words) for name in names for words in (name[1:], name[:-1]) if words}
    return finder.choose("actual", [name for name in finder.free if _stem(name) in stems - conventions.ROLE_NAMES])


def _filtered_actual(finder: Finder) -> str | None:
    """`where` may keep some classes. It may also choose a `target` in a long file, so any other column comes first."""
    if finder.columns.actual is not None or finder.beside_truth:
        return None
    return finder.choose("actual", finder.key_candidates(NAMES["actual"]))


def _stem(name: str) -> str:
    return "_".join(word for word in key(name).split("_") if word not in conventions.TRUE_WORDS)


def _unindexed(names: Sequence[str]) -> list[str]:
    return [name for name in names if not conventions.is_index(name)]


def _with_guesses(finder: Finder, stated: Predictions, labels: set[str], scored: bool) -> Predictions:
    columns, outputs = merged(finder.config.columns, finder.own[stated.entry]), stated
    if columns.predicted is None or (columns.predicted and not stated.predicted):
        outputs = replace(outputs, predicted=finder.choose("predicted", finder.candidates(NAMES["predicted"])))
    if scored and not (stated.score or stated.families):
        outputs = _with_scores(finder, outputs, columns, labels)
    if columns.predicted is None and not outputs.predicted and not stated.columns:
        outputs = replace(outputs, predicted=_by_form(finder, "predicted", outputs))
    if scored and not (outputs.score or outputs.families):
        outputs = _with_vector(finder, outputs, stated)
    return replace(outputs, guessed=frozenset(outputs.columns) - frozenset(stated.columns))


def _with_vector(finder: Finder, outputs: Predictions, stated: Predictions) -> Predictions:
    """A column of lists holds probabilities if it is named like predictions, or is all that the model has."""
    head = finder.header.head
    if outputs.predicted:
        is_vector = not head[outputs.predicted] and not stated.predicted and any(head.values())
        return replace(outputs, predicted=None, score=outputs.predicted) if is_vector else outputs
    rest = _unindexed(finder.free)
    is_vector = len(rest) == 1 and not head[rest[0]] and any(head.values())
    return replace(outputs, score=finder.choose("score", rest)) if is_vector else outputs


def _with_scores(finder: Finder, outputs: Predictions, columns: Columns, labels: set[str]) -> Predictions:
    if columns.score != "":
        confidence = next(iter(finder.candidates([conventions.CONFIDENCE])), None)
        names = finder.candidates(NAMES["score"])
        if confidence or columns.predicted:
            names = [name for name in names if key(name) != conventions.VAGUE_SCORE]
        finder.taken.update(filter(None, [confidence]))
        outputs = replace(outputs, confidence=confidence, score=finder.choose("score", names))
    if columns.probabilities != "":
        outputs = replace(outputs, families=guess_families(finder, labels))
    named = any(fold(label) in labels for family in outputs.families for label in family.columns)
    if columns.score is None and not (outputs.score or outputs.confidence or named or columns.predicted):
        outputs = replace(outputs, score=_by_form(finder, "score", replace(outputs, families=())))
    return outputs


def _by_form(finder: Finder, role: str, outputs: Predictions) -> str | None:
    """A name such as xgb_pred. Several are a question only if the model has no other column."""
    families = {name for family in outputs.families for name in family.columns.values()}
    for tier in FORMS[role]:
        names = [name for name in finder.candidates(tier) if name not in families and _is_plain(finder, name)]
        if len(names) == 1 or (names and not outputs.columns):
            return finder.choose(role, names)
    return None


def _is_plain(finder: Finder, name: str) -> bool:
    """pred_time is something else, unless there is a true_time."""
    words = key(name).split("_")
    if conventions.OTHER_WORDS.isdisjoint(words):
        return not conventions.DERIVED.fullmatch(key(name))
    marked = {_stem(other) for other in finder.header.names if _stem(other) != key(other)}
    return not marked.isdisjoint(["_".join(words[1:]), "_".join(words[:-1])])


def _only_column(finder: Finder, outputs: Predictions, actual: str | None, labels: set[str]) -> Predictions:
    """Beside a truth file, a submission's only column is its prediction, whatever its name."""
    header = finder.header
    rest = _unindexed(list(dict.fromkeys([*finder.free, *outputs.columns, *filter(None, [actual])])))
    if len(rest) != 1 or outputs.guessed != frozenset(outputs.columns):
        return outputs
    paired = labels | {label for pair in conventions.KNOWN_PAIRS if labels & set(pair) for label in pair}
    named = any(fold(label) in paired for family in outputs.families for label in family.columns)
    if not header.head[rest[0]] or header.head[rest[0]][0].startswith("["):
        return Predictions(entry=outputs.entry, score=rest[0], guessed=frozenset(rest))
    if named or key(outputs.score or "") not in ("", conventions.VAGUE_SCORE):
        return outputs
    return Predictions(entry=outputs.entry, predicted=rest[0], guessed=frozenset(rest))


def _ask_for_unknown(finder: Finder, actual: str | None, outputs: Sequence[Predictions]) -> None:
    lacks_actual, lacks_outputs = not (actual or finder.beside_truth), not all(own.columns for own in outputs)
    if not (lacks_actual or lacks_outputs):
        return
    offers = _offers(finder, actual or next((own.predicted for own in outputs), None), lacks_outputs)
    predicted = offers.pop() if offers and lacks_outputs else None
    if lacks_actual:
        elsewhere = [Answer("If they are in another file", {"truth": "FILE"})] if finder.holds_models else []
        if grades := [name for name in finder.header.names if key(name) in conventions.GRADES and elsewhere]:
            elsewhere.append(Answer("If the rows are already graded", {"columns": {"grades": grades}}))
        note_unknown(finder, "actual", "the actual values", offers[-1] if offers else None, *elsewhere)
    if lacks_outputs:
        note_unknown(finder, "predicted", "the predictions", predicted)


def _offers(finder: Finder, known: str | None, lacks_outputs: bool) -> list[str]:
    """The columns that may have a role, the likeliest last: like the known side, or with few values, or rightmost."""
    header = finder.header
    free = [name for name in _unindexed(finder.free) if header.head[name]]
    free = [name for name in free if header.holds_numbers(name) or not header.is_unique(name)] or free
    free = [name for name in free if conventions.OTHER_WORDS.isdisjoint(key(name).split("_"))] or free
    if known and not header.holds_fractions(known):
        values = header.labels(known)
        return sorted(free, key=lambda name: len(values & header.labels(name)) / len(values | header.labels(name)))
    return free if lacks_outputs else sorted(free, key=lambda name: len(header.labels(name)) == 2)
