import type { Footprint, Launch } from "../../engine/api.ts";
import type { Guards, Size } from "./sizes.ts";

/** Differences and stencils leave out this many elements on purpose, but then seldom by blocks of a round size. */
const EDGE = 2;
const ROUND_BLOCK = 8;

export interface Shortfall {
  footprint: Footprint;
  axis: number;
  threads: number;
  wanted: number;
  /** The offset of the first element that is left out. */
  firstMissed: number;
  /** There are enough threads, but their index gets only as far as `threads`. */
  isMistyped?: boolean;
}

/**
 * The kernel's guards name the very size of an array, each thread has touched its own element of it, and the threads
 * ran out before the elements did.
 */
function shortfallIn(
  footprint: Footprint,
  sizes: number[],
  threads: number[],
  block: readonly number[],
): Shortfall | undefined {
  const { allocation, start, end, bytes } = footprint;
  const [columns, rows] = sizes.map((size, axis) => Math.min(size, threads[axis]));
  const axis = sizes.findIndex((size, at) => size - threads[at] > (block[at] % ROUND_BLOCK === 0 ? 0 : EDGE));
  const element = allocation.size / (sizes[0] * sizes[1]);
  if (axis < 0 || !Number.isInteger(element) || start >= element || bytes % (columns * rows) !== 0) return undefined;
  const isDense = Math.ceil(end / element) === (rows - 1) * sizes[0] + columns;
  const firstMissed = element * (axis === 0 ? columns : columns * rows);
  return isDense ? { footprint, axis, threads: threads[axis], wanted: sizes[axis], firstMissed } : undefined;
}

/** The grid is the size rounded up to whole blocks, yet every thread passes the guard, and the array's end is not written. */
function mistypedIn(
  footprint: Footprint,
  size: number,
  { grid: [blocks], block: [block] }: Launch,
): Shortfall | undefined {
  const { allocation, access, start, end, bytes } = footprint;
  const element = allocation.size / size;
  const isMeantToCover = blocks > 1 && blocks === Math.ceil(size / block) && Number.isInteger(element);
  if (!isMeantToCover || access !== "write" || start > 0 || bytes !== blocks * block * element) return undefined;
  return { footprint, axis: 0, threads: Math.ceil(end / element), wanted: size, firstMissed: end, isMistyped: true };
}

export function findShortfall(
  launch: Launch,
  guards: Guards,
  footprints: Footprint[],
  measure: (size: Size) => number,
): Shortfall | undefined {
  if (guards.sizes[0].length + guards.acrossBlocks.length === 0) return undefined;
  const { grid, block } = launch;
  const threads = grid.map((blocks, axis) => blocks * block[axis]);
  if (threads[2] > 1) return undefined;
  const heights = threads[1] > 1 ? guards.sizes[1].map(measure) : [1];
  // A reduction covers its input, and fills only the start of an output of the same size.
  const coversOne = (elements: number): boolean =>
    footprints.some(({ allocation: { size }, end }) => size % elements === 0 && end > size - size / elements);
  // A round constant divides many an allocation by chance, so the element that it gives must be one that is accessed.
  const sizedBy = (x: Size, y: number): Footprint[] =>
    typeof x === "number"
      ? footprints.filter(({ allocation }) => allocation.size === x * y * guards.narrowest)
      : footprints;
  for (const x of guards.sizes[0]) {
    const width = measure(x);
    for (const y of heights) {
      if (!(width > threads[0] || y > threads[1]) || coversOne(width * y)) continue;
      const found = sizedBy(x, y).flatMap((each) => shortfallIn(each, [width, y], threads, block) ?? []);
      if (found.length > 0) return found.find(({ footprint }) => footprint.access !== "read") ?? found[0];
    }
  }
  for (const x of threads[1] === 1 ? guards.acrossBlocks : []) {
    const size = measure(x);
    const found = coversOne(size) ? [] : sizedBy(x, 1).flatMap((each) => mistypedIn(each, size, launch) ?? []);
    if (found.length > 0) return found[0];
  }
  return undefined;
}
