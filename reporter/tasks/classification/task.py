"""The binary, multiclass and multilabel tasks."""

from reporter.tasks.classification import (
    checks,
    exhibits,
    labels,
    losses,
    multilabel,
    reading,
    risk,
    scores,
    sections,
    stability,
)
from reporter.tasks.task import BetweenSets, Task

BINARY = Task(
    name="binary",
    reading=reading.BINARY,
    metrics=(*labels.BINARY, *scores.BINARY, *risk.METRICS, stability.psi),
    primary=(scores.roc_auc, labels.f1),
    table=(
        scores.roc_auc,
        labels.cost,
        labels.accuracy,
        *labels.PER_CLASS,
        scores.log_loss,
        scores.average_precision,
    ),
    fairness=(risk.selection_rate, labels.recall, labels.fpr, labels.precision),
    between_sets=BetweenSets([stability.psi], stability.against, stability.shifted_scores),
    exhibits=exhibits.binary_exhibits,
    checks=(
        checks.perfect_labels,
        checks.no_skill,
        checks.flattered_accuracy,
        checks.costly_threshold,
        checks.stray_labels,
    ),
    presentation=sections.SINGLE_LABEL,
    search_loss=losses.binary_search_loss,
    example_loss=losses.example_loss,
    example_texts=losses.example_texts,
)

MULTICLASS = Task(
    name="multiclass",
    reading=reading.MULTICLASS,
    metrics=(*labels.SINGLE_LABEL, *scores.MULTICLASS),
    primary=(labels.f1_macro,),
    table=(
        labels.f1_macro,
        labels.accuracy,
        labels.precision_macro,
        labels.recall_macro,
        scores.roc_auc_macro,
        scores.log_loss,
        labels.mcc,
    ),
    exhibits=exhibits.multiclass_exhibits,
    checks=(
        checks.perfect_labels,
        checks.no_skill,
        checks.flattered_accuracy,
        checks.missed_classes,
        checks.stray_labels,
    ),
    presentation=sections.SINGLE_LABEL,
    search_loss=losses.search_loss,
    example_loss=losses.example_loss,
    example_texts=losses.example_texts,
)

MULTILABEL = Task(
    name="multilabel",
    reading=multilabel.MULTILABEL,
    metrics=(*labels.MULTILABEL, *scores.MULTILABEL),
    primary=(labels.f1_macro, scores.roc_auc_macro),
    table=(
        labels.f1_macro,
        labels.f1_micro,
        labels.subset_accuracy,
        labels.hamming_loss,
        scores.roc_auc_macro,
        labels.precision_macro,
        labels.recall_macro,
    ),
    exhibits=exhibits.multilabel_exhibits,
    checks=(checks.perfect_label_sets, checks.missed_classes),
    presentation=sections.MULTILABEL,
    search_loss=losses.search_loss,
    example_loss=losses.example_loss,
    example_texts=losses.example_texts,
)
