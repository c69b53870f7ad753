"""Refusing a join that would give a wrong number."""

from reporter.core.dataset import Problem
from reporter.core.text import count, listing, quote, quoted
from reporter.data.align import FIRST_FEW, Audit, show_id
from reporter.data.encode import fields
from reporter.data.sources import Source
from reporter.errors import InputError

NOUNS = {"actual": "actual value", "weight": "weight", "cluster": "cluster", "fold": "fold", "time": "time"}


def refuse_disagreement(audit: Audit, sources: list[Source], problem: Problem) -> None:
    differences = sorted(key for key in audit if key[0] == "differ")
    by_order = not sources[0].roles.id
    for _, key, at, other in differences:
        field, other_field = (next(field for field in fields(sources[i]) if field.key == key) for i in (at, other))
        times, examples = audit["differ", key, at, other]
        position, other_position, value, other_value = min(examples)
        if field.role in NOUNS:
            if field.role == "actual" and problem.task in ("binary", "multiclass"):
                value, other_value = problem.labels[value], problem.labels[other_value]
            found = (
                f"is {quote(other_value)} here and {quote(value)} in"
                if field.role not in ("cluster", "time")
                else "differs from"
            )
            fix = "name the id under `columns` if the rows are in another order" if by_order else "check the ids"
            raise sources[other].error(
                other_position,
                other_field.columns[0],
                f"the {NOUNS[field.role]} {found} {sources[at].place(position)} ({count(times, 'row')} in all). "
                f"Models must share one test set: {fix}, or keep this column in a `truth:` file alone.",
            )


def refuse_shifted_ids(audit: Audit, sources: list[Source]) -> None:
    """One file counts its rows from 0 and another from 1. Dropping the two odd ids would pair all others wrongly."""
    lacking = {key[1]: entry[1][0][2] for key, entry in audit.items() if key[0] == "absent" and entry[0] == 1}
    for at, value in lacking.items():
        if value == "0" and str(sum(sources[at].rows)) in lacking.values():
            raise InputError(
                f"{sources[at].name}: {quoted(sources[at].roles.id)} counts the rows from 1, and another file counts "
                "from 0. Renumber one of them, or set `columns: {id: []}` if all files have the same row order. If "
                "the ids are right, remove the two rows that have no partner."
            )


def refuse_missing(audit: Audit, sources: list[Source]) -> None:
    problems = []
    for key in sorted(key for key in audit if key[0] in ("absent", "empty")):
        times, examples = audit[key]
        source, few = sources[key[1]], sorted(examples)[:FIRST_FEW]
        if key[0] == "empty":
            places = [source.place(position) for position in few]
            more = f", also at {listing(p.removeprefix(f'{source.name}, ') for p in places[1:])}" * (times > 1)
            problems.append(
                f"{places[0]}, column {quote(key[2])}: the value is missing ({count(times, 'row')} in all{more})."
            )
        else:
            ids = listing(f"{quote(show_id(value))} ({sources[at].place(position)})" for at, position, value in few)
            problems.append(
                f"{source.name}: {count(times, 'id')} of another file {'is' if times == 1 else 'are'} missing: "
                f"{ids}{', …' * (times > len(few))}."
            )
        if len(problems) == 5:
            break
    if problems:
        fix = "Fill them in, or set `missing: drop` to leave these rows out for every model."
        raise InputError(("\n" if problems[1:] else " ").join([*problems, fix]))
