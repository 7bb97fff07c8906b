import { PLANE, Site, Worker } from "../../machine/abi.ts";

export const PATTERN_CACHE_ENTRIES = 1024;
export const SEEN_ENTRIES = 2048;

export const SiteCosts = Site.extend("counters", {
  globalRequests: "i64",
  globalSectors: "i64",
  globalBytes: "i64",
  sharedRequests: "i64",
  sharedWavefronts: "i64",
  sharedConflicts: "i64",
  /** The costliest request so far. */
  worstCost: "i32",
  worstMask: "i32",
  worstOffsets: PLANE,
  /** The scattered request that was measured last: its lanes and alignment, its cost, and its last lane's and all lanes' offsets from its first. */
  lastKey: "i64",
  lastCost: "i32",
  lastReach: "i32",
  lastOffsets: PLANE,
});

export const Scratch = Worker.extend("counters", {
  stamp: "i64",
  bankCounts: PLANE,
  seen: SEEN_ENTRIES * 8,
  patterns: PATTERN_CACHE_ENTRIES * 32,
});
