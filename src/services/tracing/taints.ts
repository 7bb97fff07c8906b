import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { LANES, PLANE, Strand } from "../../machine/abi.ts";
import { firstLane, lanesIn } from "../../machine/lanes.ts";
import { KeptLocally } from "./kept-locally.ts";
import {
  type Computation,
  NONE,
  StoreTainted,
  type TraceFacts,
  type TraceStep,
  WarpTainted,
  WITNESS,
  type Witness,
  Witnesses,
  type Words,
} from "./layout.ts";
import { allOf, CLEAN, isUsedByStore, type Mark, marked, type Origin } from "./marks.ts";
import { followMatrix, type Marks } from "./matrices.ts";
import { type Operands, RULES } from "./rules.ts";

export const CALLOUTS = defineCallouts("tracing", {
  trace: {
    takes: ["f64", "i32", "i32", "i32"],
    handle: (run, frame, firstStep, endStep, mask) => run.own(Taints).trace(frame, firstStep, endStep, mask),
  },
  store: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, region) => run.own(Taints).store(site, lanes, region),
  },
  local: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, _, start) => run.own(Taints).accessLocal(site, lanes, start),
  },
});

type Registers = Map<number, Marks>;
type Values = (Marks | undefined)[];

const REGISTERS_PER_FRAME = 2 ** 22;
const NOTHING: Values = [];

export const sourceLaneOf = ({ arena, strand }: Execution, lane: number): number =>
  arena.word(strand + Strand.sourceLanes.offset + lane * 4);

function byLane(mask: number, markOf: (lane: number) => Mark | undefined): Marks {
  const marks: Marks = new Array(LANES);
  for (let rest = mask; rest !== 0; rest &= rest - 1) marks[firstLane(rest)] = markOf(firstLane(rest));
  return marks;
}

const spoiled = (mark: Mark | undefined): Mark | undefined => mark && marked(mark, [-1, 0], true);

/** The suspect values in the registers of one thread's share of a launch. */
export class Taints {
  private readonly facts: TraceFacts;
  private readonly byWarp = new Map<number, Registers>();
  /** What the instructions of the running basic block have met, by site, until their steps are followed. */
  private readonly arriving = new Map<number, Values>();
  /** And what has come into registers otherwise, by the step that reads them. */
  private readonly entering = new Map<number, Registers>();
  private leaving: { site: number; values: Values } | undefined;

  constructor(private readonly run: Execution) {
    this.facts = run.kernel.facts.plugins.tracing as TraceFacts;
  }

  /** A site's output is wholly suspect in these lanes, and even a plain store of it to global memory is a use. */
  suspect(site: number, lanes: number, origin: Origin, output = 0): void {
    const marks = this.arrivalsAt(site, output);
    const mark = { origin, low: -1, high: -1, computed: true };
    for (const lane of lanesIn(lanes)) marks[lane] ??= mark;
  }

  /** The marks of a site's output, for the caller to fill. */
  arrivalsAt(site: number, output: number): Marks {
    this.registers();
    const values = this.arriving.get(site) ?? [];
    this.arriving.set(site, values);
    values[output] ??= new Array(LANES);
    return values[output];
  }

  /** When a step reads this register, these lanes have marks. */
  enter(step: number, register: number, lanes: number, markOf: (lane: number) => Mark): void {
    this.registers();
    const entered = this.entering.get(step) ?? new Map();
    this.entering.set(step, entered.set(register, byLane(lanes, markOf)));
  }

  /** The marks of the elements that a store is writing. */
  leavingAt(site: number): Values {
    return this.leaving?.site === site ? this.leaving.values : NOTHING;
  }

  store(site: number, lanes: number, region: number): void {
    const leavesKernel = this.run.placeOf(region, 0).space === "global";
    for (const marks of this.leavingAt(site)) this.use(marks, lanes, site, (mark) => isUsedByStore(mark, leavesKernel));
  }

  accessLocal(site: number, lanes: number, start: number): void {
    const { run } = this;
    const { access } = run.kernel.facts.sites[site];
    const values = run.arena.get(run.worker, StoreTainted) ? this.leavingAt(site) : NOTHING;
    if (access?.kind === "store") run.own(KeptLocally).store(access, lanes, start, values);
    else if (access) run.own(KeptLocally).load(access, lanes, start, (element) => this.arrivalsAt(site, element));
  }

  trace(frame: number, firstStep: number, endStep: number, mask: number): void {
    const { run } = this;
    const registers = this.registers();
    const base = (frame - run.strand - Strand.byteLength) * REGISTERS_PER_FRAME;
    const keyOf = (register: number): number => (register < 0 ? register : base + register);
    const isHeld = (register: number): boolean => registers.has(keyOf(register));
    for (let index = firstStep; index < endStep; index++) {
      const step = this.facts.steps[index];
      const arrived = this.arriving.get(step.site);
      const entered = this.entering.get(index);
      if (arrived) this.arriving.delete(step.site);
      if (entered) this.entering.delete(index);
      else if (!arrived && !step.inputs.some(isHeld) && !step.outputs.some(isHeld) && !step.dead.some(isHeld)) continue;
      const inputs = step.inputs.map((register) =>
        either(entered?.get(register), registers.get(keyOf(register)), mask),
      );
      const results = inputs.some(Boolean) ? this.follow(step, inputs, mask) : NOTHING;
      for (const register of step.dead) assign(registers, keyOf(register), undefined, mask);
      for (const [at, register] of step.outputs.entries())
        if (register !== NONE) assign(registers, keyOf(register), either(arrived?.[at], results[at], mask), mask);
    }
    if (registers.size === 0) run.arena.set(run.warp, WarpTainted, 0);
  }

