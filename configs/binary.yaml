title: Who will see a doctor often?
description: Predicts five or more visits in a year from a person's health and insurance plan.
metadata: {Data: RAND Health Insurance Experiment}
truth: data/visits/truth.csv
columns: {actual: frequent, cluster: profile}  # a person appears once a year
classes: {no: occasional, yes: frequent}
models:
  - {path: data/visits/naive-bayes.csv, threshold: 0.25}
  - {path: data/visits/logistic.csv, threshold: 0.25}
  - {path: data/visits/boosting.csv, threshold: 0.25, notes: "Trees of depth 3, with a learning rate of 0.05."}
slices: [health, diseases]
costs: {false_positive: 1, false_negative: 3}
gates:
  - {model: best, metric: roc_auc, min: 0.6, confident: true}
  - {model: best, metric: roc_auc, max_regression: 0.02, slice: health}
