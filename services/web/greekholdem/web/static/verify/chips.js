// Math.min and its kin do not take BigInt.

export const least = (...amounts) => amounts.reduce((a, b) => (b < a ? b : a));
export const most = (...amounts) => amounts.reduce((a, b) => (b > a ? b : a));
export const total = (amounts) => amounts.reduce((a, b) => a + b, 0n);
export const partOf = (amount, bps) => (amount * BigInt(bps)) / 10_000n;
