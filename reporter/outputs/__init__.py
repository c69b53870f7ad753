"""The files of a report, and writing them safely."""
