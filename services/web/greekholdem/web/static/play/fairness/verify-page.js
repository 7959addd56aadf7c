import { CheckFailed, KeyUnknown, demand } from "../../verify/failure.js";
import { decode } from "../../verify/json.js";
import { readKeys } from "../../verify/keys.js";
import { MAX_RECEIPT_BYTES, readReceipt } from "../../verify/receipt.js";
import { verify } from "../../verify/verify.js";
import { byId, el } from "../frame/dom.js";
import { getText } from "../frame/lookups.js";
import { isolated, say } from "../frame/page.js";
import { signed } from "../money/money.js";
import { KeysUnreadable, badge, explanation, verdictOf } from "./verdicts.js";

const form = byId("files");

async function textOf(file) {
  demand(file.size <= MAX_RECEIPT_BYTES, "format", "it is larger than 4 MiB");
  return decode(new Uint8Array(await file.arrayBuffer()));
}

/** A fault in the keys is no verdict on the receipt. */
async function check(receipt, keyFile) {
  const keys = await (keyFile ? textOf(keyFile) : getText("/api/dealer-keys")).then(readKeys).catch((error) => {
    throw error instanceof CheckFailed ? new KeysUnreadable(error.message) : error;
  });
  return verify(receipt, keys).catch((error) => (error instanceof KeyUnknown ? "key_missing" : Promise.reject(error)));
}

/** What the receipt says that it is of. */
function subject({ record: { hand, table_id, currency }, viewer, nets }) {
  const net = nets.find(({ seat }) => seat === viewer?.seat)?.net;
  return [
    el("h2", say("hand_at_table", { number: hand, table: isolated(table_id) })),
    net !== undefined && el("p.muted", say("receipt_of", { name: isolated(viewer.player_id), amount: signed(net, currency) })),
  ];
}

form.onchange = () => byId("verdict").replaceChildren();
form.onsubmit = async (event) => {
  event.preventDefault();
  let receipt;
  const verdict = await verdictOf(async () => check((receipt = readReceipt(await textOf(form.receipt.files[0]))), form.keys.files[0]));
  byId("verdict").replaceChildren(el("div.panel.stack", receipt && subject(receipt), el("p", badge(verdict)), el("p", explanation(verdict))));
};
