"""Every route, once. A method has the name of its action, and its arguments those of the fields.

Wherever a `key` is asked for, it is an id, a name or an alias.
"""

from collections.abc import Iterable, Sequence
from typing import Unpack

from lutlock.client import batches, replies
from lutlock.client.fields import (
    AgreeingFields,
    AuditFilters,
    BatchOperation,
    Computing,
    Data,
    NewKeyFields,
    PrivateKeyInput,
    PublicKeyInput,
    SigningFields,
)
from lutlock.client.scripts import Page, Script, call, listing
from lutlock.client.settings import Settings
from lutlock.client.wire import Wire


class Api:
    _wire: Wire

    @property
    def settings(self) -> Settings:
        return self._wire.settings

    @property
    def url(self) -> str:
        return self.settings.url

    @call
    def create_key(
        self, name: str | None = None, **fields: Unpack[NewKeyFields]
    ) -> Script[replies.NewKey]:
        """Make a key. With a name, a second attempt is a `ConflictError` and not a second key."""
        return self._wire.ask(replies.NewKey.read, "POST /v1/keys", body={"name": name, **fields})

    @call
    def import_key(
        self,
        private_key: PrivateKeyInput,
        *,
        name: str | None = None,
        passphrase: str | None = None,
        **fields: Unpack[NewKeyFields],
    ) -> Script[replies.NewKey]:
        """Store a private key that was made elsewhere."""
        body = {"private_key": private_key, "name": name, "passphrase": passphrase, **fields}
        return self._wire.ask(replies.NewKey.read, "POST /v1/keys/import", body=body)

    @listing
    def list_keys(self, *, limit: int | None = None) -> Script[Page[replies.Key]]:
        """Every key that the token can see, fetched a page at a time."""
        return self._wire.pages(replies.Key, "GET /v1/keys", "keys", limit, {})

    @call
    def get_key(self, key: str) -> Script[replies.Key]:
        return self._wire.ask(replies.Key.read, "GET /v1/keys/{}", key)

    @call
    def get_public_key(
        self,
        key: str,
        format: str = "pem",  # noqa: A002
        *,
        taproot: bool | Data | None = None,
    ) -> Script[replies.PublicKey]:
        """As `pem`, `der`, `jwk`, `sec1`, `compressed`, `xonly` or an `ethereum` address."""
        query = {"format": format, "taproot": taproot}
        return self._wire.ask(replies.PublicKey.read, "GET /v1/keys/{}/public", key, body=query)

    @call
    def ecdh(
        self, key: str, peer_public_key: PublicKeyInput, **fields: Unpack[AgreeingFields]
    ) -> Script[replies.Agreement]:
        """Agree a secret. Without a `kdf` it is the shared point's x, which is not yet a key."""
        body = {"peer_public_key": peer_public_key, **fields}
        return self._wire.ask(replies.Agreement.read, "POST /v1/keys/{}/ecdh", key, body=body)

    @call
    def one_time_ecdh(
        self,
        peer_public_key: PublicKeyInput,
        *,
        curve: str | None = None,
        **fields: Unpack[AgreeingFields],
    ) -> Script[replies.OneTimeAgreement]:
        """Agree a secret with a key that is made for this call and then discarded."""
        body = {"peer_public_key": peer_public_key, "curve": curve, **fields}
        return self._wire.ask(replies.OneTimeAgreement.read, "POST /v1/ecdh", body=body)

    @call
    def sign(self, key: str, **fields: Unpack[SigningFields]) -> Script[replies.Signature]:
        """Sign a `digest`, or a `message` with its `hash`."""
        return self._wire.ask(replies.Signature.read, "POST /v1/keys/{}/sign", key, body=fields)

    @call
    def verify(
        self,
        signature: Data,
        *,
        key: str | None = None,
        public_key: PublicKeyInput | None = None,
        curve: str | None = None,
        **fields: Unpack[SigningFields],
    ) -> Script[replies.Verdict]:
        """Check a signature by a stored `key` or a `public_key`. A bad one gives a false reply."""
        body = {"signature": signature, "key": key, "public_key": public_key, "curve": curve}
        return self._wire.ask(replies.Verdict.read, "POST /v1/verify", body={**body, **fields})

    @call
    def decrypt(
        self,
        key: str,
        ciphertext: Data,
        *,
        scheme: str,
        suite: str | None = None,
        info: Data | None = None,
        **fields: Unpack[Computing],
    ) -> Script[replies.Plaintext]:
        """`scheme` is `eciespy`, or `hpke` with its `suite` and `info`."""
        body = {"ciphertext": ciphertext, "scheme": scheme, "suite": suite, "info": info, **fields}
        return self._wire.ask(replies.Plaintext.read, "POST /v1/keys/{}/decrypt", key, body=body)

    @call
    def batch(self, operations: Iterable[BatchOperation]) -> Script[list[batches.Result]]:
        """A result for each operation, in order: its reply, or its error, which is not raised."""
        return batches.run(self._wire, operations)

    @call
    def disable_key(self, key: str) -> Script[replies.ChangedKey]:
        return self._wire.ask(replies.ChangedKey.read, "POST /v1/keys/{}/disable", key)

    @call
    def enable_key(self, key: str) -> Script[replies.ChangedKey]:
        return self._wire.ask(replies.ChangedKey.read, "POST /v1/keys/{}/enable", key)

    @call
    def delete_key(self, key: str, *, days: int | None = None) -> Script[replies.ChangedKey]:
        """Stop every use now, and destroy the key after its `delete_at`: 7 to 30 days on."""
        query = {"days": days}
        return self._wire.ask(replies.ChangedKey.read, "DELETE /v1/keys/{}", key, body=query)

    @call
    def restore_key(self, key: str) -> Script[replies.ChangedKey]:
        """Undo a deletion that is pending."""
        return self._wire.ask(replies.ChangedKey.read, "POST /v1/keys/{}/restore", key)

    @call
    def move_key(self, key: str) -> Script[replies.ChangedKey]:
        """Make a host key a device key, and erase the host's copy. This cannot be undone."""
        return self._wire.ask(replies.ChangedKey.read, "POST /v1/keys/{}/move", key)

    @call
    def export_key(
        self,
        key: str,
        recipient_public_key: PublicKeyInput,
        *,
        recipient_curve: str | None = None,
        **fields: Unpack[Computing],
    ) -> Script[replies.ExportedKey]:
        """An exportable key's private half, encrypted to the recipient with HPKE."""
        to = {"recipient_public_key": recipient_public_key, "recipient_curve": recipient_curve}
        body = {**to, **fields}
        return self._wire.ask(replies.ExportedKey.read, "POST /v1/keys/{}/export", key, body=body)

    @call
    def set_alias(self, name: str, key: str) -> Script[replies.ChangedAlias]:
        """Make an alias, or move it to another key."""
        body = {"key": key}
        return self._wire.ask(replies.ChangedAlias.read, "PUT /v1/aliases/{}", name, body=body)

    @call
    def delete_alias(self, name: str) -> Script[replies.ChangedAlias]:
        return self._wire.ask(replies.ChangedAlias.read, "DELETE /v1/aliases/{}", name)

    @listing
    def list_aliases(self, *, limit: int | None = None) -> Script[Page[replies.Alias]]:
        return self._wire.pages(replies.Alias, "GET /v1/aliases", "aliases", limit, {})

    @call
    def create_token(
        self,
        name: str,
        *,
        role: str,
        keys: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        ttl_seconds: int | None = None,
        kms: bool | None = None,
    ) -> Script[replies.NewToken]:
        """Its secrets are never shown again. With `kms`, it has AWS credentials too."""
        limits = {"keys": keys, "actions": actions, "ttl_seconds": ttl_seconds}
        body = {"name": name, "role": role, "kms": kms, **limits}
        return self._wire.ask(replies.NewToken.read, "POST /v1/tokens", body=body)

    @listing
    def list_tokens(self, *, limit: int | None = None) -> Script[Page[replies.Token]]:
        return self._wire.pages(replies.Token, "GET /v1/tokens", "tokens", limit, {})

    @call
    def revoke_token(self, token_id: str) -> Script[replies.ChangedToken]:
        return self._wire.ask(replies.ChangedToken.read, "DELETE /v1/tokens/{}", token_id)

    @call
    def resume_token(self, token_id: str) -> Script[replies.ChangedToken]:
        """Let a token work again that a restore suspended."""
        return self._wire.ask(replies.ChangedToken.read, "POST /v1/tokens/{}/resume", token_id)

    @listing
    def read_audit(
        self, *, after: int = 0, limit: int | None = None, **filters: Unpack[AuditFilters]
    ) -> Script[Page[replies.Record]]:
        """The records that pass every filter, oldest first."""
        query = {"after": after, **filters}
        return self._wire.pages(replies.Record, "GET /v1/audit", "records", limit, query)

    @call
    def read_audit_head(self) -> Script[replies.Head]:
        return self._wire.ask(replies.Head.read, "GET /v1/audit/head")

    @call
    def read_status(self) -> Script[replies.Status]:
        return self._wire.ask(replies.Status.read, "GET /v1/status")

    @call
    def zeroise_device(self, device: str) -> Script[replies.Receipt]:
        """Wipe the device whose `url` this is in the status, until its power is cycled."""
        body = {"device": device}
        return self._wire.ask(replies.Receipt.read, "POST /v1/devices/zeroise", body=body)

    @call
    def seal(self) -> Script[replies.Seal]:
        """Make this one replica let go of its keys."""
        return self._wire.ask(replies.Seal.read, "POST /v1/seal")

    @call
    def read_seal(self) -> Script[replies.Seal]:
        """Needs no token."""
        return self._wire.ask(replies.Seal.read, "GET /unseal")

    @call
    def unseal(self, material: str) -> Script[replies.Seal]:
        """Give the text of the unseal key, or of shares. Needs no token."""
        self.settings.check_fit_to_unseal()
        return self._wire.ask(replies.Seal.read, "POST /unseal", body={"material": material})

    @call
    def readyz(self) -> Script[replies.Probe]:
        """Raises `UnavailableError` unless keys can be used. Needs no token."""
        return self._wire.ask(replies.Probe.read, "GET /readyz")
