import { type IrFunction, type Node, nodesOf, type Register, registersOf, type Source } from "../ir.ts";

const DEEPEST_ANCHOR = 16;

/** Which registers are computed from which, regardless of where. Memory breaks a chain; a shuffle does not. */
export class Dataflow {
  private readonly sources = new Map<Register, Register[]>();
  private readonly results = new Map<Register, Register[]>();
  /** Undefined for a register that is written in several places. */
  private readonly definitions = new Map<Register, Node | undefined>();

  private knownDeciding: Set<Register> | undefined;

  constructor(private readonly fn: IrFunction) {
    for (const node of nodesOf(fn)) {
      for (const output of node.outputs) this.definitions.set(output, this.definitions.has(output) ? undefined : node);
      for (const input of feeding(node)) {
        for (const output of node.outputs) {
          link(this.sources, output, input);
          link(this.results, input, output);
        }
      }
    }
  }

  /** Nothing for a register that is written in several places. */
  definitionOf(register: Register): Node | undefined {
    return this.definitions.get(register);
  }

  /** These registers and all that they are computed from. */
  behind(registers: Register[]): Set<Register> {
    return closure(registers, this.sources);
  }

  /** The registers on which control flow depends. */
  deciding(): Set<Register> {
    this.knownDeciding ??= this.behind(this.fn.blocks.flatMap(({ terminator }) => registersOf(terminator.inputs)));
    return this.knownDeciding;
  }

  /** These registers and all that is computed from them. */
  ahead(registers: Register[]): Set<Register> {
    return closure(registers, this.results);
  }

  /** An address as what it is counted from and a constant distance, seen through copies and additions. */
  anchor(address: Source, offset: number, depth = 0): { base: string; offset: number } {
    if ("constant" in address) return { base: "", offset: offset + Number(BigInt.asIntN(64, address.constant)) };
    const node = depth < DEEPEST_ANCHOR ? this.definitions.get(address.register) : undefined;
    if (node?.op === "parameter") return { base: `parameter ${node.offset}`, offset };
    if (node?.op === "symbol") return { base: node.root, offset };
    if (node?.op === "compute") {
      const [from, by] = node.inputs;
      if (node.name.startsWith("mov.") && !by) return this.anchor(from, offset, depth + 1);
      if (node.name.startsWith("add.") && "constant" in by)
        return this.anchor(from, offset + Number(BigInt.asIntN(32, by.constant)), depth + 1);
    }
    return { base: `register ${address.register}`, offset };
  }
}

const FLOWS = new WeakMap<IrFunction, Dataflow>();

export function dataflowOf(fn: IrFunction): Dataflow {
  const flow = FLOWS.get(fn) ?? new Dataflow(fn);
  FLOWS.set(fn, flow);
  return flow;
}

function feeding(node: Node): Register[] {
  if (node.op === "shuffle") return node.value === undefined ? [] : [node.value];
  return node.op === "compute" ? registersOf(node.inputs) : [];
}

function link(edges: Map<Register, Register[]>, from: Register, to: Register): void {
  if (!edges.get(from)?.push(to)) edges.set(from, [to]);
}

function closure(start: Register[], edges: Map<Register, Register[]>): Set<Register> {
  const reached = new Set(start);
  for (const register of reached) for (const next of edges.get(register) ?? []) reached.add(next);
  return reached;
}
