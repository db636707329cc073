"""The operator's rule for how new keys are protected."""

from enum import StrEnum, auto

from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Protection


class ProtectionRule(StrEnum):
    HOST = auto()
    DEVICE = auto()
    """The default, which a request may overrule."""
    DEVICE_ONLY = "device-only"

    def settle(self, asked: Protection | None, *, exportable: bool) -> Protection:
        default = Protection.HOST if self is ProtectionRule.HOST else Protection.DEVICE
        protection = asked or default
        if protection is Protection.HOST and self is ProtectionRule.DEVICE_ONLY:
            raise Refusal(
                Code.UNSUPPORTED_PROTECTION,
                "This server makes and imports device keys only. Leave out protection.",
            )
        if protection is Protection.DEVICE and exportable:
            raise Refusal(
                Code.UNSUPPORTED_PROTECTION,
                "A device key is never exportable. Leave that out, or set protection to host.",
            )
        return protection
