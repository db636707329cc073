"""The AWS KMS front's operations, through boto3."""

import hashlib
import itertools
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_der_public_key

from lutlock.server.kms import errors
from lutlock.server.kms.route import OPERATIONS
from lutlock_service.access import policy
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import KeyState
from tests.clients.aws import REGION, client, credentials, new_key, refused

SPECS = {
    "ECC_SECG_P256K1": (ec.SECP256K1(), hashes.SHA256(), "ECDSA_SHA_256"),
    "ECC_NIST_P256": (ec.SECP256R1(), hashes.SHA256(), "ECDSA_SHA_256"),
    "ECC_NIST_P384": (ec.SECP384R1(), hashes.SHA384(), "ECDSA_SHA_384"),
    "ECC_NIST_P521": (ec.SECP521R1(), hashes.SHA512(), "ECDSA_SHA_512"),
}
HELLO = {"Message": b"hello", "SigningAlgorithm": "ECDSA_SHA_256"}
ARN = f"arn:aws:kms:{REGION}:000000000000"


@pytest.fixture(scope="module")
def token(server):
    return credentials(server)


@pytest.fixture
def kms(server, token):
    return client(server, token)


def spki(private_key):
    return private_key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)


def all_pages(kms, operation, field, size, **fields):
    pages = kms.get_paginator(operation).paginate(**fields, PaginationConfig={"PageSize": size})
    pages = [page[field] for page in pages]
    assert max(map(len, pages)) <= size
    return list(itertools.chain(*pages))


def test_every_field_in_botocores_model_is_known(kms):
    for operation in OPERATIONS.values():
        shape = kms.meta.service_model.operation_model(operation.__name__).input_shape
        fields = {field.alias: field for field in operation.model_fields.values()}
        assert fields.keys() == shape.members.keys()
        required = {name for name, field in fields.items() if field.is_required()}
        assert required == set(shape.required_members)


@pytest.mark.parametrize("spec", SPECS)
def test_sign_and_verify(kms, spec):
    curve, algorithm, name = SPECS[spec]
    key = new_key(kms, spec)
    public = kms.get_public_key(KeyId=key["Arn"])
    assert (public["CustomerMasterKeySpec"], public["SigningAlgorithms"]) == (spec, [name])
    public_key = load_der_public_key(public["PublicKey"])
    assert public_key.curve.name == curve.name
    message = b"m" * 4096
    digest = hashlib.new(algorithm.name, message).digest()
    for signed in ({"Message": message}, {"Message": digest, "MessageType": "DIGEST"}):
        fields = {"KeyId": key["KeyId"], "SigningAlgorithm": name, **signed}
        reply = kms.sign(**fields)
        assert reply["KeyId"] == key["Arn"]
        public_key.verify(reply["Signature"], message, ec.ECDSA(algorithm))
        assert kms.verify(**fields, Signature=reply["Signature"])["SignatureValid"] is True
        with pytest.raises(kms.exceptions.KMSInvalidSignatureException):
            kms.verify(**fields | {"Message": digest[::-1]}, Signature=reply["Signature"])


@pytest.mark.parametrize("spec", SPECS)
def test_derive_shared_secret(kms, spec):
    key_id = new_key(kms, spec, "KEY_AGREEMENT")["KeyId"]
    peer = ec.generate_private_key(SPECS[spec][0])
    ours = load_der_public_key(kms.get_public_key(KeyId=key_id)["PublicKey"])
    fields = {"KeyId": key_id, "KeyAgreementAlgorithm": "ECDH", "PublicKey": spki(peer)}
    assert kms.derive_shared_secret(**fields)["SharedSecret"] == peer.exchange(ec.ECDH(), ours)
    with refused("ValidationException", "P-224"):
        kms.derive_shared_secret(
            **fields | {"PublicKey": spki(ec.generate_private_key(ec.SECP224R1()))}
        )
    with refused("UnsupportedOperationException", "Recipient"):
        kms.derive_shared_secret(**fields, Recipient={"AttestationDocument": b"x"})
    with refused("InvalidKeyUsageException"):
        kms.sign(KeyId=key_id, Message=b"x", SigningAlgorithm=SPECS[spec][2])


