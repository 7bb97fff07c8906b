/**
 * A cell that stands for several threads names one, and says how far apart they are. That is enough where only barriers
 * and whole warps sync. Where some may be in order and others not, the rest of the crowd is listed, from a link beside the cell.
 */
import { Worker } from "../../machine/abi.ts";
import { struct } from "../../wasm/struct.ts";

/** Some lanes of one warp, and a cell's "when". Members go by number, and 0 ends a list. */
export const Member = struct({ warp: "i32", when: "i32", lanes: "i32", next: "i32", oldest: "i32" });

/** Stands for a list that has lost its oldest member. It could never be judged whole, so no more are added. */
export const LOST = 256;

/**
 * Members lie in a ring, after the count of those that are handed out, so the oldest are overwritten. Workers take them a
 * `batch` at a time, leaving out its first number, and one counts as lost some way before its place is taken again.
 */
export const RING = { memberBytes: 20, batch: 256, keptShare: 15 / 16, start: 64 } as const;
/** All workers share the ring for global memory. Each has its own for shared memory, whose crowds end at the next barrier. */
export const RING_MEMBERS = { global: 2 ** 21, shared: 2 ** 18 } as const;
export const ringBytes = (space: keyof typeof RING_MEMBERS): number =>
  RING.start + RING_MEMBERS[space] * RING.memberBytes;

/** A warp that comes back to a cell looks for itself among so many members. The others never change. */
export const RECENT_MEMBERS = 4;

/** Judging every reader against every writer would take their product, so steps beyond the `free` ones of an access are earned. */
export const CREDIT = { free: 8, initial: 2 ** 17, perMember: 4, most: 2 ** 30 } as const;

/** `cut` counts the accesses that were not judged against a whole crowd. */
export const Crowds = Worker.extend("race.crowds", {
  globalRing: "i64",
  nextGlobal: "i32",
  nextShared: "i32",
  credit: "i32",
  cut: "i32",
  sharedRing: ringBytes("shared"),
});

/** What the judge says of a conflict: it has `recorded` a race; and the rest of the crowd can add nothing. */
export const Outcome = { recorded: 1, final: 2 } as const;

/**
 * A list whose members have all released to one address, as at a grid's barrier, with the last of those writes, or 0 if
 * they have not. A table of them goes by the list's `first` member, and each holds for one volume of one launch's journal.
 */
export const Gathering = struct({
  first: "i32",
  launch: "i32",
  volume: "i32",
  write: "i32",
  region: "i64",
  offset: "i64",
});
export const GATHERINGS = { count: 4096, bytes: 32 } as const;
export const { gatherings: Gatherings } = Worker.extend("race.gatherings", {
  gatherings: GATHERINGS.count * GATHERINGS.bytes,
});
