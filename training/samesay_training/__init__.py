"""Trains models. It needs the `train` extra."""
