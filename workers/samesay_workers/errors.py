"""What can go wrong with a worker."""


class WorkerError(Exception):
    """A worker could not run a job."""


class NoWorkerError(WorkerError):
    """No worker is up, and none will start."""


class WorkerDiedError(WorkerError):
    """The process ended before it answered."""


class StaleIndexError(Exception):
    """A snapshot's file is missing, or is no longer what was written."""
