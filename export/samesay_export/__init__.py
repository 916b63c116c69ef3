"""Turns model checkpoints into bundles."""
