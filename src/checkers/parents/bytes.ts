/** Sets of bytes in one page of an allocation. */

export const PAGE = 4096;

/** Most are one range. Only one with gaps has a bit for each byte. */
export class Bytes {
  private bits: number[] | undefined;

  constructor(
    private low: number,
    private high: number,
  ) {}

  /** Also of one that has come from another thread, and so lost its class. */
  static copyOf({ low, high, bits }: Bytes): Bytes {
    const copy = new Bytes(low, high);
    copy.bits = bits && [...bits];
    return copy;
  }

  get isEmpty(): boolean {
    return this.bits ? this.bits.every((word) => word === 0) : this.low >= this.high;
  }

  add(low: number, high: number): void {
    if (this.bits || low > this.high || high < this.low) {
      const bits = this.spelledOut();
      for (let word = low >> 5; word << 5 < high; word++) bits[word] |= maskOf(low, high, word);
    }
    this.low = Math.min(this.low, low);
    this.high = Math.max(this.high, high);
  }

  addAll(other: Bytes): void {
    if (!other.bits) return this.add(other.low, other.high);
    this.bits = this.spelledOut().map((word, at) => word | other.word(at));
    this.low = Math.min(this.low, other.low);
    this.high = Math.max(this.high, other.high);
  }

  remove(other: Bytes): void {
    if (!other.bits && other.low <= this.low && other.high >= this.high) {
      this.bits = undefined;
      this.high = this.low;
    } else if (this.meets(other)) this.bits = this.spelledOut().map((word, at) => word & ~other.word(at));
  }

  meets(other: Bytes): boolean {
    const [low, high] = [Math.max(this.low, other.low), Math.min(this.high, other.high)];
    for (let word = low >> 5; low < high && word << 5 < high; word++)
      if (this.word(word) & other.word(word)) return true;
    return false;
  }

  includes(other: Bytes): boolean {
    if (!this.bits) return this.low <= other.low && this.high >= other.high;
    for (let word = other.low >> 5; word << 5 < other.high; word++)
      if (other.word(word) & ~this.word(word)) return false;
    return true;
  }

  private word(at: number): number {
    return this.bits ? this.bits[at] : maskOf(this.low, this.high, at);
  }

  private spelledOut(): number[] {
    this.bits ??= Array.from({ length: PAGE / 32 }, (_, word) => maskOf(this.low, this.high, word));
    return this.bits;
  }
}

function maskOf(low: number, high: number, word: number): number {
  const [from, to] = [Math.max(0, low - 32 * word), Math.min(32, high - 32 * word)];
  return from < to ? (-1 >>> (32 - to + from)) << from : 0;
}

/** The part of each page that a range of an allocation covers. */
export function eachPage(low: number, high: number, visit: (page: number, low: number, high: number) => void): void {
  for (let page = Math.floor(low / PAGE); page * PAGE < high; page++)
    visit(page, Math.max(0, low - page * PAGE), Math.min(PAGE, high - page * PAGE));
}
