"""What a task tells the reader. The reader knows ids, joins, runs and test sets, and no task.

A task is asked three things in turn: whether a file's columns are its own (`recognises`), which of them have its roles
(`claim`), and, once a test set's values have been surveyed, how those become numbers (`code`).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reporter.config.keys import Config
from reporter.config.project import Project
from reporter.core.arrays import Array
from reporter.core.dataset import Prediction, Problem
from reporter.core.parts import Engine
from reporter.data.header import Finder, Header
from reporter.data.layout import Claim
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.results.rows import Finding

Arrays = Mapping[str, Mapping[str, Array]]  # by role, then by item


@dataclass(frozen=True)
class Field:
    """Columns of a file that become one checked column. A null in it makes its row incomplete."""

    role: str
    columns: tuple[str, ...]
    convert: Callable[..., Any]  # from the Arrow columns to one; it raises `CellError` at a bad cell
    item: str = ""  # tells a role's fields apart, such as the class or the quantile
    prepare: Callable[[Any], Any] | None = None  # work on a column that several fields share, done once before them


@dataclass(frozen=True)
class RunCoding:
    """How one run's columns become its `Prediction`."""

    fields: Sequence[Field]
    predict: Callable[[Arrays, Array], Prediction]  # from the fields' arrays and the actual values
    outputs: frozenset[str]  # as in `Run`
    reading: str  # which columns these are, in words
    check: Callable[[Arrays], None] | None = None  # of one file, with its actual values; it raises `CellError`


@dataclass(frozen=True)
class Coding:
    """How a test set's columns become numbers."""

    problem: Problem
    # A table's actual values, and any other role of the rows, which `Dataset.arrays` gets. Tables must agree on them.
    of_table: Callable[[Table], Sequence[Field]]
    of_run: Callable[[Member], RunCoding]
    # A step over one sample's joined rows. The members have the order of its runs.
    finish: Callable[[Sample, Sequence[Member]], Sample] = lambda sample, members: sample
    notes: Mapping[str, str] = field(default_factory=dict)  # topic: what was inferred
    findings: Sequence[Finding] = ()
    # Where several rows of a file share an id, this makes them one before the join. It gets an Arrow table of coded
    # fields (see `encode`), in which the rows of an id are all present.
    condense: Callable[[Any, Table], Any] | None = None


@dataclass(frozen=True)
class Evidence:
    """A test set's tables, the truth first, and the runs in them."""

    project: Project
    engine: Engine
    tables: Sequence[Table]
    members: Sequence[Member]
    study_tables: Sequence[Table]  # those of every test set


@dataclass(frozen=True)
class Reading:
    claim: Callable[[Finder], Claim]
    code: Callable[[Evidence], Coding]
    # Why a model's file is surely this task's, as in "the files have 'unique_id' and 'ds'"; else None.
    recognises: Callable[[Header, Config], str | None] = lambda header, config: None
    keys: Sequence[str] = ()  # the config's keys that only this task has, such as columns.series; they imply it
