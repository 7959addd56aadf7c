// Fetches a hand's receipt, and holds it against what this browser saw.

import { same } from "../../verify/bytes.js";
import { demand } from "../../verify/failure.js";
import { stringify } from "../../verify/json.js";
import { readKeys, signersOf } from "../../verify/keys.js";
import { readReceipt } from "../../verify/receipt.js";
import { verify } from "../../verify/verify.js";
import { saveFile } from "../frame/dom.js";
import { getText, pause } from "../frame/lookups.js";
import { page } from "../frame/page.js";

const MAX_TRIES = 20;
const RETRY_STEP_MS = 300;
const KEYS_MAX_AGE_MS = 60_000; // A key may since have been marked as distrusted.

let keys = new Map();
let keysFetchedAt = 0;

async function keysFor(receipt) {
  const fresh = Date.now() - keysFetchedAt < KEYS_MAX_AGE_MS;
  if (!fresh || !signersOf(receipt).every((id) => keys.has(id))) {
    keys = await readKeys(await getText("/api/dealer-keys"));
    keysFetchedAt = Date.now();
  }
  return keys;
}

/** Waits for the hand to be settled. The witnesses are this browser's, never the server's. */
export async function fetchReceipt(hand, secrets) {
  for (let tries = 1; ; tries++) {
    await pause(tries * RETRY_STEP_MS);
    try {
      const receipt = readReceipt(await getText("/api/receipt", { table_id: secrets.tableId, hand }));
      const own = secrets.witnesses.filter(({ seal }) => seal.hand === hand);
      return { ...receipt, witnesses: own.map(({ seal, nonce }) => ({ seal, nonce })) };
    } catch (error) {
      if (tries === MAX_TRIES || !["DEAL_CONFLICT", "UNAVAILABLE"].includes(error.reason)) throw error;
    }
  }
}

export function saveReceipt(receipt) {
  saveFile(`${receipt.record.table_id}-hand-${receipt.record.hand}.json`, stringify(receipt), "application/json");
}

export const handPath = (tableId, hand) => `/hands/${encodeURIComponent(tableId)}/${hand}`;

/** `seen` is {tableId, hand, hole}, with {board, nets} if this page saw the hand end. */
export async function judge(receipt, seen) {
  // First, so that a distrusted key cannot hide a receipt that differs from what was seen.
  const { record, viewer, nets } = receipt;
  const agrees = (stated, witnessed, what) => demand(same(stated, witnessed), "witness", `${what} at the table`);
  agrees([record.table_id, record.hand], [seen.tableId, seen.hand], "it is not of the hand that you saw");
  if (seen.hole.length) {
    const own = [viewer?.player_id, viewer?.cards.map(({ card }) => card)];
    agrees(own, [page.playerId, seen.hole], "its cards are not those that you held");
  }
  if (seen.nets) {
    const board = record.facts.flatMap((fact) => (fact.kind === "board" ? fact.cards : []));
    agrees(board, seen.board, "its board is not the one that you saw");
    agrees(nets.map(({ seat, net }) => [seat, `${net}`]), seen.nets, "its result is not the one that you saw");
  }
  return verify(receipt, await keysFor(receipt));
}
