"""The sections that every task has, in their default order."""

from reporter.report.presentation import Section
from reporter.report.sections import appendix, changes, slices, summary, trends

BEFORE_THE_TASK = (
    Section("Summary", summary.summary),
    Section("Comparison", summary.comparison),
    Section("Gates", summary.gates),
    Section("What to look at", summary.findings),
    Section("Slices", slices.slices),
    Section("What changed", changes.changes),
)
AFTER_THE_TASK = (
    Section("Over time", trends.time),
    Section("History", trends.history),
    Section("All models", appendix.leaderboard),
    Section("Worst rows", appendix.examples),
    Section("Models", appendix.models),
    Section("How the files were read", appendix.inputs),
)
GLOSSARY = Section("Glossary", appendix.glossary)
