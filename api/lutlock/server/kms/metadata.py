"""A key as AWS describes it."""

from typing import NamedTuple

from lutlock.server.kms import references
from lutlock.server.kms.fields import Call, Reply, write_time
from lutlock_driver.curves import P256, P384, P521, SECP256K1
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Key, KeyState, Origin, Usage
from lutlock_service.schemes.digests import Hash


class Spec(NamedTuple):
    name: str
    signing_algorithm: str
    hash: Hash


SPECS = {
    SECP256K1.name: Spec("ECC_SECG_P256K1", "ECDSA_SHA_256", Hash.SHA256),
    P256.name: Spec("ECC_NIST_P256", "ECDSA_SHA_256", Hash.SHA256),
    P384.name: Spec("ECC_NIST_P384", "ECDSA_SHA_384", Hash.SHA384),
    P521.name: Spec("ECC_NIST_P521", "ECDSA_SHA_512", Hash.SHA512),
}
USAGES = {"SIGN_VERIFY": Usage.SIGN, "KEY_AGREEMENT": Usage.ECDH}
"""A key at AWS has one usage. One that has more here shows the first of these."""

STATES: dict[str, str] = {
    KeyState.ACTIVE: "Enabled",
    KeyState.DISABLED: "Disabled",
    KeyState.PENDING_DELETION: "PendingDeletion",
}


def can_describe(key: Key) -> bool:
    return key.curve in SPECS and key.state in STATES


def spec(key: Key) -> Spec:
    if key.curve not in SPECS:
        raise Refusal(
            Code.UNSUPPORTED_CURVE, f"AWS KMS has no KeySpec for {key.curve}. Use the native API."
        )
    return SPECS[key.curve]


def origin(key: Key) -> str:
    return "EXTERNAL" if key.origin == Origin.IMPORTED else "AWS_KMS"


def capabilities(key: Key) -> Reply:
    name, signing_algorithm, _ = spec(key)
    usages = key.usage.split()
    shown = next((word for word, usage in USAGES.items() if usage in usages), "ENCRYPT_DECRYPT")
    reply: Reply = {"KeySpec": name, "CustomerMasterKeySpec": name, "KeyUsage": shown}
    if Usage.SIGN in usages:
        reply["SigningAlgorithms"] = [signing_algorithm]
    if Usage.ECDH in usages:
        reply["KeyAgreementAlgorithms"] = ["ECDH"]
    return reply


def describe(call: Call, key: Key) -> Reply:
    deletion = {"DeletionDate": write_time(key.delete_at)} if key.delete_at else {}
    return {
        "AWSAccountId": references.ACCOUNT,
        "KeyId": key.id,
        "Arn": call.key_arn(key.id),
        "CreationDate": write_time(key.created_at),
        "Enabled": key.state == KeyState.ACTIVE,
        "Description": key.description,
        "KeyState": STATES[key.state],
        "Origin": origin(key),
        "KeyManager": "CUSTOMER",
        "MultiRegion": False,
        **capabilities(key),
        **deletion,
    }