def test_a_key_is_the_same_through_both_fronts(server, kms):
    tags = {"lutlock:name": "both", "team": "<custody>", "empty": ""}
    listed = [{"TagKey": name, "TagValue": value} for name, value in tags.items()]
    made = kms.create_key(
        CustomerMasterKeySpec="ECC_NIST_P256", KeyUsage="SIGN_VERIFY", Description="é", Tags=listed
    )["KeyMetadata"]
    native = server.get("/v1/keys/both")
    assert (native["id"], native["tags"], native["description"]) == (made["KeyId"], tags, "é")
    assert made["Arn"] == f"{ARN}:key/{native['id']}"
    created = datetime.fromisoformat(native["created_at"])
    assert abs(made["CreationDate"] - created) < timedelta(milliseconds=1)
    for reference in (made["KeyId"], made["Arn"], "both", "alias/both", f"{ARN}:alias/both"):
        assert kms.describe_key(KeyId=reference)["KeyMetadata"] == made
    assert all_pages(kms, "list_resource_tags", "Tags", 2, KeyId="both") == listed

    alice = kms.describe_key(KeyId="alice")["KeyMetadata"]
    assert (alice["KeyUsage"], alice["KeyAgreementAlgorithms"]) == ("SIGN_VERIFY", ["ECDH"])
    foreign = server.post("/v1/keys", curve="P-224")["id"]
    with refused("UnsupportedOperationException", "P-224"):
        kms.describe_key(KeyId=foreign)
    every = [key["id"] for key in server.pages("/v1/keys", "keys") if key["curve"] != "P-224"]
    assert [key["KeyId"] for key in all_pages(kms, "list_keys", "Keys", 3)] == every


def test_the_life_cycle(kms):
    key = {"KeyId": new_key(kms)["Arn"]}

    def state():
        return kms.describe_key(**key)["KeyMetadata"]["KeyState"]

    kms.sign(**key, **HELLO)  # From now on it is in a worker's cache.
    kms.disable_key(**key)
    for use in (lambda: kms.sign(**key, **HELLO), lambda: kms.get_public_key(**key)):
        with refused("DisabledException"):
            use()
    kms.enable_key(**key)
    assert state() == "Enabled"
    with refused("KMSInvalidStateException", "not pending"):
        kms.cancel_key_deletion(**key)

    due = kms.schedule_key_deletion(**key)["DeletionDate"]
    assert timedelta(days=29) < due - datetime.now(UTC) <= timedelta(days=30)
    assert kms.describe_key(**key)["KeyMetadata"]["DeletionDate"] == due
    with refused("KMSInvalidStateException"):
        kms.sign(**key, **HELLO)
    for change in (kms.enable_key, kms.schedule_key_deletion):
        with refused("KMSInvalidStateException"):
            change(**key)
    assert state() == "PendingDeletion"
    assert kms.cancel_key_deletion(**key)["KeyId"] == key["KeyId"]
    assert state() == "Disabled"


