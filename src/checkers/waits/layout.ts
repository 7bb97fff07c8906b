import { PLANE, Region, Warp } from "../../machine/abi.ts";
import { struct } from "../../wasm/struct.ts";

/** Batches take slots in turn. Slot 0 stands for none. */
export const SLOTS = 1024;

export const RegionMarks = Region.extend("waits", {
  /** In shared memory, a word for each cell: the slot of the batch that last wrote it. */
  marks: "i64",
  /** A word for each slot, with a bit for each warp that may not know yet that its batch is over. */
  doubts: "i64",
  /** In global memory: whether a copy has ever written there. */
  isCopiedTo: "i32",
  /** And whether two parameters of the running launch point into it, one of which an operation uses. */
  isAliased: "i32",
});

/** One request on behalf of an operation. They are listed, so that an operation costs one call and not one for each. */
export const LogEntry = struct({ distances: PLANE, region: "i64", origin: "i64", site: "i32", lanes: "i32" });
export const LOG_ENTRIES = 64;

export const WarpLog = Warp.extend("waits", { entries: "i64", length: "i32" });
