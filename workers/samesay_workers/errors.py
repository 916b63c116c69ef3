"""What can go wrong with a bundle or a worker."""


class BundleError(Exception):
    """A model bundle is missing, damaged or unusable on this machine."""


class DeviceError(Exception):
    """The device that was asked for can't be used."""


class WorkerError(Exception):
    """A worker could not run a batch."""


class NoWorkerError(WorkerError):
    """No worker is up, and none will start."""
