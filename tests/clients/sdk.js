// Uses a key through the AWS SDK for JavaScript, and another through a published Ethereum signer.

const crypto = require("node:crypto");
const fs = require("node:fs");
const { KMS } = require("@aws-sdk/client-kms");
const { KMSSigner } = require("@rumblefishdev/eth-signer-kms");

async function main({ endpoint, accessKeyId, secretAccessKey, transaction }) {
  const credentials = { accessKeyId, secretAccessKey };
  const kms = new KMS({ endpoint, region: "us-east-1", credentials });
  const create = async (KeyUsage) =>
    (await kms.createKey({ KeySpec: "ECC_SECG_P256K1", KeyUsage })).KeyMetadata;

  const { KeyId, CreationDate } = await create("KEY_AGREEMENT");
  const spki = { format: "der", type: "spki" };
  const peer = crypto.generateKeyPairSync("ec", { namedCurve: "secp256k1" });
  const publicKey = crypto.createPublicKey({
    key: (await kms.getPublicKey({ KeyId })).PublicKey,
    ...spki,
  });
  const { SharedSecret } = await kms.deriveSharedSecret({
    KeyId,
    KeyAgreementAlgorithm: "ECDH",
    PublicKey: peer.publicKey.export(spki),
  });
  const secrets = [SharedSecret, crypto.diffieHellman({ privateKey: peer.privateKey, publicKey })];

  await kms.createAlias({ AliasName: "alias/wallet", TargetKeyId: (await create("SIGN_VERIFY")).Arn });
  const signer = await KMSSigner.create(null, "alias/wallet", kms);
  const signed = [];
  for (let nonce = 0; nonce < 8; nonce++) {
    signed.push(await signer.signTransaction({ ...transaction, nonce }));
  }

  // The SDK learns the server's time from the refusal, and tries again.
  const late = new KMS({ endpoint, region: "us-east-1", credentials, systemClockOffset: -3_600_000 });
  return {
    secrets: secrets.map((secret) => Buffer.from(secret).toString("hex")),
    year: CreationDate.getUTCFullYear(),
    absent: await kms.describeKey({ KeyId: "alias/absent" }).catch((error) => error.name),
    attemptsWhenLate: (await late.listKeys({})).$metadata.attempts,
    address: await signer.getAddress(),
    signed,
  };
}

main(JSON.parse(fs.readFileSync(0))).then((seen) => console.log(JSON.stringify(seen)));
