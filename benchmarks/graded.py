"""Graded rows: false verdicts, power and coverage through `reporter.evaluate`, and the memory of a large file.

python -m benchmarks.graded [verdicts] [memory] [--trials N]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import reporter
from benchmarks.simulation import generator, span, table

GRADES = ["correct", "overlap", "rating", {"column": "seconds", "better": "lower"}]
GAIN = 0.5  # in log-odds, for the power


@dataclass(frozen=True)
class Design:
    """A model has its own strengths by passage and by item, so neither attempts nor items are independent."""

    items: int
    attempts: int = 1
    per_passage: int = 1
    ease: float = 0.0

    def frames(self, skills, random):
        item = np.repeat(np.arange(self.items), self.attempts)
        passage = item // self.per_passage

        def luck(size):
            return size * (random.normal(size=self.items)[passage] + random.normal(size=self.items)[item])

        ease, frames = self.ease + luck(1), {}
        for index, skill in enumerate(skills):
            odds = ease + skill + luck(0.7)
            quality = odds + random.logistic(size=len(item))
            grades = {
                "correct": quality > 0,
                "overlap": expit(2 * quality),
                "rating": np.round(3 + quality / 2).clip(1, 5),
                "seconds": np.exp(-quality / 4),
            }
            attempt = np.tile(np.arange(self.attempts), self.items)
            frames[f"m{index}"] = pd.DataFrame({"id": item, "attempt": attempt, "passage": passage, **grades})
        return frames

    def evaluate(self, skills, random):
        columns = {"grades": GRADES, "cluster": "passage" if self.per_passage > 1 else []}
        pass_at = [3] if self.attempts >= 3 else []
        return reporter.evaluate(self.frames(skills, random), columns=columns, pass_at=pass_at)

    def true_values(self):
        """Of 400,000 independent items, by plain means."""
        (frame,) = Design(400_000, 3, 1, self.ease).frames([0], generator(self.ease)).values()
        return {**frame.mean(), "pass_at_3": frame.groupby("id").correct.any().mean()}


DESIGNS = {
    "200 items": Design(200),
    "30 items, 5 attempts": Design(30, 5),
    "200 items, 5 attempts": Design(200, 5),
    "100 items, 5 attempts, 95% right": Design(100, 5, ease=4.2),
    "20 passages of 5 items, 4 attempts": Design(100, 4, 5),
    "100 passages of 4 items, 4 attempts": Design(400, 4, 4),
    "60 passages of 10 items": Design(600, 1, 10),
}


def simulate(name, trials):
    """By metric, the shares of false verdicts and of intervals that cover; and the power on `correct`."""
    design, random = DESIGNS[name], generator(name)
    true, false, covered, power = design.true_values(), defaultdict(list), defaultdict(list), []
    for trial in range(trials):
        results = design.evaluate([0, 0], random)
        for metric in results.table_metrics:
            false[metric].append(results.comparison("m1", metric)["verdict"] in ("better", "worse"))
            rows = (results.metric(model, metric) for model in results.ranking)
            covered[metric] += [row["low"] <= true[metric] <= row["high"] for row in rows if row["low"] is not None]
        if trial % 4 == 0:
            power.append(design.evaluate([0, GAIN], random).comparison("m1", "correct")["verdict"] == "better")
    return *({metric: np.mean(own) for metric, own in shares.items()} for shares in (false, covered)), np.mean(power)


def verdicts(trials):
    metrics = ["correct", "pass_at_3", "overlap", "rating", "seconds"]

    def row(name):
        false, covered, power = simulate(name, trials)
        return [
            name,
            span(false.values()),
            span([power]),
            *(span([covered[m]]) if m in covered else "" for m in metrics),
        ]

    table(["Design", "False verdicts", "Power", *metrics], map(row, DESIGNS))


def memory():
    """A sample file of 1 GB, as lm-evaluation-harness writes it, with 10 kB of text for each item."""
    random = generator("memory")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.jsonl")
        with path.open("w") as file:
            for item in range(100_000):
                question, prompt, reply = (random.bytes(size // 2).hex() for size in (1000, 6000, 1500))
                record = {"doc_id": item, "doc": {"question": question, "topic": f"t{item % 9}"}, "target": "42"}
                record |= {
                    "arguments": {"gen_args_0": {"arg_0": prompt}},
                    "resps": [[reply]],
                    "filtered_resps": [reply],
                }
                record |= {"filter": "none", "metrics": ["acc"], "acc": float(random.random() < 0.6)}
                print(json.dumps(record), file=file)
        for flags in ([], ["--slice", "auto"], ["--set", "examples=10"]):
            start, command = (
                time.perf_counter(),
                ["compare", path, "--out", Path(folder, "out"), "--format", "html,json"],
            )
            subprocess.run([sys.executable, "-m", "reporter", *command, *flags], check=True, capture_output=True)
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            size, seconds = path.stat().st_size / 1e6, time.perf_counter() - start
            print(f"{size:,.0f} MB {' '.join(flags)}: {seconds:.1f} s, and at most {peak:,.0f} MB of memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["verdicts", "memory"])
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args()
    if "verdicts" in options.parts:
        verdicts(options.trials)
    if "memory" in options.parts:
        memory()
