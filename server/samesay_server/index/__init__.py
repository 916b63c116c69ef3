"""In-memory indexes. Each is immutable: a write makes a new one that shares most of the old."""
