"""Buckets, order statistics, intervals and tests. Nothing here knows of models or files."""
