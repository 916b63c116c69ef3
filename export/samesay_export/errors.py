"""What can go wrong with a checkpoint."""


class ExportError(Exception):
    """A checkpoint can't be found, read or supported."""
