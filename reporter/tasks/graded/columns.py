"""Finding a file's grades, and the prompts and answers that must stay out of a report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import chain

from reporter.config.keys import Config, Grade
from reporter.core.text import fold, quote
from reporter.data.conventions import FORMS, GRADES, NAMES, RIGHT_OR_WRONG, is_index, key
from reporter.data.header import Finder, Header, merged
from reporter.data.layout import Claim, Outputs
from reporter.data.questions import name_columns

ITEM_IDS = ("doc_id", "item_id", "item", "question_id", "problem_id", "problem", "task_id", "instance_id", "prompt_id")
TEXTS = {
    "prompt": ("prompt", "question", "input", "instruction", "query"),
    "target": ("target", "reference", "expected", "gold", "solution", "label"),
    "answer": ("output", "response", "completion", "generation", "prediction", "answer"),
}
TEXT_NAME = re.compile(rf"(.*[._])?({'|'.join(chain(*TEXTS.values()))}|text|answer_key)s?[._]?\d*")
COST_NAME = re.compile(
    r"((total|mean|abs|log|input|output)_)?(seconds|latency|duration|runtime|cost|tokens|loss|errors?"
    r"|error_rate|perplexity|wer|cer)(_(ms|s|sec|seconds|usd))?"
)
MAX_GUESSED_CLASSES = 20
MAX_LABEL = 60  # characters; a column with longer cells holds prose
TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "pass": 1.0, "fail": 0.0}


@dataclass(frozen=True, kw_only=True)
class Grades(Outputs):
    """One model's columns."""

    grades: Sequence[tuple[Grade, str | None]]  # each with the one variant that it is wanted under, if any
    texts: Mapping[str, str] = field(default_factory=dict)  # prompt, target and answer, for `examples`
    item_hash: str | None = None

    @property
    def columns(self) -> list[str]:
        return [*(grade.column for grade, _ in self.grades), *self.texts.values(), *filter(None, [self.item_hash])]


def recognises(header: Header, config: Config) -> str | None:
    stated = [config.columns, *(model.columns for model in config.models)]
    if any(own.actual or own.predicted or own.score or own.probabilities for own in stated):
        return None
    if "grades" in header.roles:
        return "the files hold an evaluation's graded samples"
    column = None if config.truth else _right_or_wrong(header)
    return column and f"{quote(column)} says whether each row was right"


def _right_or_wrong(header: Header) -> str | None:
    """A column of flags, in a file that does not also name a prediction for its actual values."""

    def named(*forms: str) -> list[str]:
        return [name for form in forms for name in header.names if fnmatchcase(key(name), form)]

    flags = [name for name in named(*RIGHT_OR_WRONG) if _flags(header, name)]
    actual = named(*NAMES["actual"], *chain(*FORMS["actual"]))
    if not flags or set(named(*NAMES["score"])) - set(flags):
        return None
    predicted = named(*NAMES["predicted"], *chain(*FORMS["predicted"]))
    if not actual:  # beside predictions of 0 and 1, `correct` may be the right label, as it is in OpenML's files
        return None if any(_flags(header, name) for name in predicted) else flags[0]
    if named("prompt", "question", "instruction") and len(set(header.head[actual[0]])) > MAX_GUESSED_CLASSES:
        return flags[0]  # the targets are free answers, and no classes
    return flags[0] if not predicted and _marks_hits(header, flags[0], actual[0]) else None


def _flags(header: Header, column: str) -> list[bool] | None:
    """The first rows of a column of just 0 and 1, or true and false."""
    words = {"0": 0, "1": 1, "0.0": 0, "1.0": 1} | TRUTH_VALUES
    texts = [text.lower() for text in header.head[column] if text]
    return [bool(words[text]) for text in texts] if texts and words.keys() >= set(texts) else None


def _marks_hits(header: Header, flags: str, actual: str) -> bool:
    """Whether the flags say where some other column equals the actual values."""
    others = (texts for name, texts in header.head.items() if name not in (flags, actual) and len(set(texts)) > 1)
    return any(_flags(header, flags) == list(map(str.__eq__, texts, header.head[actual])) for texts in others)


