"""A report as a list of sections. A section is one function from a view of the results to blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from reporter.core.text import count, percent
from reporter.report.blocks import Block
from reporter.report.view import View
from reporter.results import Results

Writer = Callable[[View], Iterator[Block]]
SECTIONS: dict[str, tuple[str, Writer]] = {}


def section(title: str) -> Callable[[Writer], Writer]:
    """Declare a section. The function's name is its id in `output.sections`. One that yields nothing is left out."""

    def declare(writer: Writer) -> Writer:
        SECTIONS[writer.__name__] = (title, writer)
        return writer

    return declare


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    results: Results
    subtitle: str
    sections: list[Section]


def compose(results: Results, names: Sequence[str] = ()) -> Document:
    view = View(results)
    wanted = [name for name in dict.fromkeys(names or results.look.get("sections") or SECTIONS) if name in SECTIONS]
    # Written in the order of declaration, so that the glossary knows which metrics were shown.
    written = {name: list(writer(view)) for name, (_, writer) in SECTIONS.items() if name in wanted}
    return Document(
        results, _subtitle(view), [Section(name, SECTIONS[name][0], written[name]) for name in wanted if written[name]]
    )


def _subtitle(view: View) -> str:
    results = view.results
    parts = [
        count(len(results.models), "model"),
        count(results.rows, "weighted test row" if results.weighted else "test row"),
    ]
    if results.positive is not None:
        share = next(item["share"] for item in results.classes if item["label"] == results.positive)
        parts.append(f"positive class “{view.label(results.positive)}” ({percent(share)})")
    elif results.classes:
        parts.append(count(len(results.classes), "class", "classes") + ", multilabel" * (results.task == "multilabel"))
    else:
        parts.append("regression")
    return " · ".join(parts + [f"baseline {view.name(view.baseline).text}"] * view.several)
