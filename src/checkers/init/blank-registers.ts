/**
 * A variable that gets its value on only some paths is a register that may be read before it is written: a blank.
 * This finds where blanks can be, and how each instruction treats one.
 */
import type { Liveness } from "../../compiler/analysis/liveness.ts";
import {
  type BasicBlock,
  type IrFunction,
  type Node,
  type NodeOf,
  type Register,
  registerOf,
  registersOf,
  type Source,
} from "../../compiler/ir.ts";
import { describeComputation } from "../../services/tracing/computations.ts";

/** How a computation gives a result that is wholly blank or not at all. Others may give one that is so in part. */
export type Passage = "copies" | "selects" | "works" | "and" | "or" | undefined;

export function passageOf(node: NodeOf<"compute">): Passage {
  const { rule, words, inputWidths, outputWidths } = describeComputation(node);
  switch (rule) {
    case "move":
      return inputWidths.length === 1 ? "copies" : undefined;
    case "resize":
      return outputWidths[0] <= inputWidths[0] ? "copies" : undefined;
    case "and":
    case "or":
      return outputWidths[0] === 1 ? rule : undefined;
    case "union":
      return "copies";
    case "select":
      return "selects";
    case "halves":
      return words[0] === "cvt" ? undefined : "works";
    case "compare":
    case "sum":
    case "toggle":
    case "product":
    case "arithmetic":
      return "works";
    default:
      return undefined;
  }
}

export interface Blank {
  /** The first instruction that may have computed with it. */
  firstWork: Node | undefined;
}

export type Blanks = Map<Register, Blank>;

/** Stands for the staging plane through which a shuffle passes its value. */
export const SHUFFLED: Register = -1;

const stagesShuffle = (node: Node, { nodes, terminator, successors }: BasicBlock): boolean =>
  terminator.op === "meet" &&
  successors[0].nodes[0]?.op === "shuffle" &&
  node === nodes.findLast(({ op }) => op === "put");

/** The inputs from which a wholly blank value passes to the outputs. */
export function passingThrough(node: Node, block: BasicBlock): { from: Source[]; to: Register[] } {
  if (node.op === "shuffle") return { from: [{ register: SHUFFLED }], to: node.outputs.slice(0, 1) };
  if (node.op === "put" && stagesShuffle(node, block)) return { from: node.inputs, to: [SHUFFLED] };
  return { from: node.op === "compute" && passageOf(node) ? node.inputs : [], to: node.outputs };
}

export function stepOver(blanks: Blanks, node: Node, block: BasicBlock): void {
  const reads = node.op === "shuffle" || node.inputs.some((input) => blanks.has(registerOf(input) ?? Number.NaN));
  const { from = [], to = node.outputs } = reads ? passingThrough(node, block) : {};
  const read = registersOf(from).flatMap((register) => blanks.get(register) ?? []);
  for (const register of node.outputs) blanks.delete(register);
  if (node.op === "shuffle") blanks.delete(SHUFFLED);
  if (read.length === 0) return;
  const own = node.op === "compute" && passageOf(node) === "works" ? node : undefined;
  const firstWork = read.find((blank) => blank.firstWork)?.firstWork ?? own;
  for (const register of to) blanks.set(register, { firstWork });
}

/** By block, the blanks at its start. Undefined if the function has none. */
export function findBlanks({ blocks }: IrFunction, liveness: Liveness): Blanks[] | undefined {
  const entries = blocks.map((): Blanks => new Map());
  for (const register of liveness.crossing)
    if (liveness.isLiveIn(0, register)) entries[0].set(register, { firstWork: undefined });
  if (entries[0].size === 0) return undefined;
  const stale = blocks.map(({ index }) => index === 0);
  for (let index = 0; index >= 0; index = stale.indexOf(true)) {
    const [block, blanks] = [blocks[index], new Map(entries[index])];
    stale[index] = false;
    for (const node of block.nodes) stepOver(blanks, node, block);
    for (const { index: next } of block.successors) {
      for (const [register, blank] of blanks) {
        const known = entries[next].get(register);
        const isNew = !known || (blank.firstWork && !known.firstWork);
        if (!isNew || (register !== SHUFFLED && !liveness.isLiveIn(next, register))) continue;
        entries[next].set(register, blank);
        stale[next] = true;
      }
    }
  }
  return entries;
}
