/** Sets of bytes in one page of an allocation, with a bit for each. */

export const PAGE = 1024;

export type Bytes = number[];

export const noBytes = (): Bytes => new Array(PAGE / 32).fill(0);

export function addRange(bytes: Bytes, low: number, high: number): void {
  for (let at = low; at < high; at = (at | 31) + 1)
    bytes[at >> 5] |= (-1 >>> (32 - Math.min(32, high - at))) << (at & 31);
}

export function addAll(bytes: Bytes, added: Bytes): void {
  for (let word = 0; word < bytes.length; word++) bytes[word] |= added[word];
}

/** Returns whether any are left. */
export function removeAll(bytes: Bytes, removed: Bytes): boolean {
  let left = 0;
  for (let word = 0; word < bytes.length; word++) {
    bytes[word] &= ~removed[word];
    left |= bytes[word];
  }
  return left !== 0;
}

export const overlap = (a: Bytes, b: Bytes): boolean => a.some((word, at) => (word & b[at]) !== 0);

export const includes = (whole: Bytes, part: Bytes): boolean => part.every((word, at) => (word & ~whole[at]) === 0);

export function holdsAny(bytes: Bytes, low: number, high: number): boolean {
  for (let at = low; at < high; at++) if (bytes[at >> 5] & (1 << at)) return true;
  return false;
}
