import { Block, LANES, PLANE, Warp, Worker } from "../../machine/abi.ts";

/** Accesses before this epoch are ordered before all that the block does now. */
export const BlockEpochs = Block.extend("order", { lastBarrier: "i32" });

/** Some block has come to the last epoch, since this was last asked. */
export const { exhausted: EpochsExhausted } = Worker.extend("order", { exhausted: "i32" });

/** The running launch's journal, if it keeps one, and the head of this worker's column. */
export const Writing = Worker.extend("order.journal", { journal: "i64", column: "i64" });
export const { lastEntry: LastEntry } = Warp.extend("order.journal", { lastEntry: "i32" });

/** Whether a thread of the block has made a strong read, and whether one may have acquired anything by such a read. */
export const BlockReads = Block.extend("order.journal", { hasRead: "i32", mayHaveAcquired: "i32" });

/** The acquire that a shortcut found last: the places of its `read` of an address, and of the entry `by` which `lanes` acquired. */
export const Acquisition = Block.extend("order.shortcut", {
  blockFirst: "i32",
  volume: "i32",
  unfenced: "i32",
  read: "i32",
  by: "i32",
  lanes: "i32",
  region: "i64",
  offset: "i64",
});

/** What a shortcut has found: the time of a write to an address, and the lanes whose accesses it releases. `unfenced`: it has been read, and not acquired. */
export const Handover = Worker.extend("order.shortcut", {
  write: "i32",
  theirs: "i32",
  unfenced: "i32",
  region: "i64",
  offset: "i64",
});

export const WarpEpochs = Warp.extend("order", {
  now: "i32",
  /** The epoch of the last meeting of all its lanes, and of any of them. */
  lastSync: "i32",
  lastPartialSync: "i32",
  accessedSinceSync: "i32",
  /** Row a, column b: lane a is ordered after all that lane b did before this epoch. */
  pairs: LANES * PLANE,
});
