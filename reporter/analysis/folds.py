"""Cross-validation: whole models are tested over their folds, whose training rows overlap."""

from dataclasses import dataclass, replace

from reporter.analysis.choose import Choice
from reporter.core.metric import Metric
from reporter.core.paired import Test, corrected_t_test
from reporter.core.table import Table, compared


@dataclass(frozen=True)
class Folds:
    table: Table  # with a group for each fold
    per_repeat: int

    def test(self, metric: Metric, model: str, other: str) -> Test:
        values, others = (self.table.values[name][metric.id].value[:, None] for name in (model, other))
        return corrected_t_test("corrected t-test over folds", values, others, 1 / (self.per_repeat - 1), metric.ideal)

    def retested(self, overall: Table, choice: Choice, baseline: str) -> Table:
        """The overall table with these tests in place of those over the rows."""
        differences = {model: dict(by_metric) for model, by_metric in overall.differences.items()}
        for model, by_metric in differences.items():
            for metric in (choice.metrics[name] for name in by_metric if choice.metrics[name].interval):
                own, other = (overall.values[name][metric.id] for name in (model, baseline))
                test = self.test(metric, model, baseline)
                by_metric[metric.id] = compared(metric, own.labels, own.value, other.value, test)
        return replace(overall, differences=differences)
