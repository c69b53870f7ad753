title: The visits model, night by night
description: Each night scores 2,000 people. From 21 to 24 March, most of the production model's scores were misplaced.
task: binary
primary_metric: roc_auc
columns: {actual: frequent}
models:
  - {name: production, path: "${NIGHT}/production.csv", threshold: 0.25}
  - {name: challenger, path: "${NIGHT}/challenger.csv", threshold: 0.25}
slices: [health]
history: ../../reports/nightly/history
gates:
  - {metric: roc_auc, max_drop: 0.05, window: 7}
output: {dir: ../../reports/nightly}