def test_aliases(server, kms):
    first, second = new_key(kms), new_key(kms)
    name = "alias/prod/signer"
    with refused("NotFoundException"):
        kms.update_alias(AliasName=name, TargetKeyId=first["KeyId"])
    kms.create_alias(AliasName=name, TargetKeyId=first["KeyId"])
    for key in (first, second):
        with refused("AlreadyExistsException"):
            kms.create_alias(AliasName=name, TargetKeyId=key["KeyId"])
    assert kms.sign(KeyId=name, **HELLO)["KeyId"] == first["Arn"]
    kms.update_alias(AliasName=name, TargetKeyId=second["Arn"])
    assert kms.sign(KeyId=f"{ARN}:{name}", **HELLO)["KeyId"] == second["Arn"]
    assert server.get("/v1/keys/prod.signer")["id"] == second["KeyId"]
    with refused("NotFoundException", "no alias"):
        kms.schedule_key_deletion(KeyId=name)

    others = [f"alias/first-{n}" for n in range(3)]
    for other in others:
        kms.create_alias(AliasName=other, TargetKeyId=first["KeyId"])
    of_first = all_pages(kms, "list_aliases", "Aliases", 2, KeyId=first["KeyId"])
    assert [alias["AliasName"] for alias in of_first] == others
    every = {alias["AliasArn"] for alias in all_pages(kms, "list_aliases", "Aliases", 2)}
    assert every >= {f"{ARN}:{each}" for each in (name, *others)}

    kms.delete_alias(AliasName=name)
    with refused("NotFoundException"):
        kms.sign(KeyId=name, **HELLO)
    kms.create_alias(AliasName=name, TargetKeyId=first["KeyId"])


NEW = {"KeySpec": "ECC_NIST_P256", "KeyUsage": "SIGN_VERIFY"}
SIGN = {"KeyId": "alice", **HELLO}
NO_KEY = "00000000-0000-0000-0000-000000000000"
TAG = {"TagKey": "a", "TagValue": "b"}
REFUSALS = [
    ("create_key", {}, "UnsupportedOperation", "KeySpec"),
    ("create_key", NEW | {"KeySpec": "RSA_2048"}, "UnsupportedOperation", "ECC_NIST_P256"),
    ("create_key", {"KeySpec": "ECC_NIST_P256"}, "UnsupportedOperation", "KeyUsage"),
    ("create_key", NEW | {"CustomerMasterKeySpec": "ECC_NIST_P384"}, "Validation", "not both"),
    ("create_key", NEW | {"Policy": "{}"}, "UnsupportedOperation", "Policy"),
    ("create_key", NEW | {"MultiRegion": True}, "UnsupportedOperation", "MultiRegion"),
    ("create_key", NEW | {"Origin": "EXTERNAL"}, "UnsupportedOperation", "Origin"),
    ("create_key", NEW | {"CustomKeyStoreId": "x"}, "UnsupportedOperation", "CustomKeyStoreId"),
    ("create_key", NEW | {"Description": "\0"}, "Validation", "control characters"),
    ("create_key", NEW | {"Tags": [TAG, TAG]}, "Tag", "same TagKey"),
    ("sign", SIGN | {"GrantTokens": ["x"]}, "UnsupportedOperation", "GrantTokens"),
    ("sign", SIGN | {"DryRun": True}, "DryRunOperation", "DryRun"),
    ("sign", SIGN | {"DryRun": True, "KeyId": NO_KEY}, "NotFound", ""),
    ("sign", SIGN | {"SigningAlgorithm": "ECDSA_SHA_384"}, "InvalidKeyUsage", "ECDSA_SHA_256"),
    ("sign", SIGN | {"MessageType": "DIGEST", "Message": bytes(48)}, "Validation", "48 bytes"),
    ("sign", SIGN | {"Message": bytes(4097)}, "Validation", "4096"),
    ("sign", SIGN | {"Message": b""}, "Validation", "Message"),
    ("sign", HELLO, "Validation", "KeyId is required"),
    ("verify", SIGN | {"Signature": b"x"}, "KMSInvalidSignature", "DER"),
    ("describe_key", {"KeyId": "arn:aws:s3:::bucket"}, "InvalidArn", ""),
    ("describe_key", {"KeyId": "alias/\0"}, "NotFound", ""),
    ("list_keys", {"Marker": "x"}, "InvalidMarker", ""),
    ("list_keys", {"Limit": 1001}, "Validation", "Limit"),
    ("list_aliases", {"Marker": "\0"}, "InvalidMarker", ""),
    ("list_aliases", {"KeyId": NO_KEY}, "NotFound", ""),
    ("list_resource_tags", {"KeyId": "alice", "Marker": "7"}, "InvalidMarker", ""),
    ("create_alias", {"AliasName": "bare", "TargetKeyId": NO_KEY}, "InvalidAliasName", ""),
    ("create_alias", {"AliasName": "alias/aws/s3", "TargetKeyId": NO_KEY}, "InvalidAliasName", ""),
    ("delete_alias", {"AliasName": "alias/none"}, "NotFound", ""),
    ("schedule_key_deletion", {"KeyId": NO_KEY, "PendingWindowInDays": 6}, "Validation", "7"),
]


