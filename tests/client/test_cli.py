import base64
import hashlib
import hmac
import json
import os
import re
import select
import subprocess
import sys
from pathlib import Path

import boto3
import botocore.configloader
import ecies
import nostr_sdk
import pytest
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from eth_account import Account
from eth_keys.datatypes import Signature
from eth_utils import keccak

from lutlock import Client, cli
from lutlock.cli import output
from lutlock.client.errors import SettingsError
from tests.integration.processes import LUTLOCK, lutlock


def test_it_covers_every_route(server):
    source = "".join(path.read_text() for path in Path(cli.__file__).parent.glob("*.py"))
    for path, methods in server.get("/openapi.json")["paths"].items():
        for operation in methods.values() if path.startswith("/v1/") else ():
            assert re.search(rf"client\.{operation['operationId']}\b", source)


@pytest.mark.parametrize(
    ("line", "unneeded"), [("keys list --limit 1", {"rich", "lutlock_fpga"}), ("--help", {"httpx"})]
)
def test_it_loads_nothing_that_it_does_not_need(line, unneeded):
    command = [sys.executable, "-X", "importtime", LUTLOCK, *line.split()]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)", ran.stderr))
    assert "typer" in loaded
    assert not loaded & {"fastapi", "sqlalchemy", "cryptography", *unneeded}


def test_the_shell_can_complete_it():
    asked = {"_LUTLOCK_COMPLETE": "complete_bash", "COMP_WORDS": "lutlock keys im"}
    assert lutlock(env=asked | {"COMP_CWORD": "2"}).stdout.split() == ["import"]


def test_ecdh_agrees_with_openssl(run, openssl, name):
    run(f"keys create {name} --curve P-256")
    Path("ours.pem").write_text(run(f"keys public {name}").text)
    openssl("ecparam", "-genkey", "-name", "prime256v1", "-out", "peer.key")
    openssl("pkey", "-in", "peer.key", "-pubout", "-outform", "der", "-out", "peer.der")
    secret = openssl("pkeyutl", "-derive", "-inkey", "peer.key", "-peerkey", "ours.pem")
    der = Path("peer.der").read_bytes()
    for peer in ("peer.der", "-", der.hex()):
        assert run(f"ecdh {name} {peer}", stdin=der).text == secret.hex()
    assert run(f"ecdh {name} peer.der --out secret").text == ""
    assert (Path("secret").read_bytes(), Path("secret").stat().st_mode & 0o777) == (secret, 0o600)
    assert "will not be replaced" in run(f"ecdh {name} peer.der --out secret").error
    assert run(f"ecdh {name} peer.der --info 00").status == 2
    assert "Cannot open peer.pem" in run(f"ecdh {name} peer.pem").error

    kdf = "--kdf hkdf-sha256 --info utf8:hi"
    once = json.loads(run(f"one-time-ecdh ours.pem --curve P-256 {kdf} --json").text)
    assert run(f"ecdh {name} {once['public_key']} {kdf}").text == once["shared_secret"]


def test_a_file_beyond_the_body_limit_is_signed_and_verified(run, openssl, name):
    run(f"keys create {name} --curve P-384 --usage sign,ecdh")
    Path("key.pem").write_text(run(f"keys public {name}").text)
    Path("file").write_bytes(b"\r\n\0" * 1_000_000)
    assert run(f"sign {name} file --hash SHA-384 --out file.sig").status == 0
    openssl("dgst", "-sha384", "-verify", "key.pem", "-signature", "file.sig", "file")
    digest = hashlib.sha384(Path("file").read_bytes()).hexdigest()
    signature = run(f"sign {name} --digest {digest}").text
    Path("file.hex").write_text(f"{signature}\r\n", "utf-16")
    for given in ("file.sig", "file.hex", signature):
        check = f"verify file --public-key key.pem --signature {given}"
        assert run(f"{check} --hash sha384").text == "Valid."
    assert (run(check).status, run(check).data[:10]) == (5, b"Not valid.")
    assert run("verify file --key absent --signature file.sig").status == 1
    assert "Only one input" in run(f"verify --key {name} --signature -").error


