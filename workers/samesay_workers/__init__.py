"""A pool of worker processes, and the jobs that they run."""
