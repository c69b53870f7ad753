"""What the files leave open, with the settings that answer it."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

from reporter.config.yaml_text import Place, flow
from reporter.errors import InputError

ENTRIES: Mapping[str | int, str] = {"models": " in the entry of this file", "truth": " in `truth`"}


@dataclass(frozen=True)
class Answer:
    when: str  # the start of a sentence, such as "If they are amounts"
    setting: Mapping[str, Any]
    entry: Place = ()  # the entry of `models`, or `truth`, that takes the setting; empty for the top level


@dataclass(frozen=True)
class Question:
    place: str
    problem: str
    answers: Sequence[Answer]  # the likeliest first


class Unsettled(InputError):
    """Questions for the user. `flags` are the keys that have a flag, where there is no config file to edit."""

    def __init__(self, questions: Sequence[Question], flags: Collection[str] = ()) -> None:
        super().__init__(questions, flags)
        self.questions, self.flags = questions, flags

    def __str__(self) -> str:
        distinct: dict[str, Question] = {}  # many files may raise the same one
        for question in self.questions:
            distinct.setdefault(repr(question.answers), question)
        lines = [
            " ".join([f"{question.place}: {question.problem}", *map(self._sentence, question.answers)])
            for question in list(distinct.values())[:20]
        ]
        firsts = [question.answers[0] for question in distinct.values()]
        if len(lines) == 1:
            return lines[0]
        if not any(answer.entry for answer in firsts):
            together = reduce(_merged, (answer.setting for answer in firsts))
            lines.append(self._sentence(Answer("For the first answer to each", together)))
        return "\n  ".join([f"{len(distinct)} questions about the input:", *lines])

    def _sentence(self, answer: Answer) -> str:
        if self.flags:
            return f"{answer.when}, add `{' '.join(self._as_flags(answer.setting, answer.entry))}`."
        keys = " and ".join(f"`{key}: {flow(value)}`" for key, value in answer.setting.items())
        return f"{answer.when}, set {keys}{ENTRIES[answer.entry[0]] if answer.entry else ''}."

    def _as_flags(self, setting: Mapping[str, Any], place: Place) -> Iterator[str]:
        for key, value in setting.items():
            path = ".".join(map(str, (*place, key)))
            if key == "columns":
                yield from self._as_flags(value, (*place, key))
            elif path in self.flags and isinstance(value, str) and not value.startswith("-"):
                yield f"--{key.replace('_', '-')} {shlex.quote(value)}"
            else:
                yield f"--set {shlex.quote(f'{path}={flow(value)}')}"


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> Mapping[str, Any]:
    columns = {**second.get("columns", {}), **first.get("columns", {})}
    return {**second, **first, **({"columns": columns} if columns else {})}


def ask(place: str, problem: str, *answers: Answer) -> Unsettled:
    return Unsettled([Question(place, problem, answers)])


def name_columns(when: str, entry: Place = (), /, **roles: Any) -> Answer:
    return Answer(when, {"columns": roles}, entry)


class Questions:
    """Gathers the questions of steps that do not depend on each other, to ask them all at once."""

    def __init__(self) -> None:
        self.open: list[Question] = []

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except Unsettled as error:
            self.open += error.questions

    def add(self, place: str, problem: str, *answers: Answer) -> None:
        self.open.append(Question(place, problem, answers))

    def ask(self) -> None:
        if self.open:
            raise Unsettled(self.open)


@contextmanager
def worded_with(flags: Collection[str]) -> Iterator[None]:
    try:
        yield
    except Unsettled as error:
        raise Unsettled(error.questions, flags) from None