def test_each_refusal_has_its_name_and_one_record(server, kms):
    for operation, fields, name, cause in REFUSALS:
        before = server.get("/v1/audit/head")["seq"]
        with refused(f"{name}Exception", cause):
            getattr(kms, operation)(**fields)
        after = server.get("/v1/audit", after=before, principal=kms.token["id"])
        [record] = after["records"]
        assert (record["outcome"] == "ok") == (operation == "verify"), record
        assert record["changed"] is None
    with refused("UnsupportedOperationException", "DeriveSharedSecret"):
        kms.create_grant(KeyId="alice")


def test_fields_that_ask_for_nothing_are_taken(kms):
    key = new_key(kms, MultiRegion=False, Origin="AWS_KMS", BypassPolicyLockoutSafetyCheck=False)
    assert kms.sign(KeyId=key["KeyId"], **HELLO, GrantTokens=[], DryRun=False)["Signature"]


@pytest.mark.parametrize(
    ("refusal", "status", "name"),
    [
        (policy.not_active(KeyState.DESTROYED), 400, "NotFoundException"),
        (Refusal(Code.SEALED, ""), 503, "KMSInternalException"),
        (Refusal(Code.CHANGED_MEANWHILE, ""), 503, "KMSInternalException"),
        (Refusal(Code.DEVICE_UNAVAILABLE, ""), 503, "KeyUnavailableException"),
    ],
)
def test_the_names_of_rarer_refusals(refusal, status, name):
    assert errors.translate(refusal) == (status, {"__type": name, "message": refusal.detail})


def test_a_use_is_recorded_as_a_native_one_is(server, kms):
    request_id = kms.sign(**SIGN)["ResponseMetadata"]["RequestId"]
    native = server.post("/v1/keys/alice/sign", message="utf8:hello", hash="sha256")
    ours, theirs = (server.record(native["audit_seq"] - n) for n in (1, 0))
    assert (ours["request_id"], ours["principal"]) == (request_id, kms.token["id"])
    for field in ("action", "key_id", "outcome", "backend", "input", "detail"):
        assert ours[field] == theirs[field]


def test_credentials_have_their_tokens_role_and_scope(server):
    kms = client(server, credentials(server, "user", keys=["pay-*", "spare"]))
    key = new_key(kms)
    assert server.get(f"/v1/keys/{key['KeyId']}")["name"].startswith("pay-kms-")
    kms.sign(KeyId=key["KeyId"], **HELLO)
    assert [each["KeyId"] for each in kms.list_keys()["Keys"]] == [key["KeyId"]]
    for look in (kms.describe_key, kms.list_aliases, lambda **key: kms.sign(**key, **HELLO)):
        with refused("NotFoundException"):
            look(KeyId="alice")
    with refused("AccessDeniedException", "role user"):
        kms.disable_key(KeyId=key["KeyId"])
    with refused("AccessDeniedException", "within"):
        new_key(kms, Tags=[{"TagKey": "lutlock:name", "TagValue": "outside"}])
    with refused("AccessDeniedException", "lutlock:name"):
        new_key(client(server, credentials(server, "user", keys=["a-*", "b-*"])))

    server.http.delete(f"/v1/tokens/{kms.token['id']}").raise_for_status()
    with refused("UnrecognizedClientException"):
        kms.sign(KeyId=key["KeyId"], **HELLO)
    with refused("UnrecognizedClientException"):
        kms.list_keys()
