/**
 * A barrier clears all cells of shared memory, so whether the accesses after it race depends on them alone: on who makes
 * which, in what order, and between which warp syncs. Blocks mostly repeat that. So a series that had no conflict is kept
 * as a _trace_, and while the accesses since the last barrier follow one, no cells are kept. At the first that differs, those
 * before it are entered in the cells after all, and the trace is learnt anew from there.
 */
import type { Execution } from "../../engine/execution.ts";
import { Block, PLANE } from "../../machine/abi.ts";
import { struct } from "../../wasm/struct.ts";

/** One warp's access. Its epochs are counted from the barrier's. */
export const Visit = struct({
  /** Zero where the trace ends. */
  site: "i64",
  warp: "i64",
  region: "i64",
  steps: "i64",
  mask: "i32",
  origin: "i32",
  now: "i32",
  lastSync: "i32",
  next: "i64",
  /** Stands for its kind and size. */
  shape: "i32",
  offsets: PLANE,
});

/** Traces are found by a hash of their first access. Each time that one fails it gets into debt, which disuse pays off. */
export const Root = struct({ first: "i64", debt: "i32" });
export const ROOTS = { shift: 8, bytes: 16 } as const;
export const DEBT = { perFailure: 16, most: 48 } as const;

export const VISITS_START = 2 ** ROOTS.shift * ROOTS.bytes;
export const RECALL_BYTES = VISITS_START + 2048 * Visit.byteLength;

/** What has been done about traces since the last barrier. */
export const Recalling = { off: 0, notYet: 1, following: 2, learning: 3 } as const;

/** Traces are of no use to a block that runs once and passes few barriers. */
export const AGE = { perBarrier: 1, perBlock: 8, least: 16 } as const;

export const Recall = Block.extend("race.recall", {
  state: "i32",
  /** Nothing since the barrier has been in conflict, or been put in order by more than the trace says. */
  mayLearn: "i32",
  expected: "i64",
  last: "i64",
  root: "i64",
  memory: "i64",
  used: "i32",
  age: "i32",
});

/** A precedent may hide later conflicts, which another block would have. */
export function stopLearning({ arena, block }: Execution): void {
  arena.set(block.pointer, Recall.mayLearn, 0);
}
