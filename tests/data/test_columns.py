"""The quick ways through a column or a file give what the plain ones do."""

import csv
import io
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reporter.data.formats import regular
from reporter.data.formats.regular import Irregular, RegularText
from reporter.data.values import arrow
from reporter.data.values.hashing import hash_text


def by_arrow(text, numeric=()):
    columns = RegularText(memoryview(text.encode()), ["a", "b", "c"], ",", ".", False).read(["a", "b", "c"], numeric)
    return [list(row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]


def stripped(rows):
    return [cells for row in rows if any(cells := [(cell or "").strip() for cell in row])]


CELLS = st.text('x1é ,"\n', max_size=4)
ENDS = st.sampled_from(["\n", "\r\n", "\r"])


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=6), ENDS, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
@settings(max_examples=300)
def test_whatever_a_csv_writer_writes_takes_the_fast_parser(rows, end, quoting):
    rows = [("x", "", "1"), *rows]
    csv.writer(text := io.StringIO(), lineterminator="\r\n", quoting=quoting).writerows(rows)
    assert stripped(by_arrow(text.getvalue().replace("\r\n", end))) == stripped(rows)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=4), ENDS)
@settings(max_examples=1000)
def test_the_fast_parser_agrees_with_the_csv_module_or_declines(rows, end):
    text = "".join(",".join(row) + end for row in [("x", "", "1"), *rows])
    with suppress(Irregular):
        assert stripped(by_arrow(text)) == stripped(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", range(20, 32))
def test_text_cut_into_stretches_keeps_every_row(monkeypatch, end, size):
    monkeypatch.setattr(regular, "STRETCH", size)
    rows = [[f"é{k}", k / 4, "x" if k % 3 else f'1,2,"{end}3,4,5{end}'] for k in range(40)]
    csv.writer(text := io.StringIO(), lineterminator=end).writerows(rows)
    assert by_arrow(text.getvalue(), ["b"]) == rows


def test_na_is_missing_among_numbers_and_text_elsewhere():
    assert by_arrow("NA,NA,1\n,,\nx,0.5,\n,,\n", ["b"]) == [["NA", None, "1"], ["x", 0.5, None]]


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
