// JSON.parse would round large numbers, and hide a field that is given twice.

import { CheckFailed, demand } from "./failure.js";

const MAX_DEPTH = 16;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/;
const TOKEN = new RegExp(`${STRING_OR_NUMBER.source}|[a-z]+|[[\\]{}]`, "g");

/** Numbers come back as BigInt. */
export function parse(text) {
  try {
    JSON.parse(text); // From here on the syntax is known to be right.
  } catch {
    throw new CheckFailed("format", "it is not JSON");
  }
  const tokens = text.matchAll(TOKEN);
  const next = () => tokens.next().value[0];

  function value(token, depth) {
    demand(depth < MAX_DEPTH, "format", "it is nested too deeply");
    if (token === "[") {
      const items = [];
      while ((token = next()) !== "]") items.push(value(token, depth + 1));
      return items;
    }
    if (token === "{") {
      const fields = Object.create(null);
      while ((token = next()) !== "}") {
        const name = JSON.parse(token);
        demand(!(name in fields), "format", "a field is given twice");
        fields[name] = value(next(), depth + 1);
      }
      return fields;
    }
    if (!/^[-\d]/.test(token)) return JSON.parse(token);
    demand(/^-?\d{1,20}$/.test(token), "format", "a number is not whole, or is too large");
    return BigInt(token);
  }

  return value(next(), 0);
}

export function stringify(value) {
  const exact = (_, each) => (typeof each === "bigint" ? JSON.rawJSON(`${each}`) : each);
  return `${JSON.stringify(value, exact, 2)}\n`;
}

/** UTF-8, -16 or -32. JSON begins with ASCII, so its zero bytes tell which, if no mark does. */
export function decode(bytes) {
  const [a, b, c, d] = bytes;
  const marked = a >= 0xfe;
  try {
    if (a === 0 && b === 0) return fromUtf32(bytes, false);
    if (c === 0 && d === 0) return fromUtf32(bytes, true);
    const encoding = a === 0 || a === 0xfe ? "utf-16be" : marked || b === 0 ? "utf-16le" : "utf-8";
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new CheckFailed("format", "it is not Unicode text");
  }
}

function fromUtf32(bytes, littleEndian) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let text = "";
  for (let at = 0; at < bytes.length; at += 4) text += String.fromCodePoint(view.getUint32(at, littleEndian));
  return text.replace(/^\uFEFF/, "");
}
