title: Traits of handwritten digits
description: Each image can show a digit that is even, prime, looped and large (7 to 9), in any combination.
metadata: {Data: UCI Optical Recognition of Handwritten Digits}
task: multilabel
classes: [even, prime, looped, large]
truth: data/traits/truth.csv
models: [data/traits/naive-bayes.csv, data/traits/logistic.csv, data/traits/forest.csv]
