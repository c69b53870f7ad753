"""The sections that every task has, in their default order."""

from reporter.report.presentation import Section
from reporter.report.sections import (
    appendix,
    changes,
    comparison,
    fairness,
    history,
    ranks,
    runs,
    sets,
    settings,
    slices,
    summary,
    trade_offs,
    trends,
)

GLOSSARY = Section("Glossary", appendix.glossary)
BEFORE_THE_TASK = (
    Section("Summary", summary.summary),
    Section("Comparison", comparison.comparison, findings=("perfect_score", "no_skill", "no_interval")),
    Section("Gates", summary.gates),
    Section("What to look at", summary.findings),
    Section("Test sets", sets.test_sets),
    Section("Ranks", ranks.ranks),
    Section("Runs", runs.runs),
    Section("Trade-offs", trade_offs.trade_offs),
    Section("Settings", settings.settings),
    Section("Slices", slices.slices, per_set=True),
    Section("Fairness", fairness.fairness),
    Section("What changed", changes.changes),
)
AFTER_THE_TASK = (
    Section("Over time", trends.time, per_set=True, findings=("decline",)),
    Section("History", history.history, findings=("history_drop",)),
    Section("All models", comparison.leaderboard),
    Section("Worst rows", appendix.examples, per_set=True),
    Section("Models", settings.models),
    Section("How the files were read", appendix.inputs, findings=("rows_left_out", "identical_predictions")),
    GLOSSARY,
    Section("Sign-off", appendix.sign_off),
)
