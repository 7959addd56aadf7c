/** A receipt is false. `check` is a name from the table of checks, or "format". */
export class CheckFailed extends Error {
  constructor(check, message) {
    super(message);
    this.check = check;
  }
}

export function demand(condition, check, message) {
  if (!condition) throw new CheckFailed(check, message);
}

/** The keys at hand lack the one that a signature names. */
export class KeyUnknown extends CheckFailed {}

/** Every check passes, but the signatures may be a thief's. It accuses nobody. */
export class KeyDistrusted extends CheckFailed {
  constructor(keyId, since) {
    super("signature", `the key ${keyId} is distrusted since ${since}`);
    this.since = since;
  }
}
