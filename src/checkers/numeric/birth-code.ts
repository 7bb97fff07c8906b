/**
 * Looks for results that are not finite. A few operations share one test, and only when it fails does a helper sort
 * out which of them gave birth, and which only passed on what they were given.
 */
import type { FunctionHooks } from "../../compiler/hooks.ts";
import { type BasicBlock, type Node, type NodeOf, registersOf, type Terminator } from "../../compiler/ir.ts";
import type { Chunk } from "../../compiler/lower/chunk.ts";
import { type FunctionContext, siteRecord } from "../../compiler/lower/context.ts";
import type { Values } from "../../compiler/lower/values.ts";
import type { Quad } from "../../compiler/operations/operation.ts";
import { CURRENT, callOut, MASK } from "../../compiler/support/current.ts";
import { Warp } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import {
  type Expr,
  f32x4,
  f64x2,
  type I32,
  type I64,
  i32,
  i32x4,
  i64,
  typed,
  type V128,
  v128,
} from "../../wasm/wat.ts";
import { CALLOUTS } from "./callouts.ts";
import type { Arithmetic } from "./flow.ts";
import type { FlowBuilder } from "./flow-builder.ts";
import { bitsOf, type Format } from "./formats.ts";
import { LastTold, MOST_OPERANDS, VECTOR_BYTES, WorkerValues } from "./layout.ts";
import { exceeds, hasNewSpecials, wordsOf } from "./special-code.ts";

/** More would keep too many operands in registers. */
const OPERATIONS_PER_TEST = 6;
/** Their result is not finite if any operand is not, so the operand needs no test of its own. */
const PASSES_ON = new Set(["add", "sub", "mul", "fma", "mad"]);

const PARAMETERS = {
  operation: "i32",
  site: "i64",
  first: "i32",
  lanes: "i32",
  a: "v128",
  b: "v128",
  c: "v128",
  result: "v128",
} as const;

/** The vectors hold the lanes from `first`. With -1 for that, they hold one value for all of `lanes`. */
function noteBirths(module: ModuleBuilder, from: Format, to: Format): Callable<"none"> {
  return module.function(
    `births.${from}.${to}`,
    PARAMETERS,
    undefined,
    (f, { operation, site, first, lanes, a, b, c, result }) => {
      const { worker, warp } = CURRENT;
      const becomes = (past: "finite" | "infinite"): V128 =>
        v128.andnot(exceeds(result, to, past), v128.or(...[a, b, c].map((operand) => exceeds(operand, from, past))));
      const born = f.let("i32", i32x4.bitmask(v128.or(becomes("finite"), becomes("infinite"))));
      f.if(i32.eqz(born), () => f.return());
      f.if(i32.ge_s(first, 0), () => f.set(lanes, i32.and(lanes, i32.shl(born, first))));
      const event = i32.or(i32.shl(operation, 1), v128.any_true(becomes("infinite")));
      const who = f.let("i64", i64.or(i64.shl(i64.unsigned(event), 32), i64.unsigned(Warp.firstThread.load(warp))));
      const told = f.let("i32", i32.select(i64.eq(LastTold.who.load(site), who), LastTold.lanes.load(site), 0));
      f.if(i32.eqz(i32.and(lanes, i32.not(told))), () => f.return());
      f.emit(
        LastTold.who.store(site, who),
        LastTold.lanes.store(site, i32.or(told, lanes)),
        ...[a, b, c, result].map((words, index) =>
          v128.store(worker, words, WorkerValues.offset + index * VECTOR_BYTES),
        ),
        callOut(module, CALLOUTS.born)(operation, lanes),
      );
    },
  );
}

interface Result {
  number: number;
  operation: Arithmetic;
  inputs: Quad[];
  output: Quad;
}

const wordOf = (value: Expr): I32 =>
  value.type === "i64" ? i32.wrap(i64.shr_u(typed("i64", value), 32)) : typed("i32", value);

const isSelect = ({ inputs }: Node): boolean => inputs.length === 3;
const argumentsAmong = <Value>(node: Node, values: Value[]): Value[] =>
  values.slice(0, 2).filter((_, at) => "register" in node.inputs[at]);

export class BirthTests implements FunctionHooks {
  private readonly pending: Result[] = [];
  private readonly chosen: { node: Node; lanes?: I32 }[] = [];

  constructor(
    private readonly context: FunctionContext,
    private readonly flow: FlowBuilder,
  ) {}

  scalarResult(node: Node, inputs: Expr[], [output]: Expr[]): void {
    const number = this.flow.numbers.get(node);
    if (number === undefined || this.flow.nanInputs.has(node)) return;
    if (this.flow.facts.operations[number].opcode !== "argument") return this.testScalar(number, inputs, output);
    for (const input of argumentsAmong(node, inputs)) this.testScalar(number, [i32.const(0)], input);
  }

  private testScalar(number: number, inputs: Expr[], output: Expr): void {
    const { infinity, shifts } = bitsOf(this.flow.facts.operations[number].format);
    const word = wordOf(output);
    const isSpecial = shifts.map((shift) => i32.eq(i32.and(word, infinity << shift), infinity << shift));
    const spread = (value: Expr): V128 => i32x4.splat(wordOf(value));
    this.context.f.rarely(i32.or(...isSpecial), () =>
      this.note(number, i32.const(-1), inputs.map(spread), spread(output)),
    );
  }

