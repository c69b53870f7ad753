"""Timings that the race against the peers leaves out, each beside its yardstick in the same run.

python -m benchmarks.speed [formats] [shapes] [growth] [pdf] [intervals] [batch]
"""

import contextlib
import csv
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import reporter
from benchmarks.worlds import WORLDS, Multiclass, Rows
from reporter.config.project import read_project
from reporter.core.parts import Engine
from reporter.data.formats.opening import open_bytes
from reporter.data.formats.reader import Request
from reporter.data.inventory import take_inventory
from reporter.tasks.load import load_study
from reporter.tasks.registry import TASKS as KNOWN_TASKS
from reporter.tasks.registry import vocabulary

COMMAND = [sys.executable, "-m", "reporter"]
TASKS = {"binary": WORLDS["30% positive"], "regression": WORLDS["normal errors"], "multiclass": Multiclass((0.1,) * 10)}
MILLION = 1_000_000
# A new child starts with its parent's peak memory on its account, so a small process in between does the measuring.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(*actions, runs=3):
    """The median seconds of each action, taken in turn."""

    def once(action):
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return [
        statistics.median(column) for column in zip(*([once(a) for a in actions] for _ in range(runs)), strict=True)
    ]


def tables(task, rows, models=3, **extra):
    random = np.random.default_rng(1)
    actual, outputs = TASKS[task].draw(Rows("independent", rows, random), np.linspace(1.4, 1.5, models))
    shared = {
        "id": np.arange(rows),
        "y_true": actual,
        "segment": pa.array(list("ABCDEFGH")).take(random.integers(0, 8, rows)),
    }
    return [
        pa.table({k: v.round(7) if k.startswith(("y_", "proba")) else v for k, v in (shared | own | extra).items()})
        for own in outputs
    ]


def write(name, models, keys="slices: [segment]", suffix="csv"):
    Path(name).mkdir()
    for at, table in enumerate(models):
        if suffix == "csv":
            pa.csv.write_csv(
                table, f"{name}/m{at}.csv", pa.csv.WriteOptions(quoting_style="none", quoting_header="none")
            )
        else:
            pa.parquet.write_table(table, f"{name}/m{at}.parquet")
    Path(name, "r.yaml").write_text(f"models: ['m*.{suffix}']\n{keys}")
    return f"{name}/r.yaml"


def cli(*arguments):
    return lambda: subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)


def build(config, formats="html,json"):
    return cli("build", config, "--force", "--format", formats)


