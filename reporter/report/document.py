"""A report as a list of chapters, each written by one section."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reporter.core.text import count, shorten
from reporter.report.blocks import Block, Figure, Heading, Paragraph, Table
from reporter.report.presentation import USER_SECTIONS, Presentation, Section
from reporter.report.report import Report
from reporter.report.sections import AFTER_THE_TASK, BEFORE_THE_TASK, GLOSSARY
from reporter.report.sections.verdict import verdict
from reporter.results import Results
from reporter.results.results import ALL
from reporter.results.rows import SetInfo

MAX_DETAILED_SETS, MAX_DETAILS = 3, 10  # the second counts a model on a set, and bounds the page's size


@dataclass(frozen=True)
class Chapter:
    id: str
    title: str
    blocks: list[Block]
    findings: Sequence[str] = ()  # the kinds that it is the evidence for


@dataclass(frozen=True)
class Document:
    results: Results
    subtitle: str
    sections: list[Chapter]

    @property
    def blocks(self) -> list[Block]:
        return [block for chapter in self.sections for block in chapter.blocks]

    @cached_property
    def evidence(self) -> dict[str, tuple[str, str]]:
        """For a heading's anchor or a finding's kind, the anchor to link to and the title of its chapter."""
        places = {kind: (chapter.id, chapter.title) for chapter in self.sections for kind in chapter.findings}
        for chapter in self.sections:
            anchors = [block.anchor for block in chapter.blocks if isinstance(block, Heading) and block.anchor]
            places |= {anchor: (anchor, chapter.title) for anchor in anchors}
        return places

    @cached_property
    def explained(self) -> set[str]:
        """The metrics that have an entry in the glossary."""
        glossary = [block for chapter in self.sections if chapter.id == GLOSSARY.id for block in chapter.blocks]
        return {metric for block in glossary for metric in _metrics_in(block)}


def sections_of(presentations: Iterable[Presentation]) -> dict[str, list[Section]]:
    """What writes each id in these tasks' reports, in the default order."""
    own = [section for presentation in presentations for section in presentation.sections]
    writers: dict[str, list[Section]] = {}
    for section in [*BEFORE_THE_TASK, *own, *AFTER_THE_TASK]:
        if section not in writers.setdefault(section.id, []):
            writers[section.id].append(section)
    return writers | {name: [section] for name, section in USER_SECTIONS.items()}


def section_titles(presentations: Iterable[Presentation]) -> dict[str, str]:
    """By id."""
    return {name: sections[0].title for name, sections in sections_of(presentations).items()}


def compose(results: Results, presentation: Presentation, names: Sequence[str] = ()) -> Document:
    """`names` are the ids of the sections wanted. By default, those that the results ask for."""
    report, writers = Report(results, presentation), sections_of([presentation])
    wanted = [name for name in dict.fromkeys(names or results.look.get("sections") or writers) if name in writers]
    written = {name: _write(writers[name], report) for name in wanted if name != GLOSSARY.id}
    if GLOSSARY.id in wanted:
        shown = frozenset(metric for blocks in written.values() for block in blocks for metric in _metrics_in(block))
        written[GLOSSARY.id] = _write(writers[GLOSSARY.id], replace(report, metrics_shown=shown))
    chapters = [
        Chapter(name, writers[name][0].title, written[name], [kind for own in writers[name] for kind in own.findings])
        for name in wanted
        if written[name]
    ]
    return Document(results, _subtitle(report), chapters)


def headline(results: Results, presentation: Presentation) -> str:
    return verdict(Report(results, presentation)).headline


def _write(sections: Sequence[Section], report: Report) -> list[Block]:
    blocks: list[Block] = []
    for section in sections:
        by_set = section.per_set and report.results.decide_on == ALL
        own = list(_write_by_set(section, report) if by_set else section.write(report))
        if own and section.one_run and any(len(info["runs"]) > 1 for info in report.results.models):
            text = f"Of each model's runs, what follows shows the middle one by {report.term(report.primary)}."
            own.insert(0, Paragraph(text, lead=True))
        blocks += own
    return blocks


def _write_by_set(section: Section, report: Report) -> Iterator[Block]:
    sets = [info for info in report.results.test_sets if not info["training"]] or report.results.test_sets
    few = len(sets) <= MAX_DETAILED_SETS and len(sets) * len(report.featured) <= MAX_DETAILS
    for info in sets if few else [_weakest(report, sets)]:
        if blocks := list(section.write(replace(report.within(info["name"]), charted_only=True))):
            yield Heading(f"Test set {shorten(info['name'], 90)}", test_set=info["name"])
            if not few:
                place = f"{info['ranking'].index(report.leader) + 1} of {len(info['ranking'])}"
                text = f"One of the {len(sets):,} test sets, in which {report.short_name(report.leader)} ranks {place}."
                yield Paragraph(text, lead=True)
            yield from blocks


def _weakest(report: Report, sets: Sequence[SetInfo]) -> SetInfo:
    """Of the test sets that have chart data for the leader, the one where it does worst."""
    charted = {item["test_set"] for item in report.results.curves if item["model"] == report.leader}

    def weakness(info: SetInfo) -> tuple[bool, bool, int, float]:
        value = report.results.value(report.leader, report.primary, test_set=info["name"])
        place, badness = info["ranking"].index(report.leader), report.badness(report.primary, value or 0)
        return report.leader in info["featured"], info["name"] in charted, place, badness

    return max(sets, key=weakness)


def _metrics_in(block: Block) -> Iterator[str]:
    if isinstance(block, Figure):
        yield from block.metrics
    elif isinstance(block, Table):
        yield from (cell.metric for row in (block.over, block.head, *block.rows) for cell in row if cell.metric)


def _subtitle(report: Report) -> str:
    results, row = report.results, report.presentation.row
    parts = [
        count(len(results.models), "model"),
        count(results.rows, f"weighted {row}" if results.weighted else row),
        report.presentation.describe(report),
    ]
    if results.decide_on == ALL:
        parts[1] += f" in {count(len(results.test_sets), 'test set')}"
    elif results.decide_on is not None:
        parts[1] += f" in the set “{shorten(results.decide_on)}”"
    if runs := sorted({len(info["runs"]) for info in results.models} - {0}):
        least = min(len(info["runs"]) or 1 for info in results.models)
        parts[0] += f" with {count(least, 'run')} each" if least == runs[-1] else f" with {least} to {runs[-1]} runs"
    if report.several:
        parts.append(f"baseline {report.short_name(report.baseline, 90)}")
    return " · ".join(parts)
