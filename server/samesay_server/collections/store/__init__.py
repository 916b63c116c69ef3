"""The database, which is the truth that every index is built from."""
