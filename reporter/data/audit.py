"""Refusing a join that would give a wrong number."""

from reporter.data import conventions
from reporter.data.align import FIRST_FEW, Audit, show_id
from reporter.data.encode import fields
from reporter.data.sources import Source
from reporter.dataset import Problem
from reporter.errors import InputError
from reporter.locations import natural
from reporter.text import count, fold, listing, quote, quoted

NOUNS = {"actual": "actual value", "weight": "weight", "cluster": "cluster", "fold": "fold", "time": "time"}


def settle_join(sources: list[Source]) -> None:
    """All files join by id or all by row order."""
    weak = [[name for name in source.roles.witnesses if fold(name) in conventions.WEAK_IDS][:1] for source in sources]
    if all(weak):
        for source, names in zip(sources, weak, strict=True):
            source.roles.id, source.roles.witnesses = names, []
    elif sum("" in source.starts for source in sources) == 1:  # a lone index matters if it is out of order
        for source, names in zip(sources, weak, strict=True):
            start = source.starts[""][1] if names else []
            source.roles.id = source.roles.id or names * (start != sorted(start, key=natural))
    having = [source for source in sources if source.roles.id]
    for source in sources:
        if having and len(source.roles.id) != len(having[0].roles.id):
            raise InputError(
                f"{source.name}: none of its columns ({quoted(source.names)}) is known as the id, but "
                f"{having[0].name} has {quoted(having[0].roles.id)}. Name it in this file's `columns: {{id: NAME}}`, "
                "or set `columns: {id: []}` if all files have the same row order."
            )
        if not having and sum(source.rows) != sum(sources[0].rows):
            raise InputError(
                f"{source.name} has {count(sum(source.rows), 'row')} and {sources[0].name} has "
                f"{sum(sources[0].rows):,}. Without an id, rows are matched by their order, so none may be missing. "
                "Name the id: `columns: {id: NAME}`."
            )


def refuse_disagreement(audit: Audit, sources: list[Source], problem: Problem) -> None:
    differences = sorted(key for key in audit if key[0] == "differ")
    by_order = not sources[0].roles.id
    for _, key, at, other in sorted(differences, key=lambda entry: not entry[1].startswith("witness:")):
        field, other_field = (next(field for field in fields(sources[i]) if field.key == key) for i in (at, other))
        times, examples = audit["differ", key, at, other]
        position, other_position, value, other_value = min(examples)
        if field.role == "witness" and not (audit["checksum", key, at] - audit["checksum", key, other]) % 2**64:
            name = other_field.columns[0]
            raise InputError(
                f"{sources[other].name}: its column {quote(name)} holds the same values as in {sources[at].name} in "
                "another order, so matching rows by order would be wrong. If it is the id, set "
                f"`columns: {{id: '{name}'}}`; if the order is right, `columns: {{id: []}}`."
            )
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
