/**
 * The journal of a launch lists its fences and strong accesses. Each worker writes a column of its own, a page at a time,
 * and stamps each entry with a logical time. Times grow down a column, and from one access to an allocation to the next
 * by any worker, so merging the columns by time gives an order in which the events could have taken place.
 *
 * It has a header, the columns' heads, gates, a directory and the pages. A place is a distance from its start.
 */
import { MAX_WORKERS, PLANE } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import { struct } from "../../wasm/struct.ts";

/** `volume` counts how often it has been emptied. `handedOut` is in bytes, beyond the columns' first pages. */
export const Header = struct({
  overflowed: "i32",
  hasReleases: "i32",
  volume: "i32",
  firstThread: "i32",
  era: "i32",
  columns: "i32",
  handedOut: "i32",
});

/** Processors fetch cache lines in pairs. */
const APART = 128;

/** `lastWrite` is the time from which a read that is made again counts again; `latestWrite` is the place of an entry. */
export const Column = struct({ end: "i32", time: "i32", lastWrite: "i32", latestWrite: "i32" });
export const COLUMNS = { start: APART, bytes: APART } as const;

/** While several workers run, each passes an allocation's gate to make a strong access to it. Allocations may share one. */
export const Gate = struct({ lock: "i32", time: "i32", lastWrite: "i32" });
export const GATES = { start: COLUMNS.start + MAX_WORKERS * COLUMNS.bytes, bits: 5, bytes: APART } as const;

/** The place of each block's last entry. Blocks that are far enough apart share a slot. */
export const Slot = struct({ blockFirst: "i32", last: "i32" });
export const DIRECTORY = { start: GATES.start + 2 ** GATES.bits * GATES.bytes, slots: 2 ** 18, slotBytes: 8 } as const;

/**
 * The epochs are those from before the event, but for `after`. `record` is the block's, `previous` its entry before this
 * one, and `earlierWrite` the column's write before this one; or 0.
 */
export const Entry = struct({
  site: "i32",
  lanes: "i32",
  form: "i32",
  warp: "i32",
  blockFirst: "i32",
  now: "i32",
  lastSync: "i32",
  lastBarrier: "i32",
  region: "i64",
  origin: "i64",
  record: "i64",
  previous: "i32",
  after: "i32",
  time: "i32",
  earlierWrite: "i32",
});
export const ENTRY_BYTES = Entry.earlierWrite.offset + 4;

/**
 * A `spread` entry is followed by each lane's distance from `origin`. One that `turns` is no event: the column goes on at
 * its `previous`. Above these bits is the size of the access.
 */
export const Form = {
  spread: 1,
  shared: 2,
  reads: 4,
  writes: 8,
  acquires: 16,
  releases: 32,
  fence: 64,
  device: 128,
  turns: 256,
} as const;
export const SIZE_SHIFT = 9;

/** No event starts beyond `lastStart` in its page, which leaves room for the turn. */
export const PAGES = { start: 2 ** 22, bytes: 2 ** 16, lastStart: 2 ** 16 - 2 * ENTRY_BYTES - PLANE } as const;
export const firstPlaceOf = (column: number): number => PAGES.start + column * PAGES.bytes;

/**
 * One thread alone empties the journal when it has taken so much. Several cannot, so they have more room, and halfway
 * through it they hand the launch back to the main thread.
 */
export const MOST_BYTES = { alone: 2 ** 26, together: 2 ** 29 } as const;
export const JOURNAL_BYTES = firstPlaceOf(MAX_WORKERS) + MOST_BYTES.together;

export const columnOf = (journal: number, column: number): number => journal + COLUMNS.start + column * COLUMNS.bytes;

export function clearDirectory(arena: Arena, journal: number): void {
  arena.release(journal + DIRECTORY.start, DIRECTORY.slots * DIRECTORY.slotBytes);
}
