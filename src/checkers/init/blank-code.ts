/**
 * Keeps, beside each register that may be blank, the lanes in which it is. That is scalar work, so correct code that
 * carries blanks along stays fast. They go to the tracing service only where one is stored, used, or taken apart.
 */
import { dataflowOf } from "../../compiler/analysis/dataflow.ts";
import type { KernelView } from "../../compiler/hooks.ts";
import {
  type BasicBlock,
  type Node,
  type NodeOf,
  nodesOf,
  type Register,
  registerOf,
  registersOf,
  type Source,
  type Terminator,
} from "../../compiler/ir.ts";
import type { FunctionContext } from "../../compiler/lower/context.ts";
import type { Values } from "../../compiler/lower/values.ts";
import { CURRENT, callOut, FRAME, MASK } from "../../compiler/support/current.ts";
import { Strand } from "../../machine/abi.ts";
import type { Inflow } from "../../services/tracing/code.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { type Blanks, findBlanks, passageOf, passingThrough, SHUFFLED, stepOver } from "./blank-registers.ts";
import { WarpShuffledBlanks } from "./layout.ts";
import { CALLOUTS } from "./unset-values.ts";
import type { UnsetVariables } from "./unset-variables.ts";

/** The low word has the lanes that are blank, and the high word those of them that have been computed with. */
interface BlankLanes {
  /** Known only once the code for it is emitted. */
  bits: I64;
}

const NO_LANES: BlankLanes = { bits: i64.const(0) };
const ALL_LANES: BlankLanes = { bits: i64.const(2 ** 32 - 1) };

const inBothWords = (lanes: I32): I64 => i64.mul(i64.unsigned(lanes), 2 ** 32 + 1);
const worked = (bits: I64): I64 => i64.or(bits, i64.shl(bits, 32));

const shuffleBlanks = (module: ModuleBuilder): Callable<"i64"> =>
  module.function("shuffleBlanks", { mask: "i32", staged: "i64" }, "i64", (f, { mask, staged }) => {
    const [strand, moved] = [f.let("i64", CURRENT.strand), f.let("i64", 0)];
    f.set(staged, i64.and(staged, inBothWords(Strand.arrived.load(strand))));
    f.if(i64.eqz(staged), () => f.return(moved));
    f.eachBit(mask, (lane) => {
      const source = i64.unsigned(i32.load(element(strand, lane, 4), Strand.sourceLanes.offset));
      f.set(moved, i64.or(moved, i64.shl(i64.and(i64.shr_u(staged, source), 2 ** 32 + 1), i64.unsigned(lane))));
    });
    f.return(moved);
  });

export function blankInflow(kernel: KernelView, context: FunctionContext, unset: UnsetVariables): Inflow | undefined {
  const entries = findBlanks(context.fn, context.liveness);
  return entries && new BlankCode(kernel, context, unset, entries);
}

class BlankCode implements Inflow {
  readonly registers: Register[] = [];
  awaitsLoop = false;
  /** What each node and terminator hands over. */
  private readonly handed = new Map<Node | Terminator, Register[]>();
  private readonly homes = new Map<Register, number>();
  private readonly neverWritten: Set<Register>;
  private knownOfLibraries: Set<Register> | undefined;
  private readonly pending: (() => void)[] = [];
  /** In the block that is being lowered. */
  private block: BasicBlock;
  private blanks: Blanks;
  private lanes = new Map<Register, BlankLanes>();
  private written = new Set<Register>();

  constructor(
    private readonly kernel: KernelView,
    private readonly context: FunctionContext,
    private readonly unset: UnsetVariables,
    private readonly entries: Blanks[],
  ) {
    const { fn, layout } = context;
    this.neverWritten = new Set(entries[0].keys());
    for (const { outputs } of nodesOf(fn)) for (const output of outputs) this.neverWritten.delete(output);
    for (const block of fn.blocks) this.planHandOvers(block);
    for (const register of new Set(entries.flatMap((blanks) => [...blanks.keys()]))) {
      if (register === SHUFFLED || this.neverWritten.has(register)) continue;
      this.homes.set(register, layout.laneBitsBeside(register));
      layout.laneBitsBeside(register);
    }
    [this.block, this.blanks] = [fn.blocks[0], new Map(entries[0])];
    for (const register of entries[0].keys()) this.define(register, ALL_LANES);
  }