def table(head, rows):
    print(f"| {' | '.join(head)} |\n|{' --- |' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.2f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
    print()


def formats():
    """One file against pandas reading it: our reader; that with the SHA-256; and all that precedes the metrics."""
    random = np.random.default_rng(3)
    frames = {task: tables(task, MILLION, 1)[0].to_pandas() for task in TASKS}
    plain, words = frames["binary"], np.array(["no", "yes"])
    frames["words"] = plain.assign(
        id=np.char.add("customer-", random.permutation(10 * MILLION)[:MILLION].astype(str)),
        y_true=words[plain.y_true],
        y_pred=words[plain.y_pred],
        segment=random.choice(["Zürich", "Genève", "Bern", "Neuchâtel"], MILLION),
    )
    frames["notes"] = plain.assign(note=random.choice(["fine, thanks", "two\nlines", 'said "no"'], MILLION))
    frames["gaps"] = plain.assign(y_score=plain.y_score.where(random.random(MILLION) > 0.001))
    bare = {"index": False}
    cases = [  # file, rows, pandas' name for the format, its options to write, and those to write and read
        ("a.csv", "binary", "csv", bare, {}),
        ("a.tsv", "binary", "csv", bare, {"sep": "\t"}),
        ("comma.csv", "binary", "csv", bare, {"sep": ";", "decimal": ","}),
        ("a.csv.gz", "binary", "csv", bare | {"compression": {"method": "gzip", "compresslevel": 1}}, {}),
        ("a.parquet", "binary", "parquet", {}, {}),
        ("a.feather", "binary", "feather", {}, {}),
        ("a.jsonl", "binary", "json", {"orient": "records"}, {"lines": True}),
        ("a.json", "binary", "json", {"orient": "records"}, {}),
        ("columns.json", "binary", "json", {}, {}),
        ("a.xlsx", "binary", "excel", bare, {"engine": "openpyxl"}),
        *(
            (f"{rows}.{kind}", rows, kind, bare if kind == "csv" else {}, {})
            for rows in ("regression", "multiclass", "words")
            for kind in ("csv", "parquet", "feather")
        ),
        ("cp1252.csv", "words", "csv", bare, {"encoding": "cp1252"}),
        ("quoted.csv", "words", "csv", {"quoting": csv.QUOTE_NONNUMERIC}, {}),
        ("line-breaks.csv", "notes", "csv", bare, {}),
        ("na.csv", "gaps", "csv", bare | {"na_rep": "NA"}, {}),
    ]

    def measure(name, rows, kind, writing, both):
        getattr(frames[rows][: 100_000 if kind == "excel" else None], f"to_{kind}")(name, **writing, **both)
        Path("r.yaml").write_text(f"models: [{name}]\nslices: [segment]\nmissing: drop")
        project = read_project(Path("r.yaml"), vocabulary())
        (own,) = take_inventory(project, Engine(), lambda header: KNOWN_TASKS["binary"].reading).tables
        source, wanted = own.source, (own.layout.needed, own.layout.numeric, own.layout.claim.values)
        file = source.files[0]

        def read():
            reader = open_bytes(file.read(), file.plain_name.suffix, Request(name, source.options, source.is_known))
            return reader.read(*wanted)

        def read_and_hash():
            reader, digest = source.open(0)
            return reader.read(*wanted), digest()

        seconds, *stages = timed(
            lambda: getattr(pd, f"read_{kind}")(name, **both),
            read,
            read_and_hash,
            lambda: next(load_study(project, Engine()).test_sets[0].samples()),
            runs=3 if kind in ("json", "excel") else 11,
        )
        return name, f"{seconds:.3f}", *(ours / seconds for ours in stages)

    table(["File", "pandas, s", "Reader", "With SHA-256", "With all checks"], (measure(*case) for case in cases))


def shapes():
    """Other inputs, against the plain binary report."""
    random = np.random.default_rng(2)
    plain = tables("binary", MILLION)
    text_ids = pa.array(np.char.add("customer-", random.permutation(10 * MILLION)[:MILLION].astype(str)))
    labels = random.integers(0, 1000, MILLION)
    features = {f"c{k}": random.integers(0, 3 + k, MILLION) for k in range(12)} | {
        f"x{k}": random.random(MILLION).round(4) for k in range(7)
    }
    cases = {
        "Shuffled text ids": lambda: (
            [t.take(random.permutation(MILLION)) for t in tables("binary", MILLION, id=text_ids)],
        ),
        "Parquet": lambda: (plain, "slices: [segment]", "parquet"),
        "Weights": lambda: (
            tables("binary", MILLION, w=random.random(MILLION).round(3)),
            "slices: [segment]\ncolumns: {weight: w}",
        ),
        "Clusters": lambda: (
            tables("binary", MILLION, c=labels * 50 + np.arange(MILLION) % 50),
            "slices: [segment]\ncolumns: {cluster: c}",
        ),
        "1,000 slice groups": lambda: (tables("binary", MILLION, store=labels), "slices: [{column: store, edges: []}]"),
        "1,000 classes, labels": lambda: (
            [
                pa.table(
                    {"y_true": labels, "y_pred": np.where(random.random(MILLION) < 0.3, np.roll(labels, 1), labels)}
                )
                for _ in range(3)
            ],
            "task: multiclass",
        ),
        "`slices: auto`, 20 columns": lambda: (tables("binary", MILLION, **features), "slices: auto"),
    }
    reference, frames = write("plain", plain), {f"m{at}": t.to_pandas() for at, t in enumerate(plain)}

    def rows():
        for at, (name, make) in enumerate(cases.items()):
            own, usual = timed(build(write(f"shape{at}", *make())), build(reference))
            yield name, own, own / usual
        own, usual = timed(
            lambda: reporter.evaluate(frames, slices="segment").save("api", "html,json"), build(reference)
        )
        yield "Python API on DataFrames, warm", own, own / usual

    table(["3 models × 1M rows", "Seconds", "Against plain CSV"], rows())


def growth():
    def peak(config):
        """Seconds and MB of one run."""
        command = [sys.executable, "-c", PEAK, *COMMAND, "build", config, "--force", "--format", "html,json"]
        start, kilobytes = time.perf_counter(), subprocess.check_output(command, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start, int(kilobytes) // 1024

    def rows():
        for task in TASKS:
            configs = [write(f"{task}{size}", tables(task, size * MILLION)) for size in (1, 10)]
            (a, small), (b, large) = map(peak, configs)
            yield f"{task}, 1M to 10M rows", f"{a:.1f} to {b:.1f}", b / a, f"{small:,} to {large:,}", large / small
        configs = [write(f"models{number}", tables("binary", 100_000, number)) for number in (10, 100)]
        (a, small), (b, large) = map(peak, configs)
        yield (
            "binary, 100,000 rows, 10 to 100 models",
            f"{a:.1f} to {b:.1f}",
            b / a,
            f"{small:,} to {large:,}",
            large / small,
        )

    table(["Tenfold", "Seconds", "Ratio", "Peak MB", "Ratio"], rows())


def pdf():
    def row(task):
        config = write(f"pdf-{task}", tables(task, 10_000))
        without, included = timed(build(config), build(config, "html,pdf,json"), runs=5)
        return task, without, included, included - without

    table(["3 models × 10,000 rows", "HTML and JSON, s", "With PDF, s", "Added, s"], map(row, TASKS))
    print(f"`reporter --help`: {timed(cli('--help'), runs=9)[0]:.2f} s\n")


def intervals():
    """A whole build, against one whose metrics declare no interval and so get no test."""

    def row(task):
        config = write(f"intervals-{task}", tables(task, MILLION))
        bare = [sys.executable, "-c", WITHOUT_INTERVALS, "build", config, "--force", "--format", "html,json"]
        included, without = timed(build(config), lambda: subprocess.run(bare, check=True, capture_output=True), runs=5)
        return task, without, included, f"{included / without - 1:+.0%}"

    table(["3 models × 1M rows", "Values alone, s", "With intervals and tests, s", "Added"], map(row, TASKS))


WITHOUT_INTERVALS = """
import numpy
from reporter import cli
from reporter.tasks.classification import ranking
from reporter.tasks.registry import TASKS
for metric in (metric for task in TASKS.values() for metric in task.metrics):
    object.__setattr__(metric, "interval", None)
ranking._influence = lambda rows, sides, cuts, tables, shape: tuple(numpy.zeros((2 * len(tables), *shape)))
ranking._placements = lambda *arguments: None
cli.run()
"""


def batch():
    configs = [write(f"batch{at}", tables(list(TASKS)[at % 3], 2_000)) for at in range(20)]

    def row(formats):
        apart, together, unchanged = timed(
            lambda: [build(config, formats)() for config in configs],
            cli("build", *configs, "--force", "--format", formats),
            cli("build", *configs, "--format", formats),
            runs=1,
        )
        return formats, apart, together, together / apart, unchanged

    table(["20 reports", "Separate runs, s", "One run, s", "Ratio", "Unchanged, s"], map(row, ("html", "html,pdf")))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["formats", "shapes", "growth", "pdf", "intervals", "batch"]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            globals()[part]()
