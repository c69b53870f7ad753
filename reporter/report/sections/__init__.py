"""The sections that every task has, in their default order."""

from reporter.report.presentation import Section
from reporter.report.sections import appendix, changes, ranks, runs, sets, settings, slices, summary, trade_offs, trends

BEFORE_THE_TASK = (
    Section("Summary", summary.summary),
    Section("Comparison", summary.comparison),
    Section("Gates", summary.gates),
    Section("What to look at", summary.findings),
    Section("Test sets", sets.test_sets),
    Section("Ranks", ranks.ranks),
    Section("Runs", runs.runs),
    Section("Trade-offs", trade_offs.trade_offs),
    Section("Settings", settings.settings),
    Section("Slices", slices.slices),
    Section("What changed", changes.changes),
)
AFTER_THE_TASK = (
    Section("Over time", trends.time),
    Section("History", trends.history),
    Section("All models", appendix.leaderboard),
    Section("Worst rows", appendix.examples),
    Section("Models", settings.models),
    Section("How the files were read", appendix.inputs),
)
GLOSSARY = Section("Glossary", appendix.glossary)
