"""What a device says of itself."""

from dataclasses import dataclass
from typing import Self

from lutlock_driver.commands import DESCRIPTION, Profile, Status, Trait
from lutlock_driver.curves import CURVES, Curve
from lutlock_driver.errors import DeviceFailure, ResearchBuild, explain


@dataclass(frozen=True)
class DeviceInfo:
    profile: Profile
    curves: tuple[Curve, ...]
    simulated: bool
    provisioned: bool
    """Whether it has a root secret. If not, it takes host keys only."""
    identity: bytes
    """Its public key in the link's handshake: new at each start, unless it is provisioned."""

    @classmethod
    def read(cls, description: bytes) -> Self:
        """Raises `DeviceFailure` for a device that has stopped, or that we must not use."""
        if len(description) != DESCRIPTION.size:
            raise DeviceFailure("the device did not describe itself")
        profile, mask, condition, traits, identity = DESCRIPTION.unpack(description)
        if traits & Trait.RESEARCH:
            raise ResearchBuild(
                "the device is a research build, which can be reprogrammed and leaks its scalars: "
                "load a production bitstream"
            )
        if profile not in tuple(Profile):
            raise DeviceFailure(
                f"the device has profile {profile}, which this driver does not know"
            )
        if condition != Status.OK:
            raise DeviceFailure(explain(condition))
        return cls(
            Profile(profile),
            tuple(curve for curve in CURVES if mask >> curve.wire_id & 1),
            simulated=Trait.SIMULATED in Trait(traits),
            provisioned=Trait.PROVISIONED in Trait(traits),
            identity=identity,
        )
