/**
 * The journal of a launch lists its fences and strong accesses in the order in which they took place, on any worker.
 * It has a header, a directory and the entries. A place is a distance from its start.
 */
import { PLANE } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import { struct } from "../../wasm/struct.ts";

/** Workers take the `lock` to add an entry, and hold it while they make the access. `volume` counts how often it has been emptied. */
export const Header = struct({
  lock: 64,
  end: "i32",
  lastWrite: "i32",
  overflowed: "i32",
  hasReleases: "i32",
  volume: "i32",
  firstThread: "i32",
  era: "i32",
});

/** The place of each block's last entry. Blocks that are far enough apart share a slot. */
export const Slot = struct({ blockFirst: "i32", last: "i32" });
export const DIRECTORY = { start: Header.byteLength, slots: 2 ** 18, slotBytes: 8 } as const;
export const FIRST_ENTRY = DIRECTORY.start + DIRECTORY.slots * DIRECTORY.slotBytes;

/** The epochs are those from before the event, but for `after`. `record` is the block's, and `previous` its entry before this one, or 0. */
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
});

/** A `spread` entry is followed by each lane's distance from `origin`. Above these bits is the size of the access. */
export const Form = {
  spread: 1,
  shared: 2,
  reads: 4,
  writes: 8,
  acquires: 16,
  releases: 32,
  fence: 64,
  device: 128,
} as const;
export const SIZE_SHIFT = 8;

/** One thread alone empties the journal when it is this long. Several cannot, so they have more room. */
export const MOST_BYTES = { alone: 2 ** 26, together: 2 ** 29 } as const;
export const JOURNAL_BYTES = MOST_BYTES.together + Entry.byteLength + PLANE;

export function clearDirectory(arena: Arena, journal: number): void {
  arena.release(journal + DIRECTORY.start, FIRST_ENTRY - DIRECTORY.start);
}
