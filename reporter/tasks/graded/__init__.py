"""Rows that arrive with their score, from a test suite, a judge or a benchmark harness."""
