title: A sweep of small networks
description: Three widths and two learning rates, each trained with three seeds on 400 images of handwritten digits.
metadata: {Data: UCI Optical Recognition of Handwritten Digits}
task: multiclass
primary_metric: accuracy
models:
  - path: data/sweep/{model}/predictions.parquet
    metadata: data/sweep/{model}/params.json
columns: {run: seed, test_set: split}
baseline: w32-lr0.001
measures: {weights: lower}
gates:
  - {model: best, metric: accuracy, min: 0.93, confident: true}
  - {model: best, metric: weights, max: 10000}