  follow(node: Node | Terminator, step: number, values: Values): void {
    for (const register of this.handed.get(node) ?? []) this.handOver(node, register, step);
    if (!("outputs" in node)) return this.endBlock();
    const { from, to } = passingThrough(node, this.block);
    const inputs = from.map((source) => this.lanesOf(source));
    const result = inputs.every((each) => each === NO_LANES) ? NO_LANES : this.pass(node, inputs, values);
    stepOver(this.blanks, node, this.block);
    for (const output of node.outputs) this.define(output, NO_LANES);
    for (const output of to) this.define(output, result);
  }

  settle(): void {
    for (const emit of this.pending.splice(0)) emit();
    this.awaitsLoop = false;
  }

  private planHandOvers(block: BasicBlock): void {
    const blanks = new Map(this.entries[block.index]);
    for (const node of [...block.nodes, block.terminator]) {
      const handed = [...new Set(registersOf(this.takenBy(node, block)))].filter((each) => blanks.has(each));
      if (handed.length > 0) this.handed.set(node, handed);
      this.registers.push(...handed);
      if ("outputs" in node) stepOver(blanks, node, block);
    }
  }

  /** A register with no value on any path is the compiler's filling, or already reported, unless it steers the thread. */
  private takenBy(node: Node | Terminator, block: BasicBlock): Source[] {
    const { never, uses } = this.unset;
    const isMeant = (source: Source): boolean => !never.has(registerOf(source) ?? Number.NaN);
    const steering = (sources: Source[]): Source[] => (uses.size > 0 ? sources.filter(isMeant) : sources);
    if (!("outputs" in node)) return "site" in node ? steering(node.inputs.slice(-1)) : [];
    if (node.op === "shuffle") return steering(node.inputs.slice(0, 1));
    if (node.op === "access") return [...steering(node.inputs.slice(0, 1)), ...node.inputs.slice(1).filter(isMeant)];
    if ((node.op !== "compute" && node.op !== "put") || passingThrough(node, block).from.length > 0) return [];
    // Narrow arguments are inserted one by one into a word that starts blank.
    const isFilling =
      node.op === "compute" && node.name === "bfi.b32" && registerOf(node.inputs[1]) === node.outputs[0];
    return (isFilling ? node.inputs.slice(0, 1) : node.inputs).filter(isMeant);
  }

  private handOver(node: Node | Terminator, register: Register, step: number): void {
    const { f, module, fn } = this.context;
    const lanes = this.lanesOf({ register });
    if (lanes === NO_LANES) return;
    const siteOf = (at: Node | Terminator): number =>
      "site" in at && at.site !== undefined ? at.site : this.kernel.addSite(fn, at as Node);
    const site = siteOf(this.blanks.get(register)?.firstWork ?? node);
    const isOfLibrary = Number(this.ofLibraries().has(register));
    this.pending.push(() => {
      const [blank, computed] = [lanes.bits, i64.shr_u(lanes.bits, 32)].map((word) => i32.and(i32.wrap(word), MASK));
      f.rarely(blank, () =>
        f.emit(callOut(module, CALLOUTS.blank)(site, isOfLibrary, step, register, blank, computed)),
      );
    });
  }

  /** The registers whose values, where they have any, may come from a toolkit header. */
  private ofLibraries(): Set<Register> {
    if (this.knownOfLibraries) return this.knownOfLibraries;
    const { fn, scope } = this.context;
    const isCopy = (node: Node): boolean =>
      node.op === "compute" && passageOf(node) !== "works" && registersOf(node.inputs).length > 0;
    const isOwn = ({ position }: Node): boolean =>
      position !== undefined && scope.locations(fn.linked.module, { ...position, inlinedAt: undefined }).length > 0;
    const made = [...nodesOf(fn)].filter(
      (node) => (node.op === "compute" || "site" in node) && !isCopy(node) && !isOwn(node),
    );
    this.knownOfLibraries = dataflowOf(fn).ahead(made.flatMap(({ outputs }) => outputs));
    return this.knownOfLibraries;
  }

