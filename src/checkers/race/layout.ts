import { Block, Region, Site, Warp, Worker } from "../../machine/abi.ts";
import { struct } from "../../wasm/struct.ts";

export const RegionCells = Region.extend("race", {
  writes: "i64",
  reads: "i64",
  /** The first claim of each stripe, and the distance from any claim to its stripe's next. */
  claims: "i64",
  claimStride: "i64",
  /** The log2 of the bytes that one cell covers. */
  granule: "i32",
  /** Whether this launch may write to what another of its threads reads. */
  written: "i32",
  /** Whether it reaches it by nothing but atomics that cannot race. */
  onlyAtomics: "i32",
  /** Whether each thread keeps to bytes of its own. */
  isPrivate: "i32",
  hasReads: "i32",
});

/** The line and strength bits of its cells. */
export const { tag: SiteTag } = Site.extend("race", { tag: "i32" });

/** The bit of a shared access's group, and those of the groups in which each thread of this launch keeps to its own bytes. */
export const { group: SiteGroup } = Site.extend("race.groups", { group: "i32" });
export const { groups: PrivateGroups } = Worker.extend("race.groups", { groups: "i32" });

/** What the launch does through pointers whose allocation is not known. */
export const Anywhere = Worker.extend("race", { written: "i32", granule: "i32" });

/** Stripes of threads numbered below this matter to no launch in flight. */
export const { oldest: OldestInFlight } = Worker.extend("race.stripes", { oldest: "i32" });

/** What has been found about order, so that it need not be asked again: `mine` come after what `theirs` of `warp` did up to `bound`. */
export const Precedent = struct({ warp: "i32", bound: "i32", theirs: "i32", mine: "i32" });
/** A table by a hash of the other warp's number, its first thread's divided by 32. */
export const PRECEDENTS = { count: 128, bytes: 16, bits: 7 } as const;

export const { precedents: WarpPrecedents, hasPrecedents: HasPrecedents } = Warp.extend("race", {
  hasPrecedents: "i32",
  precedents: PRECEDENTS.count * PRECEDENTS.bytes,
});

export const BlockCells = Block.extend("race", { start: "i64", bytes: "i32" });