def test_a_keystore_signs_for_its_address(run, name):
    account = Account.create()
    keystore = json.dumps(account.encrypt(" päss ", iterations=16))
    Path("keystore").write_text(keystore, "utf-16")
    Path("passphrase").write_text(" päss \r\n", "utf-8-sig")
    command = f"keys import keystore --name {name} --usage sign"
    assert "--passphrase-file" in run(command).error
    assert run(f"{command} --passphrase-file passphrase").status == 0
    assert run(f"keys public {name} --format ethereum").text == account.address
    signed = json.loads(run(f"sign {name} --hash keccak256 --format raw --json", stdin=b"hi").text)
    signature = Signature(bytes.fromhex(signed["signature"]) + bytes([signed["recovery_id"]]))
    signer = signature.recover_public_key_from_msg_hash(keccak(b"hi"))
    assert signer.to_checksum_address() == account.address


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252", None])
def test_a_key_file_as_it_may_be_saved(run, openssl, encoding):
    pem = openssl("ecparam", "-genkey", "-name", "secp384r1")
    der = openssl("pkey", "-outform", "der", stdin=pem)
    saved = f"Clé\n{pem.decode()}".replace("\n", "\r\n").encode(encoding) if encoding else der
    key = json.loads(run("keys import - --json", stdin=saved).text)
    assert key["public_key"] == der[-97:].hex()


def test_a_terminal_shows_neither_a_pasted_key_nor_its_passphrase():
    keystore = Account.create().encrypt("sesame", iterations=16)
    screen, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command, shown = [LUTLOCK, "keys", "import", "-"], b""
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        os.close(terminal)
        for awaited, typed in [
            (b"Ctrl-D", f"{json.dumps(keystore)}\n\x04"),
            (b"Passphrase", "sesame\n"),
            (b"audit_seq", ""),
        ]:
            while awaited not in shown:
                if not select.select([screen], [], [], 60)[0]:
                    process.kill()
                shown += os.read(screen, 1000)
            os.write(screen, typed.encode())
    os.close(screen)
    assert (process.returncode, b"sesame" in shown, b"ciphertext" in shown) == (0, False, False)


def test_a_secret_on_the_command_line_is_neither_taken_nor_echoed(run):
    refused = run("keys import", "c0" * 32)
    assert "command line" in refused.error
    assert "c0c0" not in refused.error


def test_schnorr_with_taproot(run, name):
    run(f"keys create {name} --usage sign")
    terms, message = "--scheme schnorr --hash none", b"any length"
    signature = run(f"sign {name} {terms} --taproot", stdin=message).text
    output_key = run(f"keys public {name} --format xonly --taproot").text
    check = f"verify {terms} --signature {signature}"
    assert run(f"{check} --public-key {output_key}", stdin=message).status == 0
    assert run(f"{check} --key {name}", stdin=message).status == 5
    assert run(f"keys public {name} --merkle-root", "").status == 1


def test_a_nostr_conversation_key_is_the_one_that_a_nostr_library_uses(run, name):
    ours, theirs = nostr_sdk.Keys.generate(), nostr_sdk.Keys.generate()
    run(f"keys import - --name {name}", stdin=f"{ours.secret_key().to_bech32()}\r\n".encode())
    key = run(f"ecdh {name} {theirs.public_key().to_bech32()} --kdf nip44 --out -").data
    payload = base64.b64decode(theirs.nip44_encrypt(ours.public_key(), "hi"))
    mac_key = HKDFExpand(SHA256(), 76, payload[1:33]).derive(key)[44:]
    assert hmac.digest(mac_key, payload[1:-32], "sha256") == payload[-32:]


def test_decrypt_writes_the_bytes(run, name):
    key = json.loads(run(f"keys create {name} --usage decrypt --json").text)
    ciphertext = ecies.encrypt(key["public_key"], b"\xff\r\n")
    for given in (ciphertext, ciphertext.hex().encode()):
        assert run(f"decrypt {name} --scheme eciespy", stdin=given).data == b"\xff\r\n"
    refused = run(f"decrypt {name} --scheme eciespy --json --out plain", stdin=ciphertext[:-1])
    assert (refused.data, json.loads(refused.error)["code"]) == (b"", "decryption_failed")
    assert not Path("plain").exists()


