title: A made-up language-model suite
description: Three invented models answer three tasks, with four attempts at each question. All numbers are simulated.
task: graded
models: ["data/suite/{model}/{test_set}.csv"]
baseline: small
columns:
  grades: [correct, judge, {column: seconds, better: lower}]
  attempt: attempt
  cluster: passage
pass_at: [4]
slices: [length]
gates:
  - {model: best, metric: correct, better_than_baseline: true}
  - {model: best, metric: seconds, max: 4, test_set: each}
