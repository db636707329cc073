"""What the routes' bodies and replies have in common."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from lutlock_service.backends.fallback import Pin
from lutlock_service.backends.jobs import BackendName

AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)

CurveName = Annotated[str, Field(description="Only secp256k1 is supported.")]
PageSize = Annotated[int, Field(ge=1, le=1000)]


class Input(BaseModel):
    model_config = ConfigDict(
        extra="forbid", hide_input_in_errors=True, use_attribute_docstrings=True
    )


class Computation(Input):
    backend: Annotated[Pin | None, AnyCase] = None
    """Runs there or fails. Without it, a device is preferred and software is the fallback."""


@dataclass
class KeyUse:
    key_id: str
    backend: BackendName
    audit_seq: int