def test_the_life_cycle_and_aliases(run, name):
    run(f"keys create {name} --tag team=a=b")
    run(f"aliases set {name}-now {name}")
    assert re.search(rf"^{name}-now +{name} ", run("aliases list").text, re.MULTILINE)
    for command, state in [
        ("disable", "disabled"),
        ("delete --days 30", "pending_deletion"),
        ("restore", "disabled"),
        ("enable", "active"),
    ]:
        assert json.loads(run(f"keys {command} {name}-now --json").text)["state"] == state
    assert "Aborted" in run(f"keys move {name}").error
    assert run(f"aliases delete {name}-now").status == 0
    assert re.search(r"tags +team=a=b", run(f"keys show {name}").text)
    assert "move_key" not in run(f"audit list --key {name}").text


def test_a_token_goes_to_a_file_and_is_revoked(run, name):
    made = run(f"tokens create ci --role user --keys {name}* --ttl 2h --out token --json").text
    assert Path("token").read_text().strip() not in made
    assert json.loads(run("keys list --token-file token --json").text) == []
    assert "(forbidden)" in run("tokens list --token-file token").error
    assert run("tokens revoke", json.loads(made)["id"]).status == 0
    assert "(unauthenticated)" in run("status --token-file token").error
    assert run("tokens create ci --role user --ttl soon").status == 2


def test_a_kms_token_goes_to_an_aws_profile(run, server):
    shown = run("tokens create aws --role user --kms --out credentials").text
    profile = botocore.configloader.raw_config_parse("credentials")["default"]
    assert profile["aws_secret_access_key"] not in shown
    kms = boto3.client("kms", "us-east-1", endpoint_url=server.url, **profile)
    assert "Keys" in kms.list_keys()


def test_users_text_stays_text_in_a_table(run):
    run("tokens create --role auditor", "[red]a\nforged \u202erow")
    assert r"[red]a\nforged \u202erow" in run("tokens list").text


def test_a_batch_prints_a_line_for_each_operation(run, name):
    make = {"op": "create_key", "name": name}
    lines = f"{json.dumps(make)}\r\n\r\n{json.dumps(make)}\r\n"
    assert "line 4" in run("batch", stdin=f"{lines}{{".encode()).error
    assert "as UTF-8" in run("batch", stdin='{"message": "utf8:é"}'.encode("cp1252")).error
    ran = run("batch", stdin=lines.encode("utf-8-sig"))
    made, refused = map(json.loads, ran.data.splitlines())
    assert (ran.status, made["name"], refused["error"]["code"]) == (1, name, "name_taken")
    whole = json.dumps({"operations": [{"op": "create_key"}] * 2}, indent=2)
    assert len(run("batch", stdin=whole.encode()).text.splitlines()) == 2


def test_an_export_verifies_against_the_head(run):
    Path("head.json").write_text(run("audit head").text)
    assert run("audit export log.jsonl").status == 0
    assert run("audit verify --file log.jsonl --head head.json").text.startswith("OK")
    records = json.loads(run("audit list --after 1 --limit 1 --json").text)
    assert [record["seq"] for record in records] == [2]


def test_a_sealed_server_is_worth_another_try(run, server):
    assert run("seal").status == 0
    try:
        assert run("keys list").status == 4
    finally:
        assert run("unseal", str(server.data / "unseal.key")).text == "Unsealed."


def test_no_unseal_material_goes_to_a_port_that_no_one_named(run, server, monkeypatch):
    monkeypatch.setattr("lutlock.client.settings.DEFAULT_URL", server.url)
    monkeypatch.delenv("LUTLOCK_URL")
    assert run("status").status == 0
    assert "--url" in run("unseal", str(server.data / "unseal.key")).error
    with Client() as client, pytest.raises(SettingsError, match="LUTLOCK_URL"):
        client.unseal("a share")


def test_progress_shows_only_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(output, "_PROGRESS_SECONDS", 0)
    assert run("audit list --limit 2").error == ""
    screen, terminal = os.openpty()
    with open(screen, "rb", 0) as shown, open(terminal, "w") as stderr:  # noqa: PTH123
        monkeypatch.setattr(sys, "stderr", stderr)
        assert list(output.progress("ab", "Read", 2)) == ["a", "b"]
        assert b"Read 1 of 2 (50%)\r" in shown.read(1000)
