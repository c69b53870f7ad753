"""YAML as lists, mappings and text. No scalar is converted, so `no`, `010` and `1.10` stay as typed."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from reporter.core.text import quote, tidy
from reporter.errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
MAX_CHARACTERS = 2 * MAX_BYTES  # with the aliases expanded

Place = tuple[str | int, ...]


@dataclass
class Document:
    """A YAML text's value, the line of each key and item, and the mistakes that still left it readable."""

    name: str
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)
    dropped: list[Place] = field(default_factory=list)  # faulty list items, taken out so that checking can go on

    def at(self, place: Place) -> str:
        """Where a key is, for a message."""
        for *parent, index in reversed(self.dropped):
            depth = len(parent)
            if list(place[:depth]) == parent and len(place) > depth and int(place[depth]) >= int(index):
                place = (*parent, int(place[depth]) + 1, *place[depth + 1 :])
        line = next((self.lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self.lines), None)
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        return ", ".join(filter(None, [self.name, f"line {line}" if line else "", key]))


def parse(text: str, name: str) -> Document:
    document = Document(name)
    # Text copied from a web page or a chat brings no-break spaces and code fences along.
    text = re.sub(r"(?m)^```\w*[ \t]*(?=\r?$)", "", text.replace("\xa0", " "))
    try:
        _check_depth(text, name)
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = " ".join(filter(None, [getattr(error, "context", ""), getattr(error, "problem", str(error))]))
        raise InputError(
            f"{name}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML ({problem}). Indent with "
            "spaces, and put 'single quotes' around text that holds any of : # { } [ ] * \\."
        ) from None
    document.value = root and _Builder(document).build(root, ())
    return document


def _check_depth(text: str, name: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise InputError(f"{name}: it nests deeper than the limit of {MAX_DEPTH} levels. Check the brackets.")


@dataclass
class _Builder:
    document: Document
    values: int = 0
    characters: int = 0

    def build(self, node: yaml.Node, place: Place) -> Any:
        self.values += 1
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS or len(place) > MAX_DEPTH:
            raise InputError(
                f"{self.document.name}: with its aliases expanded it passes the limit of {MAX_VALUES:,} values, "
                f"{MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels. Check for aliases that are used many times."
            )
        self.document.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, place)
        return node.value

    def mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            where = f"{self.document.name}, line {line}"
            if not isinstance(key_node, yaml.ScalarNode):
                self.document.mistakes.append(f"{where}: a key must be plain text. Put quotes around it.")
                continue
            key = tidy(self.build(key_node, place))
            if key in own:
                first = self.document.lines[(*place, key)]
                self.document.mistakes.append(f"{where}: the key {quote(key)} is already on line {first}. Keep one.")
                continue
            self.document.lines[(*place, key)] = line
            value = self.build(value_node, (*place, key))
            others = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(other, dict) for other in others):
                merged = {name: item for other in (*reversed(others), merged) for name, item in other.items()}
            else:
                own[key] = value
        return merged | own


def flow(value: Any) -> str:
    """A value as one line of YAML, quoted where it has to be."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    value = str(value)
    if re.fullmatch(r"[\w./][\w./ -]*(?<! )", value):
        return str(value)
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
    return f'"{"".join(escaped)}"'
