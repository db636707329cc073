"""How AWS names a key or an alias, and what that is here.

A store has no accounts or regions, so an ARN's are not looked at. AWS allows slashes in an alias
and no dots; names here are the other way round, so one stands for the other.
"""

import re

from lutlock.server.kms.errors import AwsRefusal
from lutlock_service.errors import Code
from lutlock_service.keys import names

ACCOUNT = "000000000000"

_ALIAS = "alias/"
_ARN = re.compile(r"arn:aws[a-z-]*:kms:[\w-]+:[0-9]{12}:(?:key/([^/]+)|(alias/.+))")


def arn(region: str, resource: str) -> str:
    return f"arn:aws:kms:{region}:{ACCOUNT}:{resource}"


def read_key(key_id: str) -> str:
    """From an id, an alias or an ARN of either. A key's name does as an alias, or by itself."""
    reference = key_id.strip()
    if reference.startswith("arn:"):
        if (match := _ARN.fullmatch(reference)) is None:
            raise AwsRefusal(
                "InvalidArnException",
                "An ARN is arn:aws:kms:REGION:ACCOUNT: and then key/ID or alias/NAME.",
            )
        reference = match[1] or match[2]
    return reference.removeprefix(_ALIAS).replace("/", ".")


def read_key_id(key_id: str) -> str:
    """For a change, which AWS never makes through an alias: that may have been moved."""
    reference = read_key(key_id)
    if not names.is_id(reference):
        raise AwsRefusal(
            "NotFoundException",
            "This operation takes a key's id or its ARN, and no alias.",
            Code.KEY_NOT_FOUND,
        )
    return reference


def read_alias(alias_name: str) -> str:
    name = alias_name.strip().removeprefix(_ALIAS).replace("/", ".")
    if not (alias_name.lstrip().startswith(_ALIAS) and names.is_name(name)) or name[:4] == "aws.":
        raise AwsRefusal(
            "InvalidAliasNameException",
            "AliasName must be alias/ and then 1 to 128 ASCII letters, digits, slashes, hyphens "
            "and underscores, which start with a letter or a digit, and are not a UUID or aws/.",
            Code.INVALID_NAME,
        )
    return name


def write_alias(name: str) -> str:
    return _ALIAS + name.replace(".", "/")