  private pass(node: Node, inputs: BlankLanes[], values: Values): BlankLanes {
    const { module } = this.context;
    if (node.op === "shuffle") return this.later(() => shuffleBlanks(module)(MASK, inputs[0].bits));
    const passage = node.op === "compute" ? passageOf(node) : "copies";
    if (node.op === "compute" && passage === "selects") return this.select(node, inputs, values);
    if (passage === "and" || passage === "or") return this.combine(node, passage, inputs, values);
    const blank = inputs.filter((each) => each !== NO_LANES);
    if (passage === "copies" && blank.length === 1) return blank[0];
    const union = this.later(() => i64.or(...blank.map(({ bits }) => bits)));
    return passage === "works" ? this.later(() => worked(union.bits)) : union;
  }

  private select(node: NodeOf<"compute">, [a, b, condition]: BlankLanes[], values: Values): BlankLanes {
    const chosen = a === b ? i32.const(0) : this.bitsOf(node.inputs[2], values);
    return this.later(() =>
      i64.or(i64.xor(b.bits, i64.and(i64.xor(a.bits, b.bits), inBothWords(chosen))), worked(condition.bits)),
    );
  }

  /** A blank predicate matters unless the other one settles the result. */
  private combine(node: Node, logic: "and" | "or", inputs: BlankLanes[], values: Values): BlankLanes {
    const terms = [0, 1]
      .filter((at) => inputs[at] !== NO_LANES)
      .map((at) => ({ own: inputs[at], other: inputs[1 - at], bits: this.bitsOf(node.inputs[1 - at], values) }));
    const passing = ({ other, bits }: (typeof terms)[number]): I64 =>
      inBothWords(i32.or(logic === "and" ? bits : i32.not(bits), i32.wrap(other.bits)));
    return this.later(() => i64.or(...terms.map((term) => i64.and(term.own.bits, passing(term)))));
  }

  private bitsOf(predicate: Source, values: Values): I32 {
    if (!values.isDeferred(predicate)) return values.bits(predicate);
    const [bits, read] = [this.context.f.let("i32", 0), values.reader(predicate)];
    values.defer([], (chunk) => {
      chunk.gather(bits, read(chunk)[0]);
      return [];
    });
    this.awaitsLoop = true;
    return bits;
  }

  private later(compute: () => I64): BlankLanes {
    const lanes = { ...NO_LANES };
    this.pending.push(() => {
      lanes.bits = this.context.f.let("i64", compute());
    });
    return lanes;
  }

  private define(register: Register, lanes: BlankLanes): void {
    this.lanes.set(register, lanes);
    if (register === SHUFFLED || this.homes.has(register)) this.written.add(register);
  }

  private lanesOf(source: Source): BlankLanes {
    if (!("register" in source) || !this.blanks.has(source.register)) return NO_LANES;
    const { register } = source;
    if (this.neverWritten.has(register)) return ALL_LANES;
    const lanes = this.lanes.get(register) ?? this.later(() => i64.load(...this.homeOf(register)));
    this.lanes.set(register, lanes);
    return lanes;
  }

  private homeOf(register: Register): [base: I64, offset: number] {
    const home = this.homes.get(register);
    return home === undefined ? [CURRENT.warp, WarpShuffledBlanks.offset] : [FRAME, home];
  }

  private endBlock(): void {
    const { f, fn, liveness } = this.context;
    const { index, successors } = this.block;
    const isWanted = (register: Register): boolean =>
      register === SHUFFLED ? this.entries[successors[0].index].has(register) : liveness.isLiveOut(index, register);
    for (const register of [...this.written].filter(isWanted)) {
      const [lanes, [base, offset]] = [this.lanes.get(register) ?? NO_LANES, this.homeOf(register)];
      this.pending.push(() => {
        const old = f.let("i64", i64.load(base, offset));
        f.emit(i64.store(base, i64.xor(old, i64.and(i64.xor(old, lanes.bits), inBothWords(MASK))), offset));
      });
    }
    [this.block, this.blanks] = [fn.blocks[index + 1], new Map(this.entries[index + 1])];
    [this.lanes, this.written] = [new Map(), new Set()];
  }
}
