"""Fits fusion and calibration: for one collection, or for the shipped defaults."""
