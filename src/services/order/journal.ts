import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import { ENTRY, Form, HEADER } from "./entry.ts";
import { EPOCH, EVER, LAST_EPOCH } from "./epochs.ts";

const FIRST_VIEW = 2 ** 21;
const NO_OFFSETS = new Int32Array(LANES);

/** A launch's journal, as one thread reads it. Entries go by their places. */
export class Journal {
  words: Int32Array = new Int32Array(0);
  private doubles: Float64Array = new Float64Array(0);
  /** Changes when it is emptied, which voids all places. */
  volume = 0;
  private readonly start: number;

  constructor(private readonly run: Execution) {
    this.start = run.job.briefs.order as number;
    this.see(FIRST_VIEW);
  }

  get hasOverflowed(): boolean {
    return this.words[HEADER.overflowed] !== 0;
  }

  /** The place after the last entry. */
  end(): number {
    const length = Atomics.load(this.words, HEADER.length);
    if (length > this.words.length) this.see(2 * length);
    return length;
  }

  after(entry: number): number {
    return entry + ENTRY.words + (this.words[entry + ENTRY.form] & Form.spread ? LANES : 0);
  }

  double(entry: number, field: number): number {
    return this.doubles[(entry + field) >> 1];
  }

  offsetOf(entry: number, lane: number): number {
    const distance = this.words[entry + ENTRY.form] & Form.spread ? this.words[entry + ENTRY.words + lane] : 0;
    return this.double(entry, ENTRY.origin) + distance;
  }

  distancesOf(entry: number): Int32Array {
    const first = entry + ENTRY.words;
    return this.words[entry + ENTRY.form] & Form.spread ? this.words.subarray(first, first + LANES) : NO_OFFSETS;
  }

  /** The warp's epoch once the event is over. */
  epochAfter(entry: number): number {
    const now = this.words[entry + ENTRY.now] >>> 0;
    return this.words[entry + ENTRY.form] & (Form.fence | Form.releases) ? Math.min(LAST_EPOCH, now + EPOCH) : now;
  }

  /** For one that releases: its lanes' accesses below this epoch come before it. */
  boundOf(entry: number): number {
    const epoch = this.epochAfter(entry);
    return epoch < LAST_EPOCH ? epoch : EVER;
  }

  empty(): void {
    this.words[HEADER.length] = HEADER.words;
    this.words[HEADER.lastWrite] = 0;
    this.volume++;
  }

  overflow(): void {
    this.words[HEADER.overflowed] = 1;
  }

  private see(count: number): void {
    const { buffer, byteOffset } = this.run.arena.words(this.start, count);
    this.words = new Int32Array(buffer, byteOffset, count);
    this.doubles = new Float64Array(buffer, byteOffset, count / 2);
  }
}
