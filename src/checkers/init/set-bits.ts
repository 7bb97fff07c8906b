import { Region } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import { RegionBits } from "./layout.ts";

export const WHOLE_WORD = 0x0f;
const IN_PART = 0x10;
/** The bits of so many bytes are compared at once, by `memcmp`. */
const SCAN_STEP = 2 ** 16;
const [NONE_SET, ALL_SET] = [0, WHOLE_WORD].map((bits) => Buffer.alloc(SCAN_STEP / 4, bits));

export const setBitsLength = (size: number): number => Math.ceil(size / 4);

/** Which bytes of a region have been written, as TypeScript reads and changes it. */
export class SetBits {
  constructor(private readonly arena: Arena) {}

  /** For accesses of at most 32 bytes to a region that is not all set: from an offset to a bit for each byte that is not wholly set. */
  reader(region: number, length: number, partsCountAsSet: boolean): (offset: number) => number {
    const bits = this.arena.get(region, RegionBits.setBits);
    const wanted = (2 ** length - 1) | 0;
    return (offset) => {
      const [first, skipped] = [bits + Math.floor(offset / 4), offset & 3];
      const inWord = (word: number): number => {
        const states = this.arena.byte(first + word);
        return (partsCountAsSet ? states | (states >> 4) : states) & WHOLE_WORD;
      };
      let set = inWord(0) >> skipped;
      for (let at = 4 - skipped, word = 1; at < length; at += 4, word++) set |= inWord(word) << at;
      return ~set & wanted;
    };
  }

  /** Of a byte that is not wholly set. */
  unsetBitsOf(region: number, offset: number): number {
    const { arena } = this;
    const isInPart = this.hasAny(arena.get(region, RegionBits.setBits), offset, IN_PART);
    return isInPart ? arena.byte(arena.get(region, RegionBits.unsetBits) + offset) : 0xff;
  }

  hasParts(region: number): boolean {
    return this.arena.get(region, RegionBits.hasParts) !== 0;
  }

  markInPart(region: number, offset: number, unsetBits: number): void {
    const { arena } = this;
    this.mark(region, offset, 1, false);
    arena.set(region, RegionBits.hasParts, 1);
    arena.bytes(arena.get(region, RegionBits.unsetBits) + offset, 1)[0] = unsetBits;
    Atomics.or(
      arena.bytes(arena.get(region, RegionBits.setBits) + Math.floor(offset / 4), 1),
      0,
      IN_PART << (offset & 3),
    );
  }

  /** The bytes of a range that are set in part, each with its unset bits. */
  *parts(region: number, start: number, end: number): Generator<[offset: number, unsetBits: number]> {
    if (!this.hasParts(region)) return;
    for (let at = this.next(region, start, end, true); at < end; ) {
      const runEnd = this.next(region, at, end, false);
      for (at = this.nextNotWhole(region, at, runEnd); at < runEnd; at = this.nextNotWhole(region, at + 1, runEnd))
        yield [at, this.unsetBitsOf(region, at)];
      at = this.next(region, runEnd, end, true);
    }
  }

  /** Unsets the bytes that `list` names, as a bit for each of `length` from an offset. Neighbours are marked at once. */
  unsetAll(region: number, length: number, list: (add: (offset: number, bytes: number) => void) => void): void {
    let [from, to] = [0, 0];
    const markRun = (): void => {
      if (to > from) this.mark(region, from, to - from, false);
    };
    list((offset, bytes) => {
      for (let byte = 0; byte < length; byte++) {
        if (!(bytes & (1 << byte))) continue;
        if (offset + byte !== to) {
          markRun();
          from = offset + byte;
        }
        to = offset + byte + 1;
      }
    });
    markRun();
  }

  mark(region: number, offset: number, length: number, set: boolean): void {
    const { arena } = this;
    if (this.allSet(region) && set) return;
    const bits = arena.get(region, RegionBits.setBits);
    const size = arena.get(region, Region.size);
    if (set && length === size) {
      arena.set(region, RegionBits.allSet, 1);
      arena.release(bits, setBitsLength(size));
      return;
    }
    if (this.allSet(region)) {
      arena.fill(bits, setBitsLength(size), WHOLE_WORD);
      arena.set(region, RegionBits.allSet, 0);
    }
    const end = offset + length;
    const firstWord = Math.min(end, Math.ceil(offset / 4) * 4);
    const lastWord = Math.max(firstWord, end - (end % 4));
    for (let at = offset; at < firstWord; at++) this.markByte(bits, at, set);
    if (lastWord > firstWord) arena.fill(bits + firstWord / 4, (lastWord - firstWord) / 4, set ? WHOLE_WORD : 0);
    for (let at = lastWord; at < end; at++) this.markByte(bits, at, set);
  }

  /** Sets a range while other workers may be reading the bits, which therefore stay. */
  markShared(region: number, offset: number, length: number): void {
    const { arena } = this;
    if (length < arena.get(region, Region.size)) this.mark(region, offset, length, true);
    else arena.set(region, RegionBits.allSet, 1);
  }

  /** The offset of the first byte from `start` that has, or has not, any bit set; `end` if there is none. */
  next(region: number, start: number, end: number, set: boolean): number {
    return this.search(region, start, end, set, 1 | IN_PART);
  }

  nextNotWhole(region: number, start: number, end: number): number {
    return this.search(region, start, end, false, 1);
  }

  private search(region: number, start: number, end: number, set: boolean, states: number): number {
    if (this.allSet(region)) return set ? start : end;
    const bits = this.arena.get(region, RegionBits.setBits);
    const skippable = set ? 0 : WHOLE_WORD * 0x0101_0101;
    let at = start;
    while (at < end) {
      if (at % 16 === 0 && end - at >= 64) {
        const dull = set ? NONE_SET : ALL_SET;
        while (end - at > SCAN_STEP + 64 && dull.equals(this.arena.bytes(bits + at / 4, dull.length))) at += SCAN_STEP;
        const words = this.arena.words(bits + at / 4, Math.floor(Math.min(end - at, SCAN_STEP) / 16));
        let index = 0;
        while (index < words.length && words[index] === skippable) index++;
        at += index * 16;
        if (index === words.length) continue;
      }
      if (this.hasAny(bits, at, states) === set) return at;
      at++;
    }
    return end;
  }

  /** The runs of unset bytes in a range, as start and end. */
  *gaps(region: number, start: number, end: number): Generator<[number, number]> {
    for (let at = this.next(region, start, end, false); at < end; ) {
      const gapEnd = this.next(region, at, end, true);
      yield [at, gapEnd];
      at = this.next(region, gapEnd, end, false);
    }
  }

  allSet(region: number): boolean {
    return this.arena.get(region, RegionBits.allSet) !== 0;
  }

  private hasAny(bits: number, offset: number, states: number): boolean {
    return ((this.arena.byte(bits + Math.floor(offset / 4)) >> (offset & 3)) & states) !== 0;
  }

  private markByte(bits: number, offset: number, set: boolean): void {
    const word = this.arena.bytes(bits + Math.floor(offset / 4), 1);
    const bit = 1 << (offset & 3);
    if (set) Atomics.or(word, 0, bit);
    else Atomics.and(word, 0, ~(bit | (bit * IN_PART)));
  }
}
