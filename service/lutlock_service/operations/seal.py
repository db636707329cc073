"""An admin's request to seal. Its record comes first, since nothing can be written afterwards."""

from lutlock_service.access.actions import Action
from lutlock_service.operations.attempt import Attempt


class AskToSeal:
    action = Action.SEAL

    async def perform(self, attempt: Attempt) -> None:
        """The pipeline's own checks are all that it needs."""
