import { demand } from "../../verify/failure.js";
import { decode } from "../../verify/json.js";
import { readKeys } from "../../verify/keys.js";
import { MAX_RECEIPT_BYTES, readReceipt } from "../../verify/receipt.js";
import { verify } from "../../verify/verify.js";
import { byId, el } from "../frame/dom.js";
import { getText } from "../frame/lookups.js";
import { badge, explanation, verdictOf } from "./verdicts.js";

const form = byId("files");

async function textOf(file) {
  demand(file.size <= MAX_RECEIPT_BYTES, "format", "it is larger than 4 MiB");
  return decode(new Uint8Array(await file.arrayBuffer()));
}

async function check(receiptFile, keyFile) {
  const receipt = readReceipt(await textOf(receiptFile));
  const pem = await (keyFile ? textOf(keyFile) : getText("/api/dealer-keys"));
  return verify(receipt, await readKeys(pem));
}

form.onchange = () => byId("verdict").replaceChildren();
form.onsubmit = async (event) => {
  event.preventDefault();
  const verdict = await verdictOf(() => check(form.receipt.files[0], form.keys.files[0]));
  byId("verdict").replaceChildren(el("div.panel.stack", el("p", badge(verdict)), el("p", explanation(verdict))));
};
