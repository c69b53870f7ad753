title: Daily sales forecasts
description: A backtest of three simple models on 16 made-up shops, from six cutoffs and 14 days ahead.
models: [data/shops/backtest.csv]
past: data/shops/past.csv
season: 7
examples: 3
gates:
  - {model: best, metric: mase, better_than_baseline: true}
  - {model: best, metric: mase, max: 1, slice: {horizon: 1}}
  - {model: best, metric: interval_coverage_80, min: 0.75, max: 0.85}
