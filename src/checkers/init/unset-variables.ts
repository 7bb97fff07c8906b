/**
 * For a variable with no value, nvcc reads a register that nothing writes. It does so in correct code too, on paths
 * where the value does not matter, so only a value that is undefined on every path is a fault by the code alone.
 */
import { dataflowOf } from "../../compiler/analysis/dataflow.ts";
import {
  accessesOf,
  type IrFunction,
  type Node,
  nodesOf,
  type Register,
  registerOf,
  registersOf,
} from "../../compiler/ir.ts";
import { firstWords } from "../../compiler/matrix/product-code.ts";

const ARITHMETIC = /^(?:add|sub|mul|mad|fma|div|min|max|neg|abs|sqrt|rsqrt|rcp|setp|cvt)\./;

type IsUndefined = (register: Register | undefined) => boolean;

const isProduct = (node: Node): boolean => node.op === "matrix" && node.routine.name.startsWith("matrix.mma.");

function givesUndefined(node: Node, isUndefined: IsUndefined): boolean {
  if (node.op === "matrix" && "product" in node.routine && isProduct(node)) {
    const { c, metadata } = firstWords(node.routine.product);
    return node.staged.slice(c, metadata).every(isUndefined);
  }
  if (node.op !== "compute") return false;
  const inputs = node.inputs.map((input) => isUndefined(registerOf(input)));
  if (node.name.startsWith("selp.")) return inputs[2] || (inputs[0] && inputs[1]);
  if (node.name.startsWith("mov.") || node.name.includes("x2")) return inputs.every(Boolean);
  return ARITHMETIC.test(node.name) && inputs.includes(true);
}

function undefinedRegisters(fn: IrFunction): Set<Register> {
  const nodes = [...nodesOf(fn)];
  const left = new Set(fn.kinds.keys());
  const isUndefined: IsUndefined = (register) => register !== undefined && left.has(register);
  for (let before = -1; before !== left.size; ) {
    before = left.size;
    for (const node of nodes) {
      if (node.outputs.some(isUndefined) && !givesUndefined(node, isUndefined))
        for (const output of node.outputs) left.delete(output);
    }
  }
  return left;
}

export interface UnsetVariables {
  /** The registers that have no value on any path. */
  never: Set<Register>;
  /** The stores and atomics whose value is always worked out from one, each with the first step of that. */
  uses: Map<Node, Node>;
}

export function findUnsetVariables(fn: IrFunction): UnsetVariables {
  const never = undefinedRegisters(fn);
  const isWork = (node: Node): boolean =>
    isProduct(node) || (node.op === "compute" && ARITHMETIC.test(node.name) && !node.name.startsWith("cvt."));
  const steps = [...nodesOf(fn)].filter((node) => never.has(node.outputs[0]) && isWork(node));
  const found = new Map<Node, Node>();
  for (const access of steps.length > 0 ? accessesOf(fn) : []) {
    const behind = dataflowOf(fn).behind(registersOf(access.inputs.slice(1)).filter((each) => never.has(each)));
    const step = steps.find(({ outputs }) => outputs.some((output) => behind.has(output)));
    if (step && access.facts.space !== "local") found.set(access, step);
  }
  return { never, uses: found };
}
