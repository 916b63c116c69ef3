"""What can go wrong with a bundle or a device."""


class BundleError(Exception):
    """A model bundle is missing, damaged or unusable on this machine."""


class DeviceError(Exception):
    """The device that was asked for can't be used."""
