// The dealer's public keys, and signatures by them.

import { unbase64, unhex } from "./bytes.js";
import { CheckFailed, KeyDistrusted, KeyUnknown, demand } from "./failure.js";
import { keyId } from "./hashes.js";

const BLOCK = /-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/g;
const MARK = /distrusted:(.*)/gi;
const MARKED = /^\s*([0-9a-f]{16})\s+since\s+(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)\s*$/;

/** {key, distrustedSince} by key id. A browser without Ed25519 throws its own error, which is no verdict on a hand. */
export async function readKeys(pem) {
  const keys = new Map();
  for (const [, body] of pem.matchAll(BLOCK)) {
    const key = await importKey(body);
    keys.set(await keyId(new Uint8Array(await crypto.subtle.exportKey("raw", key))), { key, distrustedSince: null });
  }
  demand(keys.size, "format", "the key file holds no public key");
  for (const [, mark] of pem.matchAll(MARK)) {
    const [, id, since] = MARKED.exec(mark) ?? [];
    demand(Date.parse(since) >= 0, "format", "the key file has a damaged Distrusted line");
    const marked = keys.get(id);
    if (marked && (!marked.distrustedSince || since < marked.distrustedSince)) marked.distrustedSince = since;
  }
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
  const key = keys.get(key_id)?.key;
  if (!key) throw new KeyUnknown("signature", `${what} names a key that is unknown`);
  const signed = await crypto.subtle.verify("Ed25519", key, unhex(signature), unhex(hash));
  demand(signed, "signature", `the dealer did not sign ${what}`);
}

export function signersOf({ burned, seal, closing }) {
  return [...burned.flatMap((burn) => [burn.seal, burn]), seal, closing].map(({ key_id }) => key_id);
}

/** Nothing in a receipt proves when it was signed, so any mark counts. The earliest is named. */
export function checkTrust(receipt, keys) {
  const since = (id) => keys.get(id).distrustedSince;
  const [id] = signersOf(receipt).filter(since).sort((a, b) => Date.parse(since(a)) - Date.parse(since(b)));
  if (id) throw new KeyDistrusted(id, since(id));
}
