import { Block, Region, Warp } from "../../machine/abi.ts";

export const RegionBits = Region.extend("init", {
  /**
   * A byte per word: a bit for each byte that has been written, and above those one for each that has been so in part.
   * Unused while `allSet`.
   */
  setBits: "i64",
  /** For each byte that is set in part, its unset bits. The others' places are never touched. */
  unsetBits: "i64",
  allSet: "i32",
  /** Whether any byte has ever been set in part. */
  hasParts: "i32",
});

/** The bits of all its shared variables, which are cleared at once. */
export const BlockBits = Block.extend("init", { setBits: "i64", length: "i32" });

/** The lanes that have staged a blank register for a shuffle. */
export const { shuffledBlanks: WarpShuffledBlanks } = Warp.extend("init", { shuffledBlanks: "i64" });
