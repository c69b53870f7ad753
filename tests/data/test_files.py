"""Folders, quoting, typed files, arrays, streams and limits. Each expected value is worked by hand."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reporter
from reporter import InputError
from reporter.config import compression
from reporter.config.folders import parts_of
from reporter.config.keys import Read
from reporter.config.locations import Location
from reporter.data.formats import json_lines, opening
from reporter.data.formats.reader import Request
from reporter.data.values import arrow

PART = "y_true,y_pred\n1.5,1\n2.5,4\n"


def opened(path):
    request = Request(path.name, Read(), lambda name: name in ("id", "y_true", "y_pred"))
    return opening.open_file(Location(str(path), path.name), request)


def read(work, name, content):
    reader, _ = opened(work.write(name, content if isinstance(content, bytes) else content.encode()))
    return {name: column.to_pylist() for name, column in zip(reader.names, reader.columns(reader.names), strict=True)}


def parts(work):
    return [part.name.removeprefix("m/") for part in parts_of(Location(str(work.folder / "m"), "m"))]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def written(write, *arguments, **options):
    write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def parquet(table, **options):
    return written(lambda file: pq.write_table(table, file, **options))


def test_a_folder_keeps_every_part_and_skips_the_rest(work):
    data = ["_batch=1/a.csv", "b.csv.gz", "license_plates.csv", "notice.csv", "readme_scores.csv"]
    others = [
        "LICENSE",
        "README.md",
        "_SUCCESS",
        ".a.csv",
        "~$a.csv",
        "a.csv.bak",
        "a.csv~",
        "#a.csv#",
        "notice.csv.md5",
    ]
    for name in data + others:
        work.write(f"m/{name}", PART)
    assert parts(work) == data


def test_linked_folders_are_read_once(work):
    work.write("m/own/a.csv", PART)
    work.write("elsewhere/b.csv", PART)
    for name, target in {"latest": "m/own", "linked": "elsewhere", "own/up": "m"}.items():
        (work.folder / "m" / name).symlink_to(work.folder / target)
    assert parts(work) == ["linked/b.csv", "own/a.csv"]


@pytest.mark.parametrize(
    "name", ["a (1).csv", "a copy.csv", "a - Copy.csv", "a.csv.gz", "a.tsv", "a.csv.1", "c.csv.part"]
)
def test_a_file_that_may_be_a_copy_or_unfinished_is_named(work, name):
    for own in ("a.csv", "b.csv", name):
        work.write(f"m/{own}", PART)
    with pytest.raises(InputError, match=re.escape(name)):
        parts(work)


def test_empty_json_parts_are_fine(work):
    for name, content in {"0.json": "[ ]\n", "1.json": '[{"y_true": 1.5, "y_pred": 1}]', "2.json": "\n"}.items():
        work.write(f"m/part-{name}", content)
    work.write("m/part-3.json.gz", gzip.compress(b""))
    assert work.build("models: [m]").value("m", "mae") == 0.5


@pytest.mark.parametrize("between", [0, 1, 30])
@pytest.mark.parametrize("row", ["{k},{text},1,0", "{text},{k},pos,neg", "{k},1,0,{text}"])
def test_two_stray_quotes_are_named(work, row, between):
    texts = ["fine"] * 20 + ['"so it begins', *["fine"] * between, 'a pipe of 5"'] + ["fine"] * 20
    header = row.format(k="id", text="text").replace("1,0", "y_true,y_pred").replace("pos,neg", "y_true,y_pred")
    text = "\n".join([header, *(row.format(k=k, text=text) for k, text in enumerate(texts))])
    assert "line 22: a quote opens" in work.refusal(a=text)


def test_prose_with_as_many_commas_as_a_row_is_one_cell(work):
    text = "text,y_true,y_pred\n" + "fine,1,1\n" * 8 + '"well, so, yes\nred, green, blue\nthe end",0,1\n'
    assert work.build(a=text).value("a", "accuracy") == pytest.approx(8 / 9)


def test_a_blank_line_in_one_column_is_a_missing_value(work):
    files = {"t": "y\n1.5\n\n3\n4\n\n", "a": "p\n2.5\n9\n4\n5\n"}
    assert "t.csv, line 3" in work.refusal("truth: t.csv\nmodels: [a.csv]", **files)
    assert work.build("truth: t.csv\nmodels: [a.csv]\nmissing: drop").value("a", "mae") == 1


def test_an_empty_row_in_a_sheet_of_one_column_is_a_missing_value(work):
    book = openpyxl.Workbook()
    for row in (["y_true"], [1.5], [], [3]):
        book.active.append(row)
    assert read(work, "a.xlsx", written(book.save)) == {"y_true": [1.5, None, 3]}


def test_a_late_note_in_an_unnamed_column_is_no_ragged_row(work):
    assert work.build(a="y_true,y_pred,\n" + "1.5,1,\n" * 300 + "2.5,1,checked\n").rows == 301


def test_a_bare_na_is_missing_only_where_text_is_quoted(work):
    assert read(work, "r.csv", '"","y_true"\n"1",NA\n"2","NA"\n"3","EU"\n')["y_true"] == [None, "NA", "EU"]
    assert read(work, "a.csv", '"id","y_true"\n1,NA\n2,EU\n')["y_true"] == ["NA", "EU"]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_the_header_of_savetxt(work, separator):
    header = "Run 7\n" + separator.join(["y_true", "y_pred"])
    work.write("a.txt", written(np.savetxt, [[1.5, 1], [2.5, 4]], delimiter=separator, header=header))
    assert work.build("models: [a.txt]").value("a", "mae") == 1


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (r'"say \"a\", b"', 'say "a", b'),
        (r'"5\""', '5"'),
        (r'"C:\dir\"', "C:\\dir\\"),
        (r'"{""a"": ""\""b\""""}"', r'{"a": "\"b\""}'),
    ],
)
def test_backslashes_escape_only_in_the_files_of_spark(work, cell, value):
    columns = read(work, "a.csv", "note,y_true\n" + "plain text,1\n" * 100_000 + f"{cell},0\n{cell},1\n")
    assert (columns["note"][-2:], columns["y_true"][-2:]) == ([value, value], ["0", "1"])


