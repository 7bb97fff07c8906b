/** Finds the births inside the instructions that add up many values: atomics and the products of tensor cores. */
import type { Execution } from "../../engine/execution.ts";
import { LANES, Region } from "../../machine/abi.ts";
import { lanesIn } from "../../machine/lanes.ts";
import type { Fragment } from "../../services/tracing/layout.ts";
import { addendOf, elementAt, StagedProduct } from "../../services/tracing/staged-product.ts";
import { Births, type Target } from "./births.ts";
import { type Format, isDouble, isFormat, roundedTo, valuesIn } from "./formats.ts";

/** Whether a result is further from finite than each of its operands. */
const isBorn = (result: number, operands: number[]): boolean =>
  Number.isNaN(result) ? !operands.some(Number.isNaN) : !Number.isFinite(result) && operands.every(Number.isFinite);

/** Makes a warp's additions on paper, in the order in which they are about to be made. */
export function lookAtSums(run: Execution, site: number, lanes: number, { region, origin, planes }: Target): void {
  const { arena } = run;
  const births = run.own(Births);
  const operation = births.facts.atomics[site];
  const { format } = births.facts.operations[operation];
  const bytes = run.kernel.facts.sites[site].access?.elementBytes ?? 4;
  const data = arena.get(region, Region.data);
  const held = (offset: number): number =>
    bytes === 2
      ? arena.byte(data + offset) | (arena.byte(data + offset + 1) << 8)
      : arena.word(data + offset + bytes - 4);
  const sums = new Map<number, number[]>();
  for (const lane of run.block.doomed ? [] : lanesIn(lanes)) {
    const offset = origin + run.offsets[lane];
    const before = sums.get(offset) ?? valuesIn(held(offset), format);
    const added = valuesIn(arena.word(planes + (isDouble(format) ? 8 * lane + 4 : 4 * lane)), format);
    const after = before.map((value, half) => roundedTo(format, value + added[half]));
    sums.set(offset, after);
    for (const [half, sum] of after.entries()) {
      const operands = [before[half], added[half]];
      if (!isBorn(sum, operands)) continue;
      const birth = births.add(operation, lane, operands, sum);
      if (run.placeOf(region, offset).space !== "global") continue;
      if (Number.isNaN(sum)) births.storedNan(site, birth.thread, region, offset, birth);
      else births.storedInfinity(birth.thread, region, offset + ((half + 1) * bytes) / after.length, format, birth);
    }
  }
}

/** Factors of eight bits and fewer, with the least magnitude that is not finite if they have one. */
const SMALL_FACTORS: Record<string, { exponent: number; fraction: number; special?: number; shift?: number }> = {
  e5m2: { exponent: 5, fraction: 2, special: 0x7c },
  e4m3: { exponent: 4, fraction: 3, special: 0x7f },
  e3m2: { exponent: 3, fraction: 2 },
  e2m3: { exponent: 2, fraction: 3 },
  e2m1: { exponent: 2, fraction: 1 },
  e2m1_padded: { exponent: 2, fraction: 1, shift: 2 },
};

function numberIn({ type }: Fragment, element: number): number {
  if (type === "tf32") return valuesIn(element & ~0x1fff, "f32")[0];
  if (isFormat(type)) return valuesIn(element, type)[0];
  const { exponent, fraction, special = Number.POSITIVE_INFINITY, shift = 0 } = SMALL_FACTORS[type];
  const [bits, one, signBit] = [element >> shift, 2 ** fraction, 2 ** (exponent + fraction)];
  const [magnitude, sign] = [bits % signBit, bits & signBit ? -1 : 1];
  if (magnitude >= special) return magnitude % one === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  const power = Math.max(1, magnitude >> fraction);
  return (sign * (magnitude - (power - 1) * one) * 2 ** (power + 1 - 2 ** (exponent - 1))) / one;
}

/** The step of a sum of products at which it comes to be what `result` is, as two factors and the sum so far. */
function stepTo(result: number, format: Format, addend: number, terms: number[][]): number[] | undefined {
  if (!isBorn(result, [addend, ...terms.flat()])) return undefined;
  let sum = addend;
  for (const [index, [a, b]] of terms.entries()) {
    const next = a * b + sum;
    const isLast = index === terms.length - 1;
    if (Number.isNaN(result) ? Number.isNaN(next) : isLast || !Number.isFinite(roundedTo(format, next)))
      return [a, b, sum];
    sum = next;
  }
  return undefined;
}

/** `sums` points to the planes of D. */
export function lookAtProduct(run: Execution, operation: number, sums: number): void {
  const births = run.own(Births);
  const { product = 0, format } = births.facts.operations[operation];
  const flow = births.facts.products[product];
  const { a, b, c, d, negated } = flow;
  const staged = new StagedProduct(run, flow);
  const decoded = (fragment: Fragment): number[] =>
    fragment.rows.map((_, at) => numberIn(fragment, staged.element(fragment, at)));
  const [ofA, ofB, ofC] = [a, b, c].map(decoded);
  for (const at of d.rows.keys()) {
    const [result, addend] = [numberIn(d, elementAt(run, sums, d, at)), ofC[addendOf(flow, at)]];
    if (!isBorn(result, [addend])) continue;
    const terms = staged.termsOf(at).map(([inA, inB]) => [negated ? -ofA[inA] : ofA[inA], ofB[inB]]);
    const operands = stepTo(result, format, addend, terms);
    if (operands) births.add(operation, at % LANES, operands, result);
  }
}
