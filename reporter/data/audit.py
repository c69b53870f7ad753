"""Refusing a join that would give a wrong number."""

from collections.abc import Iterator, Sequence

from reporter.config.keys import Config, Model
from reporter.core.dataset import Problem
from reporter.core.text import count, listing, quote, quoted
from reporter.data import conventions
from reporter.data.align import FIRST_FEW, Audit, show_id
from reporter.data.encode import OPTIONAL, Encoder, Slot
from reporter.data.order import KEEP_ORDER, refuse_wrong_order
from reporter.data.questions import Answer, ask, name_columns
from reporter.errors import InputError


def refuse_bad_join(audit: Audit, encoders: Sequence[Encoder], config: Config, problem: Problem) -> None:
    tables = [encoder.table for encoder in encoders]
    settings: list[Config | Model] = [config, *(table.source.inputs[0].settings for table in tables)]
    if not tables[0].layout.id and all(own.columns.id is None for own in settings):
        refuse_wrong_order({key[1:]: sums for key, sums in audit.items() if key[0] == "witness"}, tables)
    _refuse_disagreement(audit, encoders, problem)
    _refuse_shifted_ids(audit, encoders)
    if config.missing == "refuse":
        _refuse_missing(audit, encoders)
    if not audit["rows",]:
        test_set = next(filter(None, (table.test_set for table in tables)), None)
        fix = f", or leave {quote(test_set)} out with `test_sets`" if test_set else ""
        raise InputError(f"{tables[0].name}: no row is complete in every file. Check that they share their ids{fix}.")


def _column(encoder: Encoder, slot: Slot | None) -> str:
    """The file's column behind a slot, or the id's."""
    fields = encoder.fields
    return fields[slot].columns[0] if slot in fields else encoder.table.layout.id[0]


def _refuse_disagreement(audit: Audit, encoders: Sequence[Encoder], problem: Problem) -> None:
    keys = [key for key in audit if key[0] == "differ" and key[1].role not in OPTIONAL]
    if not keys:
        return
    _, slot, at, other = key = min(keys, key=lambda key: (key[1].role != "actual", key[2:]))
    times, examples = audit[key]
    position, other_position, value, other_value = min(examples)
    first, table, column = encoders[at].table, encoders[other].table, _column(encoders[other], slot)
    if slot.role == "actual" and problem.classes and not problem.multilabel:
        value, other_value = problem.labels[value], problem.labels[other_value]
    contrast = "differs from"
    if slot.role in ("actual", "weight", "fold"):
        contrast = f"is {quote(other_value)} here and {quote(value)} in"
    fix = "check the ids" if table.layout.id else "name the id under `columns` if the rows are in another order"
    text = (
        f"the {'actual value' if slot.role == 'actual' else slot.role} {contrast} {first.source.place(position)} "
        f"({count(times, 'row')} in all). Models must share one test set: {fix}, or keep this column in a `truth:` "
        "file alone."
    )
    if slot.role == "actual" and conventions.key(column) in conventions.VAGUE_ACTUAL and not first.layout.claim.outputs:
        answer = name_columns("If it holds the predictions", table.source.inputs[0].entry, predicted=column)
        raise ask(f"{table.source.place(other_position)}, column {quote(column)}", text, answer)
    raise table.source.error(other_position, column, text)


def _refuse_shifted_ids(audit: Audit, encoders: Sequence[Encoder]) -> None:
    """One file counts its rows from 0 and another from 1. Dropping the two odd ids would pair all others wrongly."""
    lacking = {key[1]: entry[1][0][2] for key, entry in audit.items() if key[0] == "absent" and entry[0] == 1}
    for at, value in lacking.items():
        if value == "0" and str((table := encoders[at].table).rows) in lacking.values():
            problem = (
                f"{quoted(table.layout.id)} counts the rows from 1, and another file counts from 0. Renumber one of "
                "them; or, if the ids are right, remove the two rows that have no partner."
            )
            raise ask(table.name, problem, KEEP_ORDER)


def _refuse_missing(audit: Audit, encoders: Sequence[Encoder]) -> None:
    keys = sorted((key for key in audit if key[0] in ("absent", "empty")), key=lambda key: key[:2])
    if not keys:
        return
    gaps = list(_gaps(audit, keys[:5], encoders))
    answers = [Answer("To leave these rows out for every model", {"missing": "drop"})]
    has_truth = not encoders[0].runs
    if has_truth and ("absent", 0) not in audit and all(("absent", at) in audit for at in range(1, len(encoders))):
        answers.append(Answer("If the truth is meant to have more rows", {"only_predicted": "true"}, ("truth",)))
    place, _, problem = ("\n" if gaps[1:] else " ").join([*gaps, "Fill them in."]).partition(": ")
    raise ask(place, problem, *answers)


def _gaps(
    audit: Audit, keys: Sequence[tuple[str, int] | tuple[str, int, Slot]], encoders: Sequence[Encoder]
) -> Iterator[str]:
    for key in keys:
        times, examples = audit[key]
        table, few = encoders[key[1]].table, sorted(examples)[:FIRST_FEW]
        if len(key) == 3:
            first, *rest = (table.source.place(position) for position in few)
            more = f", also at {listing(p.removeprefix(f'{table.source.name}, ') for p in rest)}" if rest else ""
            column = quote(_column(encoders[key[1]], key[2]))
            yield f"{first}, column {column}: the value is missing ({count(times, 'row')} in all{more})."
        else:
            places = (f"{quote(show_id(value))} ({encoders[at].table.source.place(row)})" for at, row, value in few)
            ids = listing(places) + (", …" if times > len(few) else "")
            yield f"{table.name}: {count(times, 'id')} of another file {'is' if times == 1 else 'are'} missing: {ids}."