  vectorResult(node: Node, chunk: Chunk, inputs: Quad[], [output]: Quad[]): void {
    const number = this.flow.numbers.get(node);
    if (number === undefined) return;
    const operation = this.flow.facts.operations[number];
    const addAlone = (value: Quad): unknown =>
      this.pending.push({ number, operation, inputs: [[v128.zero]], output: value });
    if (operation.opcode === "argument") for (const input of argumentsAmong(node, inputs)) addAlone(input);
    else if (operation.opcode !== "domain") this.pending.push({ number, operation, inputs, output });
    else if (isSelect(node)) addAlone(this.flow.nanInputs.get(node) === 0 ? inputs[2] : [v128.not(inputs[2][0])]);
    if (this.pending.length >= OPERATIONS_PER_TEST) this.chunkEnd(chunk);
  }

  matrixResult(node: NodeOf<"matrix">, sums: I64): void {
    const number = this.flow.numbers.get(node);
    if (number === undefined) return;
    const { f, module } = this.context;
    const { product = 0, format } = this.flow.facts.operations[number];
    f.rarely(hasNewSpecials(module, this.flow.facts.products[product], format)(sums), () =>
      f.emit(callOut(module, CALLOUTS.product)(number, i64.toNumber(sums))),
    );
  }

  /** Constant NaNs that are not chosen in the fused loop wait for the end of the block, when the arguments have been seen. */
  noteConstant(node: Node, values: Values): void {
    const input = this.flow.nanInputs.get(node);
    if (input === undefined) return;
    if (!isSelect(node)) this.chosen.push({ node });
    else if (node.inputs.every((source) => values.linear(source)?.form === "uniform")) {
      const bits = values.bits(node.inputs[2]);
      this.chosen.push({ node, lanes: this.context.f.let("i32", input === 0 ? bits : i32.not(bits)) });
    }
  }

  blockEnd(terminator: Terminator, values: Values): void {
    for (const { node, lanes = this.lanesKeeping(node, terminator, values) } of this.chosen.splice(0)) {
      const active = this.context.f.let("i32", i32.and(MASK, lanes));
      const number = this.flow.numbers.get(node) ?? 0;
      this.context.f.rarely(active, () => this.note(number, i32.const(-1), [v128.zero], i32x4.splat(-1), active));
    }
  }

  /** A constant is often moved in ahead of a branch, on one side of which it is then replaced. */
  private lanesKeeping({ outputs: [register] }: Node, terminator: Terminator, values: Values): I32 {
    const { fn, liveness } = this.context;
    const block = fn.blocks.find((each) => each.terminator === terminator);
    if (terminator.op !== "branch" || !block) return MASK;
    const keeps = ({ index, nodes, successors }: BasicBlock): boolean => {
      if (!liveness.isLiveIn(index, register)) return false;
      const reads = nodes.some(({ inputs }) => registersOf(inputs).includes(register));
      return reads || successors.every((next) => next.index > index && keeps(next));
    };
    const taken = values.bits(terminator.inputs[0]);
    const [ifTaken, otherwise] = block.successors.map((next) => (keeps(next) ? -1 : 0));
    return i32.or(i32.and(taken, ifTaken), i32.and(i32.not(taken), otherwise));
  }

  chunkEnd(chunk: Chunk): void {
    const results = this.pending.splice(0);
    if (results.length === 0) return;
    const passedOn = results.flatMap(({ operation, inputs }) => (PASSES_ON.has(operation.opcode) ? inputs.flat() : []));
    const tested = results.filter(({ output }) => !passedOn.includes(output[0]));
    chunk.ifAny(this.notFinite(tested.length > 0 ? tested : results), () => {
      for (const { number, inputs, output } of results)
        this.note(number, chunk.firstLane, inputs.map(wordsOf), wordsOf(output));
    });
  }

  /** A sum is not finite if any term is not, and only then is it not cancelled by itself. */
  private notFinite(results: Result[]): V128 {
    const inFormat = (format: Format): V128[] =>
      results.flatMap(({ operation, output }) => (operation.format === format ? output : []));
    const sums = (
      [
        ["f32", f32x4],
        ["f64", f64x2],
      ] as const
    ).flatMap(([format, { add, sub }]) => {
      const terms = inFormat(format);
      const sum = terms.length > 0 && this.context.bind("v128", add(...terms));
      return sum ? sub(sum, sum) : [];
    });
    const halves = results.filter(({ operation: { format } }) => format !== "f32" && format !== "f64");
    return v128.or(...sums, ...halves.map(({ operation, output }) => exceeds(output[0], operation.format, "finite")));
  }

  private note(number: number, first: I32, inputs: V128[], output: V128, lanes: I32 = MASK): void {
    const { f, module } = this.context;
    const { site, operands, format } = this.flow.facts.operations[number];
    const padded = Array.from({ length: MOST_OPERANDS }, (_, index) => inputs[index] ?? inputs[0]);
    f.emit(noteBirths(module, operands[0].format, format)(number, siteRecord(site), first, lanes, ...padded, output));
  }
}
