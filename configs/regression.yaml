title: Diamond price models
description: Three models of the price in US dollars, each trained on the logarithm of 20,000 other prices.
metadata: {Data: diamonds from ggplot2}
truth: data/diamonds/truth.csv
columns: {actual: price}
models:
  - {path: data/diamonds/log-linear.csv, metadata: {estimator: LinearRegression, features: carat and grades}}
  - {path: data/diamonds/forest.csv, metadata: {estimator: RandomForestRegressor, features: all, max_depth: 7}}
  - {path: data/diamonds/boosting.csv, metadata: {estimator: HistGradientBoostingRegressor, features: all}}
task: regression
slices: [cut, {column: carat, edges: [0.5, 1, 1.5, 2]}, auto]
gates:
  - {model: best, metric: rmse, better_than_baseline: true}
  - {model: best, metric: mape, max: 10, confident: true}
  - {model: best, metric: rmse, max_regression: 50, slice: cut}
