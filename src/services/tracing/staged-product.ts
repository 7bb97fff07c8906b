/** The inputs of a tensor-core product, read from the running strand's staging planes. Elements go by their place in a fragment. */
import type { Execution } from "../../engine/execution.ts";
import { LANES, PLANE, Strand } from "../../machine/abi.ts";
import type { Fragment, ProductFlow } from "./layout.ts";

/** The plane, the lane and the lowest bit of an element. A double goes by its first word. */
export function placeOf({ bits }: Fragment, at: number): [plane: number, lane: number, shift: number] {
  const start = Math.floor(at / LANES) * bits;
  return [start >> 5, at % LANES, start & 31];
}

export const maskOf = ({ bits }: Fragment): number => (bits >= 32 ? -1 : 2 ** bits - 1);

const GRIDS = new WeakMap<Fragment, number[][]>();

/** By row and column, the element that lies there. */
function gridOf(fragment: Fragment): number[][] {
  const known = GRIDS.get(fragment);
  if (known) return known;
  const grid: number[][] = [];
  for (const [at, row] of fragment.rows.entries()) {
    grid[row] ??= [];
    grid[row][fragment.columns[at]] = at;
  }
  GRIDS.set(fragment, grid);
  return grid;
}

/** Four products side by side have their columns of B one after another. */
export const columnOfB = ({ d, inQuadPairs }: ProductFlow, at: number): number =>
  d.columns[at] + (inQuadPairs ? d.rows[at] & ~7 : 0);

export const addendOf = ({ c, d }: ProductFlow, at: number): number => gridOf(c)[d.rows[at]][d.columns[at]];

/** An element of a fragment whose planes start at a pointer; of a double, the high word. */
export function elementAt({ arena }: Execution, planes: number, fragment: Fragment, at: number): number {
  const [plane, lane, shift] = placeOf(fragment, at);
  const word = arena.word(planes + (plane + Number(fragment.bits === 64)) * PLANE + lane * 4);
  return (word >>> shift) & maskOf(fragment);
}

export class StagedProduct {
  private readonly staging: number;

  constructor(
    private readonly run: Execution,
    private readonly flow: ProductFlow,
  ) {
    this.staging = run.strand + Strand.staging.offset;
  }

  element(fragment: Fragment, at: number): number {
    return elementAt(this.run, this.staging + fragment.plane * PLANE, fragment, at);
  }

  /** The pairs of elements whose products add up to one of D. */
  termsOf(at: number): [inA: number, inB: number][] {
    const { a, b, d } = this.flow;
    const [row, column] = [d.rows[at], gridOf(b)[columnOfB(this.flow, at)]];
    return gridOf(a)[row].map((inA, kept) => [inA, column[this.denseColumn(row, kept)]]);
  }

  /** As `spreadSparse` finds it. */
  private denseColumn(row: number, kept: number): number {
    const { a, depth, metadata } = this.flow;
    if (metadata === undefined) return kept;
    const wordAt = (plane: number, lane: number): number =>
      this.run.arena.word(this.staging + plane * PLANE + lane * 4);
    const [unitBits, fieldsPerRun] = a.bits > 8 ? [16, 8] : [8, 16];
    const unit = Math.floor((kept * a.bits) / unitBits);
    const field = (2 * Math.floor(unit / fieldsPerRun) + (row >> 3)) * fieldsPerRun + (unit % fieldsPerRun);
    const firstLane = (wordAt(metadata + 1, 0) * depth * a.bits) / (16 * unitBits);
    const place = (wordAt(metadata, (4 * row + firstLane + (field >> 4)) % LANES) >>> (2 * field)) & 3;
    return Math.floor(((4 * (unit >> 1) + place) * unitBits + ((kept * a.bits) % unitBits)) / a.bits);
  }
}
