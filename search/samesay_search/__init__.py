"""Indexes, matching, similarity and tuning, as synchronous code that uses no network."""
