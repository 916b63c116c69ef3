"""What can go wrong with a worker."""


class WorkerError(Exception):
    """A worker could not run a batch."""


class NoWorkerError(WorkerError):
    """No worker is up, and none will start."""
