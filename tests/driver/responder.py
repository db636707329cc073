"""The device's half of BOLT 8 and of sealed frames, so that a puppet can misbehave inside them."""

import hashlib
import hmac

from coincurve import PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305


class Responder:
    def __init__(self, static, ephemeral=None):
        self._static, self._ephemeral = static, ephemeral or PrivateKey()
        self._h = self._ck = hashlib.sha256(b"Noise_XK_secp256k1_ChaChaPoly_SHA256").digest()
        self._mix(b"lightning")
        self._mix(static.public_key.format())

    def hello(self, act_one):
        theirs, ours = act_one[1:34], self._ephemeral.public_key.format()
        self._mix(theirs)
        self._derive(self._static.ecdh(theirs))
        self._decrypt(0, act_one[34:])
        self._mix(ours)
        self._derive(self._ephemeral.ecdh(theirs))
        tag = ChaCha20Poly1305(self._key).encrypt(bytes(12), b"", self._h)
        self._mix(tag)
        return b"\0" + ours + tag

    def confirm(self, act_three):
        self._derive(self._ephemeral.ecdh(self._decrypt(1, act_three[1:50])))
        self._decrypt(0, act_three[50:])
        self._derive(b"")

    def open(self, request):
        nonce, tag, text = request[:8], request[8:24], request[24:]
        return ChaCha20Poly1305(self._ck).decrypt(bytes(4) + nonce, text + tag, None)

    def seal(self, request, answer):
        sealed = ChaCha20Poly1305(self._key).encrypt(bytes(4) + request[:8], answer, None)
        return request[:8] + sealed[-16:] + sealed[:-16]

    def _mix(self, data):
        self._h = hashlib.sha256(self._h + data).digest()

    def _derive(self, material):
        extracted = hmac.digest(self._ck, material, "sha256")
        self._ck = hmac.digest(extracted, b"\1", "sha256")
        self._key = hmac.digest(extracted, self._ck + b"\2", "sha256")

    def _decrypt(self, count, sealed):
        nonce = bytes(4) + count.to_bytes(8, "little")
        text = ChaCha20Poly1305(self._key).decrypt(nonce, sealed, self._h)
        self._mix(sealed)
        return text
