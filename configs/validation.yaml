title: Validation of a credit model
description: Should boosting replace the scorecard? Both were fitted on train, and the out-of-time sample is from a downturn.
metadata: {Data: Simulated loan applications}
columns: {actual: defaulted}
classes: {0: repaid, 1: defaulted}
test_sets: [train, validation, oot]
models:
  - name: scorecard
    path: data/loans/{test_set}.csv
    columns: {score: points}
    scale: reversed
    threshold: {best: cost, fit_on: validation}
  - name: boosting
    path: data/loans/{test_set}.csv
    columns: {score: pd}
    threshold: {best: cost, fit_on: validation}
costs: {false_positive: 1, false_negative: 5}
primary_metric: gini
metrics: [gini, ks, psi, cost, selection_rate, recall]
gates:
  - {metric: gini, min: 0.4, confident: true}
  - {metric: psi, max: 0.25}
  - {metric: selection_rate, class: repaid, slice: sex, min_ratio: 0.8}  # four fifths, on approvals
  - {metric: fpr, slice: sex, max_gap: 0.1}
sign_off: [Model owner, Validator]