def test_arff(work):
    text = (
        "% by Weka\n@RELATION run\n\n@attribute y_true {a,'b, c'}\n@ATTRIBUTE 'the guess' string\n@attribute w real\n"
        "\n@data\n% first fold\na, 'b, c',1\n'b, c','it\\'s',?\n?,'?',2\n"
    )
    expected = {"y_true": ["a", "b, c", None], "the guess": ["b, c", "it's", "?"], "w": ["1", None, "2"]}
    assert read(work, "a.arff", text) == expected
    with pytest.raises(InputError, match="sparse"):
        read(work, "a.arff", text + "{0 a}\n")


def test_a_range_index_that_outlived_its_rows_is_no_column(work):
    table = pa.table(pd.DataFrame({"y_true": [5, 6, 7]}, index=pd.RangeIndex(1, 4, name="id")))
    assert read(work, "a.parquet", parquet(table)) == {"y_true": [5, 6, 7], "id": [1, 2, 3]}
    assert read(work, "a.parquet", parquet(table[1:])) == {"y_true": [6, 7]}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_times_in_json_keep_their_zone(work, name):
    records = [{"id": f"2026-03-01T0{hour + 2}:00:00+02:00", "y_pred": hour + 1.5} for hour in range(3)]
    work.write(name, lines(records) if name == "a.jsonl" else json.dumps(records))
    truth = "id,y_true\n" + "".join(f"2026-03-01T0{hour}:00:00Z,{hour}.5\n" for hour in (2, 1, 0))
    assert work.build(f"truth: t.csv\nmodels: [{name}]", t=truth).value("a", "mae") == 1


def test_durations_are_seconds_whatever_their_unit(work):
    columns = {"y_true": pa.array([2, 5], pa.duration("s")), "y_pred": pa.array([2500, 3500], pa.duration("ms"))}
    work.write("a.parquet", parquet(pa.table(columns)))
    assert work.build("models: [a.parquet]\ntask: regression").value("a", "mae") == 1


def test_times_read_the_same_whatever_their_unit():
    for kind, text in ((pa.timestamp("us", "+01:00"), "1970-01-01 01:00:01.5+0100"), (pa.time64("us"), "00:00:01.5")):
        assert arrow.as_text(pa.array([1_500_000], kind)).to_pylist() == [text]


