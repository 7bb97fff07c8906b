/** Writes addresses as the formulas that `ownership.ts` works out at each launch. */
import { dataflowOf } from "../../compiler/analysis/dataflow.ts";
import { livenessOf } from "../../compiler/analysis/liveness.ts";
import { accessesOf, type IrFunction, type Node, type Register, type Source } from "../../compiler/ir.ts";
import { bytesOf, isStrong } from "../../machine/compiled.ts";
import { COORDINATES } from "./facts.ts";
import type { Place, Step } from "./ownership.ts";
import type { Access } from "./spared.ts";

const EXTENTS = COORDINATES.map((name) => name.replace("%", "%n"));
const LONGEST_CHAIN = 64;

const COPY = /^(?:mov\.[bsu](?:32|64)|cvt\.[su]32\.[su]64)$/;
const WIDENING = /^cvt\.[su]64\.([su])32$/;
const ARITHMETIC = /^(add|sub|or|shl|(?:mul|mad)\.(?:lo|wide))\.([bsu])(32|64)$/;

interface Formula {
  step: Step;
  operands: Formula[];
  /** Its place among the steps, once some access needs it. */
  index?: number;
}

const leaf = (step: Step): Formula => ({ step, operands: [] });
const widened = (sign: string, operand: Formula): Formula => ({
  step: [sign === "s" ? "signed" : "unsigned", 0],
  operands: [operand],
});
const combined = (op: "add" | "sub" | "mul" | "or", ...operands: Formula[]): Formula => ({
  step: [op, 0, 0],
  operands,
});

export class Formulas {
  readonly steps: Step[] = [];
  private readonly own: Set<Access>;
  private readonly known = new Map<Register, Formula | undefined>();
  private readonly indexes = new Map<string, number>();

  constructor(private readonly kernel: IrFunction) {
    this.own = new Set(accessesOf(kernel));
  }

  /** Nothing unless all are ordinary accesses, by the kernel's own function, whose addresses have formulas. */
  placesOf(accesses: Access[]): Place[] | undefined {
    const formulas: Formula[] = [];
    for (const access of accesses) {
      const { facts, inputs } = access;
      const isOrdinary = !isStrong(facts) && !facts.cached && facts.issue === undefined && facts.space !== "generic";
      const address = isOrdinary && this.own.has(access) ? this.of(inputs[0], 0) : undefined;
      if (!address) return undefined;
      formulas.push(facts.space === "shared" ? widened("u", address) : address);
    }
    return accesses.map(({ facts, offset }, at) => ({ step: this.list(formulas[at]), offset, bytes: bytesOf(facts) }));
  }

  private list(formula: Formula): number {
    if (formula.index !== undefined) return formula.index;
    const operands = formula.operands.map((operand) => this.list(operand));
    const step = operands.length > 0 ? ([formula.step[0], ...operands] as Step) : formula.step;
    formula.index = this.indexes.get(step.join()) ?? this.steps.push(step) - 1;
    this.indexes.set(step.join(), formula.index);
    return formula.index;
  }

  private of(source: Source, depth: number): Formula | undefined {
    if ("constant" in source)
      return leaf(["constant", Number(BigInt.asIntN(source.kind === "b64" ? 64 : 32, source.constant))]);
    const { register } = source;
    if (!this.known.has(register)) {
      this.known.set(register, undefined);
      const node = dataflowOf(this.kernel).definitionOf(register);
      const isAlwaysSet = !livenessOf(this.kernel).isLiveIn(0, register);
      if (node?.outputs.length === 1 && isAlwaysSet && depth < LONGEST_CHAIN)
        this.known.set(register, this.resultOf(node, depth + 1));
    }
    return this.known.get(register);
  }

  private resultOf(node: Node, depth: number): Formula | undefined {
    if (node.op === "symbol") return leaf(["symbol", node.root]);
    if (node.op === "parameter")
      return node.bytes < 4 ? undefined : leaf([node.bytes === 8 ? "long" : "word", node.offset]);
    if (node.op === "special") {
      const [coordinate, extent] = [COORDINATES, EXTENTS].map((names) => names.indexOf(node.name));
      return coordinate >= 0 ? leaf(["coordinate", coordinate]) : extent >= 0 ? leaf(["extent", extent]) : undefined;
    }
    if (node.op !== "compute" || ![COPY, WIDENING, ARITHMETIC].some((pattern) => pattern.test(node.name)))
      return undefined;
    const inputs = node.inputs.flatMap((input) => this.of(input, depth) ?? []);
    return inputs.length === node.inputs.length ? computed(node.name, inputs) : undefined;
  }
}

function computed(name: string, inputs: Formula[]): Formula | undefined {
  const [a, b, c] = inputs;
  if (COPY.test(name)) return b ? undefined : a;
  const widening = WIDENING.exec(name);
  if (widening) return widened(widening[1], a);
  const [, operation, sign, bits] = ARITHMETIC.exec(name) ?? [];
  if (operation === "add" || operation === "sub" || operation === "or") return combined(operation, a, b);
  if (operation === "shl") {
    const [op, count] = b.step;
    return op === "constant" && count >= 0 && count < Number(bits)
      ? combined("mul", a, leaf([op, 2 ** count]))
      : undefined;
  }
  const factors = operation.endsWith("wide") ? [widened(sign, a), widened(sign, b)] : [a, b];
  return c ? combined("add", combined("mul", ...factors), c) : combined("mul", ...factors);
}
