"""The operator's rule for how new keys are protected. The command line loads this at once."""

from enum import StrEnum, auto


class ProtectionRule(StrEnum):
    HOST = auto()
    DEVICE = auto()
    """The default, which a request may overrule."""
    DEVICE_ONLY = "device-only"
