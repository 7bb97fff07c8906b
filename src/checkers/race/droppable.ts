/** Finds the loads whose value a thread may never use. A race on such a value changes nothing. */

import { LocalSpans, overlap } from "../../compiler/analysis/local-spans.ts";
import {
  accessesOf,
  type BasicBlock,
  type IrFunction,
  type Node,
  type Register,
  registersOf,
  type Terminator,
} from "../../compiler/ir.ts";
import type { Access, Roles } from "./spared.ts";

/** In a longer function, only loads from a clamped index are looked at. */
const MOST_NODES = 1000;

interface Reader {
  step: Node | Terminator;
  block: BasicBlock;
}

/** Follows values through computations and the function's own local memory. */
class ValueFlow {
  readonly steps: Reader[];
  private readonly readers = new Map<Register, Reader[]>();
  private readonly spans: LocalSpans;
  private readonly reloads = new Map<Access, Register[]>();
  private readonly localLoads: Access[];

  constructor(fn: IrFunction) {
    this.steps = fn.blocks.flatMap((block) => [...block.nodes, block.terminator].map((step) => ({ step, block })));
    for (const reader of this.steps)
      for (const input of registersOf(reader.step.inputs))
        if (!this.readers.get(input)?.push(reader)) this.readers.set(input, [reader]);
    this.spans = new LocalSpans(fn);
    this.localLoads = accessesOf(fn).filter(
      ({ facts: { kind, space, home } }) => kind === "load" && (space === "local" || (space === "generic" && !home)),
    );
  }

  /** The registers that the values come to, and the steps that do more than pass them on. */
  follow(start: Register[]): { reached: Set<Register>; uses: Reader[] } {
    const [reached, uses] = [new Set(start), new Set<Reader>()];
    for (const register of reached) {
      for (const reader of this.readers.get(register) ?? []) {
        const { step } = reader;
        const results = step.op === "compute" ? step.outputs : this.reloadsOf(step, register);
        if (!results) uses.add(reader);
        for (const result of results ?? []) reached.add(result);
      }
    }
    return { reached, uses: [...uses] };
  }

  /** For a store that only keeps a register's value for later: where it can come back. */
  private reloadsOf(step: Reader["step"], register: Register): Register[] | undefined {
    if (step.op !== "access" || step.facts.kind !== "store") return undefined;
    const { spans } = this;
    const span = spans.of(step);
    if (!span || spans.escapes(span) || registersOf(step.inputs.slice(0, 1)).includes(register)) return undefined;
    const known =
      this.reloads.get(step) ??
      this.localLoads.flatMap((load) => (overlap(spans.of(load) ?? span, span) ? load.outputs : []));
    this.reloads.set(step, known);
    return known;
  }
}

export function markDroppable(fn: IrFunction, roles: Roles): void {
  const isCandidate = (step: Reader["step"]): step is Access =>
    step.op === "access" &&
    step.facts.kind === "load" &&
    roles[step.site].checked &&
    roles[step.site].strength === "plain";
  if (!accessesOf(fn).some(isCandidate)) return;
  const flow = new ValueFlow(fn);
  const clamps = flow.steps.flatMap(({ step }) =>
    step.op === "compute" && /^(?:min|max|selp)\.[sub]/.test(step.name) ? step.outputs : [],
  );
  const clamped = flow.follow(clamps).reached;
  for (const { step, block } of flow.steps) {
    if (!isCandidate(step)) continue;
    const isClamped = registersOf(step.inputs).some((each) => clamped.has(each));
    if (flow.steps.length > MOST_NODES && !isClamped) continue;
    const { uses } = flow.follow(step.outputs);
    if (uses.length === 0) roles[step.site].droppable = "always";
    else if (uses.every(isFollowed) && reachesExit(block, new Set(uses.map((use) => use.block))))
      roles[step.site].droppable = isClamped ? "clamped" : "maybe";
  }
}

/** The uses that the tracing service is sure to tell of. */
const isFollowed = ({ step }: Reader): boolean => step.op === "access" || step.op === "branch";

function reachesExit(start: BasicBlock, avoided: Set<BasicBlock>): boolean {
  const reached = new Set(avoided.has(start) ? [] : [start]);
  for (const { successors } of reached) {
    if (successors.length === 0) return true;
    for (const next of successors) if (!avoided.has(next)) reached.add(next);
  }
  return false;
}
