/**
 * Each granule of memory has two cells of 8 bytes: one for its last write and one for its reads since. The low word
 * numbers a thread; the high word, "when", holds from the top an epoch, a source line, a strength and a spread.
 */

export const CELL_BYTES = 8;

/** A cache line is left out after each page of cells. Lanes that go down a column would otherwise all share one set of the cache. */
export const SKEW = { pageShift: 12, lineShift: 6 } as const;

/** How far apart the threads are that a cell stands for. It names only the first of them. */
export const Spread = { thread: 0, warp: 1, block: 2, grid: 3 } as const;
export const SPREAD_MASK = 0b11;

/** Accesses with the `STRONG` bit do not race within their scope. Volatile ones are judged one by one. */
export const STRENGTHS = { plain: 0, volatile: 0b0100, block: 0b1000, device: 0b1100 } as const;
export const STRENGTH_MASK = 0b1100;
export const STRONG = 0b1000;

export type Strength = keyof typeof STRENGTHS;

/** `sameValue`: every write involved stores the one value. `unfenced`: the other has released, and this block has read that but acquired nothing. */
export const Clash = { withWrite: 1, sameValue: 2, unfenced: 4 } as const;

export const LINE_SHIFT = 4;
export const MAX_LINES = 1024;