def claim(finder: Finder) -> Claim:
    header = finder.header
    private = [name for name, texts in header.head.items() if _is_private(name, texts)]
    ids = _id(finder) if finder.columns.id is None else []
    if not finder.holds_models:
        return Claim([], [], id=ids, private=private)
    roles = {"attempt": _attempt(finder), "variant": header.roles.get("variant", [])}
    texts = _texts(finder) if finder.config.examples else {}
    outputs = [
        Grades(entry=entry, grades=_grades(finder, entry), texts=texts, item_hash=_item_hash(finder))
        for entry in range(len(finder.own))
    ]
    return Claim(
        actual=[],
        outputs=outputs,
        numeric={grade.column for own in outputs for grade, _ in own.grades},
        surveyed=roles["variant"],
        roles={role: names for role, names in roles.items() if names},
        id=ids,
        attempt_role="attempt",
        private=private,
        shown=list(texts.values()),
    )


def _is_private(name: str, texts: Sequence[str]) -> bool:
    return bool(TEXT_NAME.fullmatch(key(name))) or any(len(text) > MAX_LABEL for text in texts)


def _id(finder: Finder) -> Sequence[str]:
    """Empty where the reader's usual names apply."""
    header = finder.header
    if "id" in header.roles or any(key(fold(name)) in NAMES["id"] for name in header.names):
        return header.roles.get("id", [])
    names = [name for name in finder.key_candidates(ITEM_IDS) if name not in finder.sliced]
    names = [name for name in names if max(map(len, header.head[name]), default=0) <= MAX_LABEL]
    return list(filter(None, [finder.choose("id", [name for name in names if header.is_unique(name)][:1] or names)]))


def _attempt(finder: Finder) -> Sequence[str]:
    """A model that tried each item once needs no such column."""
    header, stated = finder.header, finder.columns.attempt
    if stated is None:
        return header.roles.get("attempt") or finder.key_candidates(["attempt"])
    return [finder.take(name, "attempt") for name in stated if finder.own[0].attempt or header.lookup(name)]


def _item_hash(finder: Finder) -> str | None:
    if (stated := finder.columns.item_hash) is None:
        return next(iter(finder.header.roles.get("item_hash", [])), None)
    return finder.take(stated, "item_hash") if stated else None


def _texts(finder: Finder) -> dict[str, str]:
    header = finder.header
    named = {role: header.roles.get(role, finder.candidates(names)) for role, names in TEXTS.items()}
    return {role: names[0] for role, names in named.items() if names}


def _grades(finder: Finder, entry: int) -> list[tuple[Grade, str | None]]:
    """Of the grades that the config names for all files, a file needs one."""
    header, stated = finder.header, merged(finder.config.columns, finder.own[entry]).grades
    if not stated:
        return [(_directed(header, Grade(column=name)), None) for name in _guessed_grades(finder)]
    grades: list[tuple[Grade, str | None]] = []
    for grade in stated:
        name, variant = grade.column, None
        if "variant" in header.roles and "," in name and not header.lookup(name):
            name, variant = map(str.strip, name.split(",", 1))
        if header.lookup(name) or finder.own[entry].grades:
            grades.append(
                (_directed(header, grade.model_copy(update={"column": finder.take(name, "grades")})), variant)
            )
    if not grades:
        header.require(stated[0].column, "grades")
    return grades


def _directed(header: Header, grade: Grade) -> Grade:
    is_cost = grade.column in header.roles.get("lower", []) or COST_NAME.fullmatch(key(grade.column))
    usual = "lower" if is_cost else "higher"
    return grade.model_copy(update={"better": grade.better or usual})


def _guessed_grades(finder: Finder) -> Sequence[str]:
    """Those that the file's format names, or else the one column that is named like a grade."""
    header = finder.header
    usable = [name for name in finder.free if header.holds_numbers(name) or _flags(header, name)]
    usable = [name for name in usable if not is_index(name) and any(header.head[name])]
    named = [name for name in finder.candidates(GRADES) if name in usable]
    if header.roles.get("grades") or (len(named) == 1 and "grades" not in header.roles):
        return header.roles.get("grades") or named
    if "grades" in header.roles:
        raise header.error("none of its scores is one number for each item, as corpus metrics such as BLEU are not.")
    answer = name_columns(
        "To name them, with the one that ranks the models first", grades=named or usable[-1:] or ["NAME"]
    )
    finder.questions.add(header.file, "which of its columns are the grades?", answer)
    return []
