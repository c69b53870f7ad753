"""Each model's worst rows, for `examples`."""

import numpy as np

from reporter.core.metric import Metric
from reporter.core.sums import Rows
from reporter.data.align import show_id
from reporter.results.rows import Example
from reporter.tasks.exhibits import Scene
from reporter.tasks.task import Task


def worst_rows(task: Task, scene: Scene, number: int) -> list[Example]:
    examples = []
    for model in scene.charted if number else []:
        own = scene.sums(model).total(_worst, task, scene.measurer.primary, model, number)
        examples += sorted(own, key=lambda row: (-row["loss"], row["id"]))[:number]
    return examples


def _worst(rows: Rows, task: Task, metric: Metric, model: str, number: int) -> list[Example]:
    loss = np.asarray(task.example_loss(rows, metric), float)
    highest = np.sort(loss[np.isfinite(loss)])[-number:]
    eligible = np.flatnonzero(np.isfinite(loss) & (loss >= highest.min(initial=np.inf)))
    examples = []
    for row in eligible[np.lexsort((rows.data.unit[eligible], -loss[eligible]))][:number].tolist():
        actual, predicted = task.example_texts(rows, row)
        key = rows.data.ids[row].as_py()
        name = f"row {key + 1}" if isinstance(key, int) else show_id(key)
        example = Example(
            model=model, test_set=None, id=name, actual=actual, predicted=predicted, loss=float(loss[row])
        )
        if task.example_details:
            example["details"] = task.example_details(rows, row, metric)
        examples.append(example)
    return examples
