// The dealer's public keys, and signatures by them.

import { unbase64, unhex } from "./bytes.js";
import { CheckFailed, demand } from "./failure.js";
import { keyId } from "./hashes.js";

const BLOCK = /-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/g;

/** By key id. A browser without Ed25519 throws its own error, which is no verdict on a hand. */
export async function readKeys(pem) {
  const keys = new Map();
  for (const [, body] of pem.matchAll(BLOCK)) {
    const key = await importKey(body);
    keys.set(await keyId(new Uint8Array(await crypto.subtle.exportKey("raw", key))), key);
  }
  demand(keys.size, "format", "the key file holds no public key");
  return keys;
}

async function importKey(body) {
  try {
    return await crypto.subtle.importKey("spki", unbase64(body), "Ed25519", true, ["verify"]);
  } catch (error) {
    if (!["DataError", "InvalidCharacterError"].includes(error.name)) throw error;
    throw new CheckFailed("format", "the key file holds a key that is not Ed25519");
  }
}

export async function checkSignature(keys, { key_id, signature }, hash, what) {
  const key = keys.get(key_id);
  demand(key, "signature", `${what} names a key that is unknown`);
  const signed = await crypto.subtle.verify("Ed25519", key, unhex(signature), unhex(hash));
  demand(signed, "signature", `the dealer did not sign ${what}`);
}
