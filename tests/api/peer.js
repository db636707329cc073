// Node's crypto as the other party. Reads our key and signature as JSON, and answers likewise.
const crypto = require("node:crypto");

const { curve, pem, signature } = JSON.parse(require("node:fs").readFileSync(0));
const ours = crypto.createPublicKey(pem);
const { privateKey, publicKey } = crypto.generateKeyPairSync("ec", { namedCurve: curve });
const message = Buffer.from("hello");
const raw = (key) => ({ key, dsaEncoding: "ieee-p1363" });
const secret = crypto.diffieHellman({ privateKey, publicKey: ours });

console.log(JSON.stringify({
  valid: crypto.verify("sha384", message, raw(ours), Buffer.from(signature, "hex")),
  signature: crypto.sign("sha384", message, raw(privateKey)).toString("base64"),
  public_key: publicKey.export({ type: "spki", format: "der" }).toString("base64"),
  derived: Buffer.from(crypto.hkdfSync("sha256", secret, "salt", "info", 32)).toString("hex"),
}));
