"""Parts, sums, intervals and tests. Nothing here knows of files or tasks."""
