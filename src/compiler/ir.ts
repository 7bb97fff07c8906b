/** A function as basic blocks of nodes, with PTX's many forms reduced to a few. */

import type { AccessFacts, Home, Root } from "../machine/compiled.ts";
import type { SourcePosition } from "../ptx/module.ts";
import type { LinkedFunction } from "./linked.ts";
import type { Routine } from "./matrix/routines.ts";
import type { Kind, Operation } from "./operations/operation.ts";

export type Register = number;
export type Source = { register: Register } | { constant: bigint; kind: Kind; root?: Root };

export const registerOf = (source: Source | undefined): Register | undefined =>
  source && "register" in source ? source.register : undefined;

export const registersOf = (sources: Source[]): Register[] => sources.flatMap((source) => registerOf(source) ?? []);

/** Planes through which values reach other lanes, services and other frames. */
export type Area = "staging" | "results" | "frame" | "callee";

export type ShuffleMode = "up" | "down" | "bfly" | "idx";

interface Flow {
  outputs: Register[];
  inputs: Source[];
}

export type Effect =
  /** `name` is the opcode with its modifiers. */
  | { op: "compute"; name: string; operation: Operation; site?: number }
  /** `home` is the parameter that the address of the parameters is taken for. */
  | { op: "special"; name: string; home?: Home }
  | { op: "parameter"; offset: number; bytes: number; signed: boolean }
  /** The address of a global or constant variable, by its place in the kernel's symbol table. */
  | { op: "symbol"; slot: number; root: Root }
  | { op: "localObject"; offset: number; bytes: number }
  /** Inputs are the address, then the values to store. */
  | { op: "access"; site: number; facts: AccessFacts; offset: number; signed: boolean }
  | { op: "put"; area: Area; plane: number; onlyActive: boolean }
  | { op: "take"; area: Area; plane: number }
  /** Moves staging plane 0 among the lanes. Inputs are PTX's b and c; `value` is the register that was staged. */
  | { op: "shuffle"; site: number; mode: ShuffleMode; value: Register | undefined }
  | { op: "service"; site: number }
  /** Turns the staging planes into its outputs. `staged` has the registers that filled them. */
  | { op: "matrix"; routine: Routine; staged: (Register | undefined)[] }
  /** The fields of the first lane's matrix descriptor, from its two words. */
  | { op: "descriptor" }
  | { op: "fence"; site: number }
  /** Waits for the launch before this one, which it may have overtaken. */
  | { op: "awaitGrid" }
  /** Its site says which step it is. */
  | { op: "async"; site: number }
  /** Sets up the callee's frame. */
  | { op: "enter"; site: number; callee: LinkedFunction };

export type Node = Effect & Flow & { position?: SourcePosition };
export type NodeOf<Op extends Effect["op"]> = Extract<Node, { op: Op }>;

export type Exit =
  | { op: "jump" }
  /** Goes to the first successor where its input is true. */
  | { op: "branch"; site: number }
  | { op: "return" }
  | { op: "exit" }
  | { op: "stop"; site: number }
  /** Inputs are the barrier's number, its thread count (0 for all) and the vote. */
  | { op: "barrier"; site: number }
  /** Inputs are the member mask and the vote. */
  | { op: "meet"; site: number }
  | { op: "call"; site: number; callee: LinkedFunction };

export type Terminator = Exit & { inputs: Source[] };

export interface BasicBlock {
  /** Its place in the order of execution, once the blocks are ordered. */
  index: number;
  nodes: Node[];
  terminator: Terminator;
  successors: BasicBlock[];
}

/** Blocks `header` to `latch`, whose jump back is the loop's only one. */
export interface Loop {
  header: number;
  latch: number;
}

export interface IrFunction {
  linked: LinkedFunction;
  blocks: BasicBlock[];
  loops: Loop[];
  kinds: Kind[];
  localBytes: number;
  /** How many planes its arguments or results take. */
  exchangePlanes: number;
}

export function* nodesOf({ blocks }: IrFunction): Generator<Node> {
  for (const block of blocks) yield* block.nodes;
}

export const accessesOf = (fn: IrFunction): NodeOf<"access">[] =>
  [...nodesOf(fn)].filter((node) => node.op === "access");

export const accessesIn = (blocks: BasicBlock[]): NodeOf<"access">[] =>
  blocks.flatMap(({ nodes }) => nodes.filter((node) => node.op === "access"));

export const calleesOf = ({ blocks }: IrFunction): LinkedFunction[] =>
  blocks.flatMap(({ terminator }) => (terminator.op === "call" ? [terminator.callee] : []));

export const hasNamedBarrier = ({ blocks }: IrFunction): boolean =>
  blocks.some(
    ({ terminator: { op, inputs } }) => op === "barrier" && !("constant" in inputs[1] && inputs[1].constant === 0n),
  );

/** Lanes that jump here are finished at once, and need not wait their turn. */
export const onlyExits = (block: BasicBlock): boolean => block.nodes.length === 0 && block.terminator.op === "exit";
