"""The same eight rows, saved in every way. By hand: 14 of 16 pairs are ranked right, and 6 of 8 labels."""

import bz2
import gzip
import io
import json
import lzma
import re
import unicodedata
import zipfile
from decimal import Decimal
from uuid import UUID

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reporter

FRAME = pd.DataFrame(
    {
        "id": range(1, 9),
        "y_true": [1, 1, 1, 1, 0, 0, 0, 0],
        "y_score": [0.9, 0.8, 0.6, 0.3, 0.7, 0.2, 0.15, 0.1],
        "city": ["Zürich", "Genève"] * 4,
    }
)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CSV.splitlines(keepends=True)
JSONL = FRAME.to_json(orient="records", lines=True)


def saved(method, frame=FRAME, **options):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **options)
    return buffer.getvalue()


def workbook(*sheets, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet {index + 1}")
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def calculated(data):
    """The workbook with 0 stored for each formula, as XlsxWriter leaves it."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", old.read(name)))
    return buffer.getvalue()


def parquet(table):
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def batches(*parts):
    with pa.ipc.new_file(buffer := io.BytesIO(), parts[0].schema) as writer:
        for part in parts:
            writer.write(part)
    return buffer.getvalue()


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("inner.csv", text)
    return buffer.getvalue()


BY_CLASS = FRAME.drop(columns="y_score").assign(probabilities=[{"0": 1 - p, "1": p} for p in FRAME.y_score])
GRID = [list(FRAME), *FRAME.to_numpy().tolist()]
FORMS = {
    "clean.csv": CSV,
    "tabs.txt": CSV.replace(",", "\t"),
    "bars.csv": CSV.replace(",", "|"),
    "spaces.txt": FRAME.to_string(index=False),
    "decimal-comma.csv": CSV.replace(",", ";").replace(".", ","),
    "quoted-decimal-comma.csv": FRAME.to_csv(index=False, decimal=","),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r"),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "padded.csv": CSV.replace(",", " , "),
    "quoted-padded.csv": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "words.CSV": "ID,Y True,Y_SCORE ,City\n" + "".join(LINES),
    "empty-rows.csv": HEADER + "\n,,,\n".join(LINES) + " , , ,\n\n",
    "trailing.csv": HEADER + "".join(LINES).replace("\n", ",\n"),
    "trailing-header.csv": HEADER.replace("\n", ",\n") + "".join(LINES),
    "trailing-some.csv": HEADER + LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "title.csv": 'Run 7, March\ntarget,churn\n"two\nlines",,,\n\n' + CSV,
    "sep.csv": "sep=;\n" + CSV.replace(",", ";"),
    "index.csv": FRAME.to_csv(),
    "row-names.txt": HEADER.replace(",", " ")
    + "".join(f'"{n}" {line}'.replace(",", " ") for n, line in enumerate(LINES)),
    "floats.csv": FRAME.astype({"id": float, "y_true": float}).to_csv(index=False, float_format="%.18e"),
    "booleans.csv": FRAME.astype({"y_true": bool}).to_csv(index=False),
    "line-break.csv": FRAME.assign(note="a,\n1,0,0.5").to_csv(index=False),
    "semicolons-in-text.csv": FRAME.assign(tags="a;b;c;d;e;f").to_csv(index=False),
    "markdown.txt": "".join(
        f"| {line.strip().replace(',', ' | ')} |\n" for line in [HEADER, "---,:---:,---:,---", *LINES]
    ),
    "backslash-quotes.csv": HEADER.replace("\n", ",note\n") + "".join(LINES).replace("\n", ',"a \\"b, c\\", d"\n'),
    "one-output.csv": FRAME.assign(y_score=[[score] for score in FRAME.y_score]).to_csv(index=False),
    "one-output.parquet": saved("to_parquet", FRAME.assign(y_score=[[score] for score in FRAME.y_score])),
    "records.parquet": saved("to_parquet", BY_CLASS),
    "tall-rows.xlsx": workbook(
        [row for cells in GRID for row in (cells, [])], merged=[f"{c}{k}:{c}{k + 1}" for c in "ABCD" for k in (1, 5)]
    ),
    "side-sum.xlsx": workbook([[*GRID[0], "sum"], *GRID[1:-1], [*GRID[-1], "=SUM(E2:E8)"]]),
    "one-small-output.csv": CSV.replace(",0.1,", ",1e-05,")
    .replace(",0.", ",[0.")
    .replace(",1e", ",[1e")
    .replace(",Z", "],Z")
    .replace(",G", "],G"),
    "tensor.parquet": parquet(
        pa.table(FRAME).append_column("x", pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((8, 2, 2))))
    ),
    "empty-batch.feather": batches(pa.record_batch(FRAME)[:0], pa.record_batch(FRAME)),
    "stream.arrow": pl.DataFrame(FRAME.to_dict("list")).write_ipc_stream(None).getvalue(),
    "merged.xlsx": saved("to_excel", FRAME.sort_values("city").set_index(["city", "id"])),
    "odd-fields.jsonl": JSONL.replace("}", ',"raw":{"a":{"b":1}}}').replace('{"a":{"b":1}}', '"cut \\ud83d"', 1),
    "spark-vector.jsonl": FRAME.drop(columns="y_score")
    .assign(probability=[{"type": 1, "values": [1 - score, score]} for score in FRAME.y_score])
    .to_json(orient="records", lines=True),
    "among-others.json": json.dumps({"run": {}, "results": FRAME.to_dict("records"), "errors": [{"id": 3}]}),
    "named-lists.json": json.dumps({"run": "a", "tags": ["x"], **FRAME.to_dict("list")}),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "a.csv.gz": gzip.compress(CSV.encode()),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.csv.xz": lzma.compress(CSV.encode()),
    "a.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "a.csv.zip": zipped(CSV),
    "a.parquet": saved("to_parquet"),
    "indexed.parquet": saved("to_parquet", FRAME.set_index("id")),
    "categories.parquet": saved(
        "to_parquet", FRAME.astype({"y_true": pd.CategoricalDtype([0, 1, 2]), "city": "category"})
    ),
    "a.feather": saved("to_feather"),
    "a.jsonl": JSONL,
    "mixed.jsonl": "\ufeff" + JSONL.replace(":0.9,", ':"0.9",').replace("\n", "\r\n\n"),
    "fenced.jsonl": f"```jsonl\n{JSONL}```\n",
    "mac.jsonl": JSONL.replace("\n", "\r"),
    **{
        f"{orient}.json": FRAME.to_json(orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "braces.json": FRAME.assign(note="a}, {b").to_json(orient="records"),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "a.xlsx": workbook(GRID),
    "notes.xlsx": workbook([["Notes"], ["Made in March"]], [["Scores"], [], *([None, *row] for row in GRID)]),
    "text.xlsx": workbook([[str(cell).replace(".", ",") for cell in row] for row in GRID]),
}


def assert_clean(results):
    model = results.baseline
    assert (results.rows, results.value(model, "roc_auc"), results.value(model, "accuracy")) == (8, 14 / 16, 6 / 8)
    assert results.value(model, "accuracy", group={"city": "Zürich"}) == 3 / 4


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(work, name):
    work.write(name, FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode())
    work.write("truth.csv", FRAME[["id", "y_true"]][::-1].to_csv(index=False))
    assert_clean(work.build(f"models: [{name}]\nslices: [city]"))
    assert_clean(work.build(f"truth: truth.csv\nmodels: [{name}]\nslices: [city]"))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index("id"),
        FRAME.convert_dtypes(),
        FRAME.astype(object).assign(unused=[object()] * 8),
        FRAME.astype({"y_score": np.float32, "city": "category"}),
        pl.DataFrame(FRAME.to_dict("list")),
        pl.DataFrame(FRAME.to_dict("list")).cast({"city": pl.Categorical}),
        pa.table(FRAME),
        BY_CLASS,
        FRAME.drop(columns="y_score").assign(
            probability=[{"type": 1, "values": np.array([1 - p, p])} for p in FRAME.y_score]
        ),
        FRAME.assign(top_tokens=[{"a": 0.5, "a ": 0.5}] * 8),
        pa.table(FRAME).set_column(
            3,
            "city",
            pa.chunked_array(
                [pa.array(part, pa.string()).dictionary_encode() for part in (FRAME.city[:2], [], FRAME.city[2:])]
            ),
        ),
    ],
)
def test_frames(frame):
    assert_clean(reporter.evaluate(frame, slices="city"))


def test_a_folder_of_parts_with_columns_in_its_folder_names(work):
    FRAME.to_parquet(work.folder / "run", partition_cols=["city"])
    work.write("run/_SUCCESS", "")
    assert_clean(work.build("models: [run]\nslices: [city]"))


DAMAGED = {
    "long.csv": (HEADER + LINES[0] + "\n2,1,0,8,Bern\n", "line 4", "5 cells"),
    "short.csv": (CSV + "9,0", "line 10", "cut off"),
    "all-long.csv": ("y_true,y_pred\n1,0,9\n0,0,2\n", "line 2", "3 cells"),
    "open-quote.csv": (HEADER + '1,1,0.9,"Bern\n' + "".join(LINES[1:]), "line 2", "quote"),
    "cut-in-quote.csv": (CSV + '9,1,0.9,"Be', "line 10", "quote"),
    "total.csv": (CSV + "Total,4,3.75,\n", "line 10", "totals"),
    "total-unused-column.csv": ("name,y_true,y_pred\na,1.5,1\nb,2.5,2\nMean,2,1.5\n", "line 4", "totals"),
    "total-unnamed.csv": ("y_true,y_pred\n1.5,1\n2.5,2\n3,4\n7,7\n", "line 5", "totals"),
    "total-then-more.csv": ("id,y_true,y_pred\n1,1.5,1\n2,2.5,2\nTotal,4,3\nStd,.7,.7\n", "line 4", "totals"),
    "subtotal.csv": ("r,y_true,y_pred\nn,1.5,1\nn,2.5,2\nTotal,4,3\ns,1,1\ns,1,2\nTotal,2,3\n", "line 4", "totals"),
    "total-of-labels.csv": ("y_true,y_pred\n1,1\n0,1\n1,0\n1,1\n3,3\n", "line 6", "totals"),
    "stray-quote.tsv": (
        't\ty_true\ty_pred\n"Great\t1\t1\nbad\t0\t1\nthe "best one\t1\t1\nok\t0\t0\n',
        "line 2",
        "quote",
    ),
    "pasted-reordered.csv": ("y_true,y_pred\na,b\nY_pred,Y_true\nb,b\n", "line 3", "header is repeated"),
    "pasted.csv": (CSV + CSV, "line 10", "header is repeated"),
    "pasted-labels.csv": ("y_true,y_pred\na,b\ny_true,y_pred\nb,b\n", "line 3", "header is repeated"),
    "twice.csv": ("y_true,y_pred,y_pred\n1,1,0\n", "line 1", "'y_pred' is used 2 times"),
    "after-line-break.csv": ('y_true,y_pred,n\n1.5,1,"a\nb"\n2.5,x,c\n', "line 4", "'x'"),
    "accounting.csv": ("y_true,y_pred\n1.5,1.1\n2.5,(3.5)\n", "line 3", "plain numbers"),
    "infinite.csv": ("y_true,y_pred\n1.5,1.1\n2.5,inf\n", "line 3", "finite"),
    "error-label.csv": ("y_true,y_pred\n1,1\n0,0\n1,#N/A\n", "line 4", "#N/A"),
    "thousands.csv": ('y_true,y_pred\n"1,234",980\n700,690\n', "", "decimal"),
    "points.csv": ("y_true;y_pred\n1.234;980\n700;690\n", "line 2", "decimal"),
    "empty.csv": ("", "", "empty"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-20], "", "cut off"),
    "cut.parquet": (saved("to_parquet")[:-20], "", "cut off"),
    "cut.xlsx": (workbook(GRID)[:-200], "", ""),
    "cut.jsonl": (JSONL[:-20], "line 8", "cut off"),
    "twice.jsonl": (JSONL + '{"id":9,"y_true":1,"y_true":0}\n', "line 9", "twice"),
    "null.jsonl": ("\n" + JSONL.replace("0.6", "null"), "line 4", "missing"),
    "formula.xlsx": (workbook([*GRID, [9, 1, "=C2", "Bern"]]), "line 10", "no stored value"),
    "row-of-formulas.xlsx": (workbook([*GRID, ["=A2", "=B2", "=C2"]]), "line 10", "no stored value"),
    "error.xlsx": (workbook([*GRID, [9, 1, "#DIV/0!", "Bern"]]), "line 10", "#DIV/0!"),
    "total.xlsx": (workbook([*GRID, ["Total", 4, 3.75]]), "line 10", "totals"),
    "total-formula.xlsx": (
        calculated(workbook([*GRID, [None, "=SUM(B2:B9)", "=SUBTOTAL(109,C2:C9)"]])),
        "line 10",
        "totals",
    ),
    "average-first.xlsx": (
        calculated(workbook([GRID[0], [None, "=AVERAGE(B3:B10)", "=ROUND(AVERAGE(C3:C10),2)"], *GRID[1:]])),
        "line 2",
        "totals",
    ),
    "tags.tsv": ("y_true\ty_pred\ttags\n12.345\t12.445\t1,2\n3.141\t3.241\t2,5\n", "line 2", "decimal"),
    "tags.csv": ('y_true,y_pred,share\n1.200,1.350,"0,5"\n2.950,1.010,"0,25"\n', "line 2", "decimal"),
    "tags.xlsx": (workbook([["y_true", "y_pred", "tags"], ["12.345", "12.445", "1,2"]]), "line 2", "decimal"),
    "version-and-points.csv": ("y_true;y_pred;version\n1.200;1.350;1.5\n950;1.010;1.5\n", "line 2", "decimal"),
    "late-points.csv": (
        "y_true;y_pred\n" + "".join(f"{k};{k}\n" for k in range(300)) + "1.200;7\n",
        "line 302",
        "decimal",
    ),
    "version-column.csv": ("y_true;y_pred;version\n1,250;1,150;1.2\n2,250;2,150;1.2\n", "line 2", "decimal"),
    "word-among-counts.csv": (
        "y_true,y_pred\n" + "".join(f"{k},{k + 1}\n" for k in range(30)) + "?,4\n",
        "line 32",
        "'?'",
    ),
    "sheets.xlsx": (workbook(GRID, GRID), "", "sheet:"),
    "float-ids.parquet": (saved("to_parquet", FRAME.assign(id=FRAME.id * 1e18)), "row 1", "lost digits"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_named_with_its_line(work, name):
    content, place, cause = DAMAGED[name]
    work.write(name, content)
    message = work.refusal(f"models: [{name}]")
    assert message.startswith(name)
    assert place in message
    assert cause in message


@pytest.mark.parametrize(
    "text",
    [
        'y_true,y_pred\n"1,234.5","1,000"\n−2.5,2.5\n',
        "y_true;y_pred\n1.234,5;1.000\n-2,5;2,5\n",
        "y_true;y_pred\n1\xa0234,5;1 000\n-2,5;2,5\n",
        'y_true,y_pred,tags\n"1,234.5","1,000","1,2"\n-2.5,2.5,"3,4"\n',
        "y_true,y_pred\n1.2345e3,１０００\n-2.5,+2.5\n",
    ],
)
def test_numbers_as_people_write_them(work, text):
    assert work.build(a=text).value("a", "mae") == (234.5 + 5) / 2


@pytest.mark.parametrize("actual", [[1, 0, 1], [1.5, 0.25, 7.125]])
def test_many_decimal_commas_are_fractions(work, actual):
    frame = pd.DataFrame({"y_true": actual * 10, "y_pred": np.arange(101, 131) / 1000})
    expected = reporter.evaluate(frame).metrics
    assert work.build(a=frame.to_csv(sep=";", decimal=",", index=False)).metrics == [
        row | {"model": "a"} for row in expected
    ]


def test_numbers_beside_text_with_a_decimal_comma_keep_their_value(work):
    work.write("a.xlsx", workbook([["y_true", "y_pred"], ["0,5", 1.234], [2.125, "2"], [3, "n/a"]]))
    assert work.build("models: [a.xlsx]\nmissing: drop").value("a", "mae") == pytest.approx((0.734 + 0.125) / 2)


@pytest.mark.parametrize(
    ("truth", "model", "metric", "value"),
    [
        ("y\n1,5\n2,5\n", "p\n1\n2,5\n", "mae", 0.25),
        ("true label\nNew York\nSan Jose\nLos Altos\n", "guess\nNew York\nSan Jose\nSan Jose\n", "accuracy", 2 / 3),
        ('y\n1.5\n""\n3\n4\n', 'p\n1.5\n2\n3\n""\n', "mae", 0),
    ],
)
def test_files_of_one_column(work, truth, model, metric, value):
    assert work.build("truth: t.csv\nmodels: [a.csv]\nmissing: drop", t=truth, a=model).value("a", metric) == value


def test_periods_and_intervals_name_their_groups(work):
    frame = FRAME.assign(month=pd.period_range("2024-01", periods=2, freq="M").repeat(4))
    work.write("a.parquet", saved("to_parquet", frame))
    for results in (reporter.evaluate(frame, slices="month"), work.build("models: [a.parquet]\nslices: month")):
        assert [group["slice"]["month"] for group in results.slices[0]["groups"]] == ["2024-01", "2024-02"]
    binned = reporter.evaluate(FRAME.assign(band=pd.cut(FRAME.id, [0, 4, 8])), slices="band")
    assert binned.value("model", "accuracy", group={"band": "(0, 4]"}) == 3 / 4


def test_a_word_among_words_is_no_totals_row(work):
    assert work.build(a="word,y_true,y_pred\nmean,1,0\n" + "".join(f"w{k},{k % 2},1\n" for k in range(20))).rows == 21


def test_a_category_called_average_is_no_totals_row(work):
    assert work.build(a="y_true,y_pred\ngood,good\nbad,good\nbad,bad\naverage,bad\n").rows == 4


def test_a_label_named_total_is_no_totals_row(work):
    assert work.build(a="y_true,y_pred\ntotal,total\npartial,none\nnone,none\ntotal,partial\n").rows == 4


def test_ids_past_64_bits_stay_distinct_in_json(work):
    work.write(
        "a.jsonl", "".join(json.dumps({"id": 10**20 + k, "y_true": k % 2, "y_pred": 1}) + "\n" for k in range(4))
    )
    assert work.build("models: [a.jsonl]").rows == 4


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates(work, form):
    days = pd.date_range("2024-01-09", periods=8).strftime(form)
    results = work.build("models: [a.csv]\ncolumns: {time: day}", a=FRAME.assign(day=days).to_csv(index=False))
    assert [group["slice"]["day"] for group in results.slices[0]["groups"]] == [
        f"up to 2024-01-{day:02}" for day in range(9, 17)
    ]


def test_ambiguous_dates_are_a_question(work):
    text = FRAME.assign(day=[f"0{day}/02/2024" for day in range(1, 9)]).to_csv(index=False)
    assert "date_format" in work.refusal("models: [a.csv]\ncolumns: {time: day}", a=text)
    results = work.build("models: [a.csv]\ncolumns: {time: day}\nread: {date_format: '%d/%m/%Y'}")
    assert results.slices[0]["groups"][0]["slice"] == {"day": "up to 2024-02-01"}


LONG = HEADER + "".join(f"{k},{k % 2},0.25,Bern\n" for k in range(9, 30_000))


def test_a_windows_encoding_is_found_where_the_first_accent_comes_late(work):
    work.write("a.csv", (LONG + "".join(LINES)).encode("cp1252"))
    groups = work.build("models: [a.csv]\nslices: [city]").slices[0]["groups"]
    assert {group["slice"]["city"]: group["rows"] for group in groups} == {"Bern": 29_991, "Genève": 4, "Zürich": 4}


def test_a_second_encoding_late_in_a_file_is_named_with_its_line(work):
    work.write("a.csv", (CSV + LONG.removeprefix(HEADER)).encode() + "0,1,0.5,Zürich\n".encode("cp1252"))
    assert "a.csv, line 30001: the text is not utf-8" in work.refusal("models: [a.csv]\nslices: [city]")


def test_a_row_with_text_in_unread_columns_alone_is_not_empty(work):
    assert "line 3" in work.refusal("models: [a.csv]", a="y_true,y_pred,note\n1.5,1,a\n,,lost\n,,\n2.5,2,b\n")


def test_a_point_that_may_group_thousands_in_a_slice_is_a_question(work):
    assert "line 3, column 'km'" in work.refusal(
        "models: [a.csv]\nslices: km", a="y_true;y_pred;km\n1;1;900\n0;1;1.200\n"
    )


def test_the_parts_of_a_folder_share_a_decimal_mark(work):
    files = {"m/part-0": "y_true;y_pred\n10;12\n20;20\n", "m/part-1": "y_true;y_pred\n1.200;1.150,5\n"}
    assert work.build("models: [m]\ntask: regression", **files).value("m", "mae") == (2 + 49.5) / 3


def test_a_first_part_may_have_no_rows(work):
    assert_clean(work.build("models: [m]\nslices: [city]", **{"m/part-0": HEADER, "m/part-1": CSV}))


def test_records_nest_at_any_depth_and_may_start_empty(work):
    rows = [
        {"y_true": "a", "out": None, "x": 1},
        *({"y_true": c, "out": {"p": {"label": "a"}}, "x": "?"} for c in "abc"),
    ]
    for first in (0, 1):  # with x of mixed types, and without
        work.write("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows[first:]))
        results = work.build("models: [a.jsonl]\ncolumns: {predicted: out.p.label}\nmissing: drop")
        assert results.value("a", "accuracy") == pytest.approx(1 / 3)


HOURS = pd.date_range("2024-01-01", periods=8, freq="h")
KEYS = {
    "hours": (HOURS, HOURS.strftime("%Y-%m-%dT%H:%M:%S.000")),
    "zones": (HOURS.tz_localize("+01:00"), (HOURS - pd.Timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")),
    "uuids": (pa.array([UUID(int=k).bytes for k in range(8)], pa.uuid()), [str(UUID(int=k)) for k in range(8)]),
    "decimals": (pa.array(map(Decimal, range(8)), pa.decimal128(20, 8)), range(8)),
}


@pytest.mark.parametrize("name", KEYS)
def test_typed_ids_match_their_text(work, name):
    typed, text = KEYS[name]
    work.write("a.parquet", parquet(pa.table(FRAME).set_column(0, "id", pa.array(typed))))
    truth = FRAME[["y_true"]].assign(id=text)[::-1].to_csv(index=False)
    assert_clean(work.build("truth: t.csv\nmodels: [a.parquet]\nslices: [city]", t=truth))


def test_times_with_a_zone_do_not_match_those_without(work):
    truth, model = (FRAME.assign(id=hours).to_csv(index=False) for hours in (HOURS, HOURS.tz_localize("+01:00")))
    config = "truth: t.csv\nmodels: [a.csv]\nmissing: drop"
    assert "no row is complete" in work.refusal(config, t=truth, a=model)
    assert work.build(config, t=model + "2024-01-02,1,0.5,Bern\n").rows == 8


def test_an_empty_frame_of_categories_has_no_rows():
    with pytest.raises(reporter.InputError, match="no rows"):
        reporter.evaluate(pl.DataFrame(FRAME.to_dict("list")).cast({"city": pl.Categorical})[:0], slices="city")


def test_times_in_a_sheet_keep_their_hours_after_one_at_midnight(work):
    work.write("a.xlsx", saved("to_excel", FRAME.assign(id=HOURS), index=False))
    assert_clean(work.build("models: [a.xlsx]\nslices: [city]"))


def test_versions_and_late_codes_keep_their_groups(work):
    for values in (["3.1", "3.10"], ["10", "010"]):
        text = "y_true,y_pred,v\n" + f"1,1,{values[0]}\n" * 10_000 + f"0,1,{values[1]}\n"
        groups = work.build("models: [a.csv]\nslices: [v]", a=text).slices[0]["groups"]
        assert {group["slice"]["v"]: group["rows"] for group in groups} == {values[0]: 10_000, values[1]: 1}


def test_a_last_text_that_ends_in_total_is_no_totals_row(work):
    assert work.build(a="text,y_true,y_pred\nfine,1,1\nbad,0,0\nwaste of money total,0,1\n").rows == 3
    assert work.build(a="y_true,y_pred\nPart,Part\nNil,Part\nNil,Nil\nTotal,Part\n").rows == 4


def test_one_error_record_among_labels_counts_as_wrong(work):
    rows = zip("abc", ["a", "b", {"error": "timeout"}], strict=True)
    work.write("a.jsonl", "".join(json.dumps({"y_true": own, "y_pred": given}) + "\n" for own, given in rows))
    assert work.build("models: [a.jsonl]").value("a", "accuracy") == pytest.approx(2 / 3)


def test_a_spare_column_of_short_lists_is_not_searched():
    assert reporter.evaluate(FRAME.assign(tags=[["x"]] * 8), slices="auto").rows == 8
