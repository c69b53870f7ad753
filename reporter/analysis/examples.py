"""Each model's worst rows, for `examples`."""

from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.core.metric import Metric
from reporter.core.sums import Rows
from reporter.data.align import show_id
from reporter.results.rows import Example
from reporter.tasks.exhibits import Scene
from reporter.tasks.task import Task


def worst_rows(task: Task, scene: Scene, number: int) -> list[Example]:
    """Of equally bad rows, those with the first ids, so that every part chooses alike."""
    examples = []
    for model in scene.charted if number else []:
        own = scene.sums(model).total(_worst, task, scene.measurer.primary, model, number)
        examples += [example for _, example in sorted(own, key=itemgetter(0))[:number]]
    return examples


def _worst(rows: Rows, task: Task, metric: Metric, model: str, number: int) -> list[tuple[Any, Example]]:
    loss = np.asarray(task.example_loss(rows, metric), float)
    highest = np.sort(loss[np.isfinite(loss)])[-number:]
    eligible = np.flatnonzero(np.isfinite(loss) & (loss >= highest.min(initial=np.inf)))
    ranked = pa.table({"row": eligible, "loss": loss[eligible], "id": rows.data.ids.take(eligible)})
    examples = []
    for row in ranked.sort_by([("loss", "descending"), ("id", "ascending")])["row"][:number].to_pylist():
        actual, predicted = task.example_texts(rows, row)
        key = rows.data.ids[row].as_py()
        name = f"row {key + 1}" if isinstance(key, int) else show_id(key)
        example = Example(
            model=model, test_set=None, id=name, actual=actual, predicted=predicted, loss=float(loss[row])
        )
        if task.example_details:
            example["details"] = task.example_details(rows, row, metric)
        examples.append(((-example["loss"], key), example))
    return examples
