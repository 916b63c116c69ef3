"""Finds the entries that say the same as a query."""