def test_sparse_vectors_keep_their_places(work):
    vectors = [
        {"type": 0, "size": 3, "indices": [2], "values": [1.0]},
        {"type": 1, "size": None, "indices": None, "values": [0.5, 0.5, 0.0]},
    ]
    for name, content in {
        "a.parquet": parquet(pa.table({"p": vectors})),
        "a.jsonl": lines({"p": v} for v in vectors),
    }.items():
        assert read(work, name, content) == {"p": [[0, 0, 1], [0.5, 0.5, 0]]}


def test_the_index_of_the_split_layout_is_a_column(work):
    text = pd.DataFrame({"y_pred": [5, 6]}, index=["b", "a"]).to_json(orient="split")
    assert read(work, "a.json", text) == {"Unnamed: 0": ["b", "a"], "y_pred": [5, 6]}


def test_a_parquet_checksum_is_verified(work):
    table = pa.table({"y_true": [1.5, 2.5, 3.5], "y_pred": [1.0, 2.25, 4.0]})
    data = parquet(table, write_page_checksum=True, compression="none")
    work.write("a.parquet", data.replace(np.float64(2.25).tobytes(), np.float64(2.75).tobytes()))
    assert "a.parquet: the file is damaged" in work.refusal("models: [a.parquet]")


def test_formulas_count_only_once_they_are_computed(work):
    book = openpyxl.Workbook()
    for row in (["y_true", "y_pred"], [1.5, "=A2-1.5"], [2.5, "=A3-2.5"]):
        book.active.append(row)

    def save(flag):
        with zipfile.ZipFile(io.BytesIO(written(book.save))) as old, zipfile.ZipFile("a.xlsx", "w") as new:
            for name in old.namelist():
                content = re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", old.read(name))
                new.writestr(name, content.replace(b'fullCalcOnLoad="1"', flag))

    save(b'fullCalcOnLoad="1"')
    assert "line 2, column 'y_pred': this formula has no stored value" in work.refusal("models: [a.xlsx]")
    save(b"")
    assert work.build("models: [a.xlsx]").value("a", "mae") == 2


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y"])
def test_an_empty_date_is_a_missing_value(work, form):
    days = pd.date_range("2024-01-09", periods=8).strftime(form)
    text = "day,y_true,y_pred\n,1.5,9\n" + "".join(f"{day},1.5,1\n" for day in days)
    assert work.build("models: [a.csv]\ncolumns: {time: day}\nmissing: drop", a=text).value("a", "mae") == 0.5


LABELS, SHARES = np.array([0, 1, 2, 2]), np.array([[0.5, 0.25, 0.25]] * 2 + [[0.25, 0.25, 0.5]] * 2)


@pytest.mark.parametrize("matrix", [SHARES, np.asfortranarray(SHARES), SHARES.astype(">f4"), SHARES.astype(np.float16)])
def test_a_matrix_is_probabilities(work, matrix):
    work.write("t.csv", "y_true\n0\n1\n2\n2\n")
    work.write("m.npy", written(np.save, matrix))
    results = work.build("truth: t.csv\nmodels: [m.npy]")
    assert (results.value("m", "accuracy"), results.value("m", "log_loss")) == pytest.approx((3 / 4, np.log(32) / 4))


