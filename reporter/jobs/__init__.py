"""Builds as jobs: skipping, batches, history and safe writing."""