  private follow({ effect, site, outputs, computation, matrix = 0 }: TraceStep, inputs: Values, mask: number): Values {
    const [first, ...others] = inputs;
    const inAny = (lane: number): Mark | undefined => inputs.find((marks) => marks?.[lane])?.[lane];
    switch (effect) {
      case "compute":
        return computation ? this.compute(computation, inputs, mask) : NOTHING;
      case "copy":
        return inputs;
      case "shuffle":
        return [byLane(mask, (lane) => first?.[sourceLaneOf(this.run, lane)] ?? spoiled(others[0]?.[lane]))];
      case "blend":
        return outputs.map(() => byLane(mask, (lane) => spoiled(inAny(lane))));
      case "reduce": {
        const members = this.run.strand + Strand.staging.offset + (inputs.length - 1) * PLANE;
        const inGroup = (lane: number): Mark | undefined =>
          [...lanesIn(this.run.arena.word(members + lane * 4) & mask)].map(inAny).find(Boolean);
        return [byLane(mask, (lane) => spoiled(inGroup(lane)))];
      }
      case "ballot": {
        const voters = [...lanesIn(mask)].filter(inAny);
        const mark = inAny(voters[0]);
        const ballot = mark && marked(mark, [voters.reduce((bits, lane) => bits | (1 << lane), 0), 0], true);
        return [byLane(mask, () => ballot)];
      }
      case "matrix":
        return followMatrix(this.run, this.facts.matrices[matrix], inputs);
      case "clear":
        return NOTHING;
      case "store":
        this.leave(site, others, mask);
    }
    this.use(first, mask, site);
    if (effect === "use" || effect === "exchange")
      for (const marks of others) this.use(marks, mask, site, (mark) => effect === "use" || mark.computed);
    return NOTHING;
  }

  /** A narrow store takes only the low bits of its registers. */
  private leave(site: number, values: Values, mask: number): void {
    const [low, high] = allOf(8 * (this.run.kernel.facts.sites[site].access?.elementBytes ?? 8));
    const narrowed = (mark: Mark | undefined): Mark | undefined =>
      mark && marked(mark, [mark.low & low, mark.high & high]);
    this.leaving = { site, values: values.map((marks) => marks && byLane(mask, (lane) => narrowed(marks[lane]))) };
    this.run.arena.set(this.run.worker, StoreTainted, Number(values.some(Boolean)));
  }

  private compute(computation: Computation, inputs: Values, mask: number): Values {
    const results = computation.outputWidths.map((): Marks => new Array(LANES));
    const marks: Marks = inputs.map(() => undefined);
    let lane = 0;
    const inLane = (at: number): Words => this.witnessed(computation.witnesses[at], lane);
    const rule = RULES[computation.rule];
    for (let rest = mask; rest !== 0; rest &= rest - 1) {
      lane = firstLane(rest);
      let culprit: Mark | undefined;
      for (let at = 0; at < inputs.length; at++) {
        marks[at] = inputs[at]?.[lane];
        if (!culprit || (marks[at]?.computed && !culprit.computed)) culprit = marks[at];
      }
      if (!culprit) continue;
      const operands: Operands = { computation, marks, culprit, valueOf: inLane };
      for (let output = 0; output < results.length; output++) results[output][lane] = rule(operands, output);
    }
    return results;
  }

  private witnessed(witness: Witness | undefined, lane: number): Words {
    if (!witness) return CLEAN;
    if ("constant" in witness) return witness.constant;
    const { arena, worker } = this.run;
    const { slot, form, wide } = witness;
    const at = worker + Witnesses.offset + slot * WITNESS.bytes + (form === "plane" ? lane * (wide ? 8 : 4) : 0);
    return form === "bits" ? [(arena.word(at) >>> lane) & 1, 0] : [arena.word(at), wide ? arena.word(at + 4) : 0];
  }

  private registers(): Registers {
    const { arena, warp } = this.run;
    const known = arena.get(warp, WarpTainted) ? this.byWarp.get(warp) : undefined;
    const registers = known ?? new Map();
    this.byWarp.set(warp, registers);
    arena.set(warp, WarpTainted, 1);
    return registers;
  }

  private use(marks: Marks | undefined, mask: number, site: number, counts = (_: Mark) => true): void {
    if (!marks || this.run.block.doomed) return;
    let told: Origin | undefined;
    for (const lane of lanesIn(mask)) {
      const mark = marks[lane];
      if (!mark || mark.origin === told || !counts(mark)) continue;
      told = mark.origin;
      mark.origin.usedAt(site);
    }
  }
}

const either = (a: Marks | undefined, b: Marks | undefined, mask: number): Marks | undefined =>
  a && b ? byLane(mask, (lane) => a[lane] ?? b[lane]) : (a ?? b);

/** Replaces the active lanes of a register's marks. */
function assign(registers: Registers, key: number, value: Marks | undefined, mask: number): void {
  const old = registers.get(key);
  if (!old && !value) return;
  const marks: Marks = new Array(LANES);
  let isSuspect = false;
  for (let lane = 0; lane < LANES; lane++) {
    marks[lane] = (mask & (1 << lane) ? value : old)?.[lane];
    isSuspect ||= marks[lane] !== undefined;
  }
  if (isSuspect) registers.set(key, marks);
  else registers.delete(key);
}