@pytest.mark.parametrize(
    "arrays",
    [
        {"labels": LABELS, "probs": SHARES, "seed": 3, "losses": np.ones(9), "images": np.ones((4, 2, 2))},
        {"labels": LABELS, "probs": SHARES, "classes": ["z", "x", "y"]},
        {"labels": np.array(["z", "x", "y"])[LABELS], "probs": SHARES, "classes": ["z", "x", "y"]},
        {"y_true": LABELS[:, None], "y_pred": np.array([b"0", b"0", b"2", b"2"])},
    ],
)
def test_the_arrays_of_an_archive_are_columns(work, arrays):
    work.write("m.npz", written(np.savez_compressed, **arrays))
    assert work.build("models: [m.npz]").value("m", "accuracy") == 3 / 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.npy", written(np.save, np.array([{}, 1])), "pickle"),
        ("m.npz", written(np.savez, y_true=LABELS, y_pred=LABELS.astype(object)), "pickle"),
        ("m.npy", written(np.save, SHARES)[:-9], "cut off"),
        ("m.npy", written(np.save, np.ones((2, 2, 2))), "no vector or matrix"),
        ("m.npz", written(np.savez, y_true=LABELS, y_pred=LABELS[1:]), "'y_pred' has 3 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_arrays_that_are_refused(work, name, content, cause):
    work.write(name, content)
    assert cause in work.refusal(f"models: [{name}]")


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_keys_that_vary_without_end(work, name):
    records = [{"y_true": k + 0.5, "y_pred": k, f"k{k}": 1, "top": {f"t{k}": 1}} for k in range(20_000)]
    path = work.write(name, lines(records) if name == "a.jsonl" else json.dumps(records))
    assert len(opened(path)[0].names) == 1000
    assert work.build(f"models: [{name}]").value("a", "mae") == 0.5


@pytest.mark.parametrize("suffix", ["", ".gz", ".xz"])
def test_a_stream_gives_every_row_and_the_hash_of_its_bytes(work, monkeypatch, suffix):
    monkeypatch.setattr(opening, "LARGE", 0)
    monkeypatch.setattr(json_lines, "BLOCK", 1000)
    records = [{"y_true": k, "y_pred": k + 2 if k < 900 else k + 0.5, "text": "é" * 50} for k in range(1000)]
    content = {"": bytes, ".gz": gzip.compress, ".xz": lzma.compress}[suffix](lines(records).encode())
    reader, sha256 = opened(work.write(f"a.jsonl{suffix}", content))
    assert reader.columns(["y_pred"])[0].to_pylist() == [record["y_pred"] for record in records]
    assert sha256() == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize(
    ("line", "cause"), [(b'{"y_true": "\xfc"}', "not utf-8"), (b"null", "not a record"), (b"{", "valid JSON")]
)
def test_a_bad_line_in_a_stream_is_named(work, monkeypatch, line, cause):
    monkeypatch.setattr(json_lines, "BLOCK", 1000)
    good = b'{"y_true": 1.5, "y_pred": 1}\n'
    with pytest.raises(InputError, match=f"line 501: .*{cause}"):
        read(work, "a.jsonl.gz", gzip.compress(good * 500 + line + b"\n" + good))


def test_a_stream_that_changes_between_passes_is_refused(work):
    reader, _ = opened(work.write("a.jsonl.gz", gzip.compress(b'{"y_true": 1}\n')))
    work.write("a.jsonl.gz", gzip.compress(b'{"y_true": 0}\n'))
    with pytest.raises(InputError, match="changed"):
        reader.columns(["y_true"])


def zipped(data, *names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "a.csv.gz": gzip.compress,
    "a.csv.bz2": bz2.compress,
    "a.csv.xz": lzma.compress,
    "a.csv.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "a.jsonl.gz": gzip.compress,
    "a.csv.zip": lambda data: zipped(data, "a.csv"),
    "a.xlsx": lambda data: zipped(data, "xl/workbook.xml", "xl/sharedStrings.xml"),
    "a.npz": lambda data: zipped(data, "y_true.npy"),
}


@pytest.mark.parametrize("name", PACKERS)
def test_unpacking_has_a_limit(work, monkeypatch, name):
    monkeypatch.setattr(compression, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(opening, "MAX_STREAMED", 1 << 20)
    work.write(name, PACKERS[name](b"\n" * (2 << 20)))
    assert f"{name}: it unpacks to more than 1 MB and 100 times its size" in work.refusal(f"models: [{name}]")


def test_a_fault_in_a_file_that_is_opened_ahead_is_told_in_its_turn(work):
    rows = "".join(f"{row},{row}.5,{row}.25\n" for row in range(70_000))
    for name in "abc":
        work.write(f"{name}.csv", f"id,y_true,y_pred\n{rows}")
    assert work.build("models: [a.csv, b.csv, c.csv]", formats="json").value("c", "mae") == 0.25
    work.write("c.csv", f"id,y_true,y_true\n{rows}")
    work.write("b.csv", f"id,y_true,y_pred\n{rows}70000,1.5\n")
    with pytest.raises(reporter.InputError, match=r"b\.csv, line 70002"):
        work.build("models: [a.csv, b.csv, c.csv]", formats="json")
