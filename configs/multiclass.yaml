title: Handwritten digit classifiers
description: Three classifiers of 8 × 8 pixel images, each trained on 400 of them.
metadata: {Data: UCI Optical Recognition of Handwritten Digits}
task: multiclass
models: [data/digits/naive-bayes.csv, data/digits/logistic.csv, data/digits/forest.csv]
