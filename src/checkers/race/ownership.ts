/**
 * Most kernels give each thread bytes of its own, at an address that is a formula of its position and the launch's
 * arguments. When a launch starts, those formulas can prove that no two threads meet, and then no cells are kept.
 */
import type { LaunchView } from "../../engine/checker.ts";
import { threadNumbersOf } from "../../engine/job.ts";
import type { Root } from "../../machine/compiled.ts";

/** Each step gives a number that is congruent to a register's value. Operands are earlier steps. */
export type Step =
  | [op: "constant", value: number]
  /** By their place in `COORDINATES`: the thread's position, and how many there are. */
  | [op: "coordinate" | "extent", axis: number]
  | [op: "word" | "long", parameterOffset: number]
  | [op: "symbol", root: Root]
  /** These widen 32 bits. */
  | [op: "signed" | "unsigned", operand: number]
  | [op: "add" | "sub" | "mul" | "or", left: number, right: number];

/** What one instruction accesses. */
export interface Place {
  step: number;
  offset: number;
  bytes: number;
}

export interface OwnershipFacts {
  steps: Step[];
  /** Each has an access to shared memory, and all that it may conflict with. */
  sharedGroups: Place[][];
}

/** The offsets of the words of a launch's parameters that its formulas read. */
export const parameterWordsOf = ({ steps }: OwnershipFacts): number[] =>
  steps.flatMap((step) => (step[0] === "word" ? step[1] : step[0] === "long" ? [step[1], step[1] + 4] : []));

/** A factor for each coordinate, then a constant. */
type Form = number[];

const [BLOCK_AXES, AXES] = [3, 6];
/** In a smaller launch, the cells cost less than the proof. */
const THREADS_PER_STEP = 8;

const constant = (value: number): Form => [0, 0, 0, 0, 0, 0, value];
const isConstant = (form: Form): boolean => form.every((factor, axis) => axis === AXES || factor === 0);
const scaled = (form: Form, by: Form): Form => form.map((factor) => factor * by[AXES]);

/** Compilers write `or` for a sum that cannot carry. */
function disjointSum(form: Form, bits: Form): Form | undefined {
  const added = bits[AXES];
  if (!isConstant(bits) || added < 0 || added >= 2 ** 31) return undefined;
  const unit = 2 ** (32 - Math.clz32(added));
  return form.every((factor) => factor % unit === 0) ? form.with(AXES, form[AXES] + added) : undefined;
}

const ARITHMETIC = {
  add: (a: Form, b: Form) => a.map((factor, axis) => factor + b[axis]),
  sub: (a: Form, b: Form) => a.map((factor, axis) => factor - b[axis]),
  mul: (a: Form, b: Form) => (isConstant(b) ? scaled(a, b) : isConstant(a) ? scaled(b, a) : undefined),
  or: disjointSum,
};

/** The addresses of one launch. */
export class Ownership {
  private readonly extents: number[];
  private readonly forms: (Form | undefined)[] = [];

  static of(view: LaunchView, facts: OwnershipFacts): Ownership | undefined {
    const isWorthIt = facts.steps.length > 0 && threadNumbersOf(view.job) >= facts.steps.length * THREADS_PER_STEP;
    return isWorthIt ? new Ownership(view, facts) : undefined;
  }

  private constructor(
    private readonly view: LaunchView,
    private readonly facts: OwnershipFacts,
  ) {
    this.extents = [...view.job.block, ...view.job.grid];
    for (const step of facts.steps) {
      const form = this.evaluate(step);
      this.forms.push(form?.every(Number.isSafeInteger) ? form : undefined);
    }
  }

  /** Whether no byte of these places is reached by two threads of the grid. */
  isPrivate(places: Place[]): boolean {
    return this.keepsApart(places, AXES);
  }

  /** A bit for each group of which no byte is reached by two threads of a block. */
  privateSharedGroups(): number {
    const isPrivate = (places: Place[]): number => Number(this.keepsApart(places, BLOCK_AXES));
    return this.facts.sharedGroups.reduce((bits, places, group) => bits | (isPrivate(places) << group), 0);
  }

  private evaluate(step: Step): Form | undefined {
    const { extents, forms } = this;
    const { parameters } = this.view.launch;
    const argument = (at: number): DataView => new DataView(parameters.buffer, parameters.byteOffset + at);
    switch (step[0]) {
      case "constant":
        return constant(step[1]);
      case "coordinate":
        return constant(0).with(step[1], Number(extents[step[1]] > 1));
      case "extent":
        return constant(extents[step[1]]);
      case "word":
        return step[1] + 4 <= parameters.length ? constant(argument(step[1]).getInt32(0, true)) : undefined;
      case "long":
        return step[1] + 8 <= parameters.length ? constant(Number(argument(step[1]).getBigInt64(0, true))) : undefined;
      case "symbol":
        return constant(this.view.resolve(step[1])?.address ?? Number.NaN);
      case "signed":
        return this.unwrapped(forms[step[1]], -(2 ** 31));
      case "unsigned":
        return this.unwrapped(forms[step[1]], 0);
      default: {
        const [left, right] = [forms[step[1]], forms[step[2]]];
        return left && right && ARITHMETIC[step[0]](left, right);
      }
    }
  }

  /** The form itself, if its values all lie among the 2³² from `least`. */
  private unwrapped(form: Form | undefined, least: number): Form | undefined {
    if (!form) return undefined;
    const [low, high] = [Math.min, Math.max].map((pick) =>
      this.extents.reduce((sum, extent, axis) => sum + pick(0, form[axis] * (extent - 1)), form[AXES]),
    );
    return low >= least && high < least + 2 ** 32 ? form : undefined;
  }

  /**
   * Takes the axes from the shortest step to the longest. Each repeats the ranges that the earlier ones cover, which
   * is safe while no range is longer than the step. Ranges whose repeats would meet are joined first.
   */
  private keepsApart(places: Place[], axes: number): boolean {
    const forms = places.flatMap(({ step }) => (this.forms[step] ? [this.forms[step]] : []));
    const [first] = forms;
    if (forms.length < places.length) return false;
    if (forms.some((form) => form.some((factor, axis) => axis < AXES && factor !== first[axis]))) return false;
    let ranges = places
      .map(({ offset, bytes }, at) => ({ start: forms[at][AXES] + offset, length: bytes }))
      .sort((a, b) => a.start - b.start);
    const repeats = this.extents
      .slice(0, axes)
      .flatMap((extent, axis) => (extent > 1 ? { extent, step: Math.abs(first[axis]) } : []))
      .sort((a, b) => a.step - b.step);
    for (const { extent, step } of repeats) {
      const growth = step * (extent - 1);
      const joined = joinWithin(ranges, growth);
      if (joined.some(({ start, length }) => length > step || !Number.isSafeInteger(start + length + growth)))
        return false;
      ranges = joined.map(({ start, length }) => ({ start, length: length + growth }));
    }
    return true;
  }
}

interface Range {
  start: number;
  length: number;
}

/** Joins sorted ranges that are less than `gap` apart. */
function joinWithin(ranges: Range[], gap: number): Range[] {
  const joined: Range[] = [];
  for (const { start, length } of ranges) {
    const last = joined.at(-1);
    if (last && start < last.start + last.length + gap)
      last.length = Math.max(last.length, start + length - last.start);
    else joined.push({ start, length });
  }
  return joined;
}
