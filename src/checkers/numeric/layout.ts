import { Block, Site, Worker } from "../../machine/abi.ts";

export const MOST_OPERANDS = 3;
export const VECTOR_BYTES = 16;

/** Whether a NaN has been born in it, and whether it may hold an infinity of known birth. Until then its stores need no look. */
export const { hasNan: BlockHasNan, hasInfinity: BlockHasInfinity } = Block.extend("numeric", {
  hasNan: "i32",
  hasInfinity: "i32",
});

/**
 * The operation and warp whose births were told last, and their lanes, so that a loop tells each only once. Of a store,
 * `who` is one more than the first thread of the last block that told of an infinity.
 */
export const LastTold = Site.extend("numeric", { who: "i64", lanes: "i32" });

/** The operands and then the result, of the four lanes that are being told of; and whether the launch has `Inherited` any. */
export const { values: WorkerValues, inherits: WorkerInherits } = Worker.extend("numeric", {
  values: (MOST_OPERANDS + 1) * VECTOR_BYTES,
  inherits: "i32",
});
