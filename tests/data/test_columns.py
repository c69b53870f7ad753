"""The quick ways through a column or a file give what the plain ones do."""

import csv
import io
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reporter import InputError
from reporter.config.compression import damage_reported
from reporter.config.keys import Read
from reporter.data.formats.opening import open_bytes
from reporter.data.formats.reader import Request
from reporter.data.values import arrow, cells
from reporter.data.values.hashing import hash_text
from reporter.data.values.numbers import numbers


def read(text, numeric=()):
    request = Request("a.csv", Read(separator=",", skip_rows=0), lambda name: False)
    columns = open_bytes(f"a,b,c\n{text}".encode(), ".csv", request).columns(["a", "b", "c"], numeric)
    return [list(row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]


def stripped(rows):
    return [cells[:3] for row in rows if any(cells := [(cell or "").strip() for cell in row])]


CELLS = st.text('xé ,"\n', max_size=4)
ENDS = st.sampled_from(["\n", "\r\n", "\r"])


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6), ENDS, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
@settings(max_examples=300)
def test_whatever_a_csv_writer_writes_is_read_back(rows, end, quoting):
    rows = [(str(number), *row) for number, row in enumerate([("x", ""), *rows])]
    csv.writer(text := io.StringIO(), lineterminator="\r\n", quoting=quoting).writerows(rows)
    assert stripped(read(text.getvalue().replace("\r\n", end))) == stripped(rows)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=4), ENDS)
@settings(max_examples=1000)
def test_any_text_is_read_as_the_csv_module_reads_it_or_refused(rows, end):
    text = "".join(",".join(row) + end for row in [("x", "", "1"), *rows])
    with suppress(InputError), damage_reported("a.csv"):
        assert stripped(read(text)) == stripped(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_text_of_several_blocks_keeps_every_row(end):
    rows = [[f"é{k}", k / 4, "x" if k % 3 else f'1,2,"{end}3,4,5{end}'] for k in range(60_000)]
    csv.writer(text := io.StringIO(), lineterminator=end).writerows(rows)
    assert read(text.getvalue(), ["b"]) == rows


def test_a_cell_may_be_longer_than_a_block():
    assert read(f"x,1,{'y' * 3_000_000}\nz,2,w\n") == [["x", "1", "y" * 3_000_000], ["z", "2", "w"]]


def test_na_is_missing_among_numbers_and_text_elsewhere():
    assert read("NA,NA,1\nx,0.5,\n", ["b"]) == [["NA", None, "1"], ["x", 0.5, None]]


@pytest.mark.parametrize("run", ["1", "1.", "1,", "1 ", "0"])
def test_a_long_run_of_digits_is_no_number(run):
    text = run * 300_000 + "x"  # hours, for a pattern that backtracks
    assert (cells.as_number(text), cells.as_number(text, ","), cells.label(text)) == (None, None, text)


def test_infinities_pass_only_where_they_are_asked_for():
    column = pa.array(["-inf", "1 000,5", "Infinity"])
    assert numbers(column, ",", finite=False).to_pylist() == [-np.inf, 1000.5, np.inf]
    with pytest.raises(cells.CellError, match="finite"):
        numbers(column, ",")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([5, -3, 5, 0, 300]),
        pa.array([-128, 127, 0], pa.int8()),
        pa.array([40_000, 40_002, 40_000], pa.uint16()),
        pa.array([2**64 - 1, 2**64 - 2], pa.uint64()),
        pa.array([1 << 40, 0, (1 << 40) + 1]),
        pa.array([1, None, 0]),
        pa.array(["z", "b", "a", "b", "0"])[1:],
        pa.array(["ab", "", "c"]),
        pa.array(["é", ""]),
        pa.chunked_array([pa.array(chunk).dictionary_encode()[1:] for chunk in (["unused", "b"], ["a", None, "a"])]),
    ],
)
def test_coding_keeps_every_value_and_adds_none(column):
    expected = [None if value is None else str(value) for value in column.to_pylist()]
    values, index = arrow.distinct(arrow.coded(column))
    assert values.take(index).to_pylist() == expected
    assert len(values) == len(set(expected))


def test_hashes_stay_as_stored_histories_have_them():
    def reference(text):
        data, x = text.encode(), 0
        for at in range(0, len(data) or 1, 8):
            x = ((x ^ int.from_bytes(data[at : at + 8], "little")) + 0x9E3779B97F4A7C15) % 2**64
            x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
            x ^= x >> 31
        return x

    random = np.random.default_rng(0)
    mixed = [f"é{k:09}abcdefghijklmnop"[:size] for k, size in enumerate(random.integers(0, 27, 70_000))]
    for texts in (mixed, [f"customer-{k}" for k in range(50)]):
        assert hash_text(pa.array(texts)[1:]).tolist() == list(map(reference, texts[1:]))
