import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { availableParallelism } from "node:os";
import { alignUp } from "../wasm/struct.ts";
import { type Arena, HUGE_PAGE, PAGE } from "./arena.ts";

const MOST_HELD = 96 * 2 ** 20;
/** While a launch runs, the stock is filled again by so much at a time. */
const REFILL = 16 * 2 ** 20;
/** No page of the stock's range serves twice. */
const RANGE_BYTES = 2 ** 38;
/** Each move may split a mapping, and Linux allows a process 65,530. */
const MOST_MOVES = 4096;
/** Node's pool has four threads, and other work. */
const MOST_CHORES = 3;
const SPARE_CORES = availableParallelism() - 1;
const PAGE_MAP = { path: "/proc/self/pagemap", entryBytes: 8, presentOrSwapped: 0xc0 };

/**
 * Zeroed pages that another thread has faulted in, to be moved under memory that a launch is about to write. A fault can
 * cost more than all that a kernel does with the page, above all in a virtual machine that gives free memory back.
 */
export class PageStock {
  /** The stock runs from `head` to `end`, and is ready up to `ready`. */
  private head: number;
  private ready: number;
  private end: number;
  private readonly limit: number;
  private movesLeft: number;
  private pageMap: number | undefined;
  private readonly chores = new Set<Promise<void>>();
  private orders: { pointer: number; bytes: number; refilled: number }[] = [];

  constructor(private readonly arena: Arena) {
    this.head = this.ready = this.end = arena.stockStart;
    this.limit = this.head + RANGE_BYTES;
    this.movesLeft = existsSync(PAGE_MAP.path) ? MOST_MOVES : 0;
  }

  get bytes(): number {
    return this.end - this.head;
  }

  growTo(bytes: number): void {
    const end = this.head + alignUp(Math.min(MOST_HELD, bytes), HUGE_PAGE);
    if (end > this.limit || this.movesLeft === 0) return;
    for (let parts = Math.min(SPARE_CORES, MOST_CHORES - this.chores.size); parts > 0 && this.end < end; parts--)
      this.fillUpTo(this.end + alignUp(Math.ceil((end - this.end) / parts), HUGE_PAGE));
  }

  private fillUpTo(end: number): void {
    const start = this.end;
    this.end = end;
    this.meanwhile(this.arena.zeroInBackground(start, end - start), () => {
      if (this.head > start) this.arena.release(start, Math.min(this.head, end) - start);
    });
  }

  private meanwhile(work: Promise<void>, then?: () => void): void {
    const chore = work.then(() => {
      this.chores.delete(chore);
      then?.();
    });
    this.chores.add(chore);
  }

  /** Keeps so much beside what has been ordered. */
  shrinkTo(bytes: number): void {
    const kept = this.orders.reduce((sum, order) => sum + order.bytes, alignUp(bytes, HUGE_PAGE));
    const spare = this.bytes - kept;
    if (spare <= 0) return;
    this.meanwhile(this.arena.releaseInBackground(this.head, spare));
    this.head += spare;
  }

  /** For a range that starts at a huge page, and has the whole of its last. */
  order(pointer: number, bytes: number): void {
    if (bytes > 0) this.orders.push({ pointer, bytes: alignUp(bytes, HUGE_PAGE), refilled: 0 });
  }

  cancelOrders(): void {
    if (this.orders.length > 0) this.orders = [];
  }

  /** Moves what is ready. No other thread may be writing to the ranges that were ordered. */
  deliver(): void {
    if (this.orders.length === 0) return;
    this.ready = this.chores.size === 0 ? this.end : Math.max(this.ready, this.head);
    while (this.ready < this.end && !this.isUntouched(this.ready + HUGE_PAGE - PAGE, PAGE)) this.ready += HUGE_PAGE;
    while (this.orders.length > 0 && this.head < this.ready && this.movesLeft > 0) {
      const [order] = this.orders;
      const moved = this.moveToEndOf(order.pointer + order.bytes, Math.min(order.bytes, this.ready - this.head));
      order.bytes -= moved;
      if (moved === 0 || order.bytes === 0) this.orders.shift();
    }
    if (this.orders.length > 0 && this.bytes < REFILL) this.refill();
  }

  /** Only as far as the kernel has come from the other end, since it may write but a little of the range. */
  private refill(): void {
    const [order] = this.orders;
    if (this.bytes >= order.bytes || this.chores.size > 0 || this.isUntouched(order.pointer + order.refilled, PAGE))
      return;
    const before = this.bytes;
    this.growTo(Math.min(order.bytes, before + REFILL));
    order.refilled += this.bytes - before;
  }

  async filled(): Promise<void> {
    await Promise.all(this.chores);
  }

  async close(): Promise<void> {
    await this.filled();
    if (this.pageMap !== undefined) closeSync(this.pageMap);
  }

  /** A kernel that has begun works from the start of a range, so the stock serves it from the end. */
  private moveToEndOf(end: number, most: number): number {
    let bytes = most;
    while (bytes > 0 && !this.isUntouched(end - bytes, bytes)) bytes = Math.floor(bytes / 2 / HUGE_PAGE) * HUGE_PAGE;
    if (bytes === 0) return 0;
    if (!this.arena.movePages(end - bytes, this.head, bytes)) {
      this.movesLeft = 0;
      return 0;
    }
    this.movesLeft--;
    this.head += bytes;
    return bytes;
  }

  private isUntouched(pointer: number, bytes: number): boolean {
    const { path, entryBytes, presentOrSwapped } = PAGE_MAP;
    const entries = Buffer.allocUnsafe((bytes / PAGE) * entryBytes);
    this.pageMap ??= openSync(path, "r");
    const read = readSync(this.pageMap, entries, 0, entries.length, (this.arena.native(pointer) / PAGE) * entryBytes);
    const areAlike = entries.subarray(entryBytes).equals(entries.subarray(0, -entryBytes));
    return read === entries.length && areAlike && (entries[entryBytes - 1] & presentOrSwapped) === 0;
  }
}
