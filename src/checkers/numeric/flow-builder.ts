import type { KernelView } from "../../compiler/hooks.ts";
import { type IrFunction, type Node, type NodeOf, nodesOf, registersOf } from "../../compiler/ir.ts";
import { mayBeIn, type Space } from "../../machine/compiled.ts";
import { productFlowOf } from "../../services/tracing/matrix-flows.ts";
import { type Domains, findDomains } from "./domains.ts";
import type { Arithmetic, NumericFacts, Vertex } from "./flow.ts";
import { type Format, isFormat } from "./formats.ts";
import { MOST_OPERANDS } from "./layout.ts";

const GIVES_BIRTH = new Set("add sub mul fma mad div rcp sqrt rsqrt sin cos lg2 ex2 cvt".split(" "));
const MOVES_BITS = /^(?:mov|selp|slct|prmt|and|or|xor|lop3|bfi|shf|shl|shr)\.|^cvt\.u\d+\.u\d+$/;

const [SHARED, LOCAL, CALLS] = [0, 1, 2];
const MEMORIES: Record<Space, number[]> = { global: [], shared: [SHARED], local: [LOCAL], generic: [SHARED, LOCAL] };

/** Builds a kernel's flow, and numbers the operations whose results can reach global memory. */
export class FlowBuilder {
  readonly facts: NumericFacts = { vertices: {}, operations: [], products: [], atomics: {}, stores: {} };
  readonly numbers = new Map<Node, number>();
  /** For the moves and selects of a constant NaN, the input that has it. */
  readonly nanInputs = new Map<Node, number>();
  private readonly vertices: Vertex[] = [];
  /** By vertex: each numbers an operation that writes it. */
  private readonly writers = new Map<number, (() => number)[]>();
  private readonly products = new Map<string, number>();
  private readonly sites = new Map<string, number>();
  private count = CALLS + 1;
  /** What has been staged for the next service, and the vertex of the last one's results. */
  private staged: number[] = [];
  private served = CALLS;

  constructor(private readonly kernel: KernelView) {
    this.vertex(SHARED).crosses = true;
    for (const fn of kernel.functions) {
      const base = this.count;
      this.count += fn.kinds.length;
      for (const node of nodesOf(fn)) this.add(fn, node, base);
      this.addDomains(fn, findDomains(fn, base), base);
    }
    if (this.writers.size > 0 || this.facts.operations.length > 0) this.keepUpstream();
  }

  /** Whether a NaN that is born in the kernel can be among what a site stores. */
  watches(site: number): boolean {
    return this.facts.operations.length > 0 && site in this.facts.stores;
  }

  private vertex(at: number): Vertex {
    this.vertices[at] ??= { sources: [] };
    return this.vertices[at];
  }

  private link(targets: number[], sources: number[], known?: Partial<Vertex>): void {
    for (const target of targets) Object.assign(this.vertex(target), known).sources.push(...sources);
  }

  private add(fn: IrFunction, node: Node, base: number): void {
    const placed = (registers: number[]): number[] => registers.map((register) => base + register);
    switch (node.op) {
      case "compute": {
        const format = formatOf(node);
        if (!format && !MOVES_BITS.test(node.name)) return;
        this.link(placed(node.outputs), placed(registersOf(node.inputs)), format && { format });
        if (format && givesBirth(node))
          this.write(base + node.outputs[0], () => this.numberComputation(fn, node, base));
        return;
      }
      case "access": {
        const values = this.throughAtomic(node, placed(registersOf(node.inputs.slice(1))));
        this.link(placed(node.outputs), MEMORIES[node.facts.space]);
        for (const vertex of mayBeIn(node.facts, "global") ? placed(node.outputs).map((at) => this.vertex(at)) : [])
          vertex.roots = [...new Set([...(vertex.roots ?? []), ...node.facts.roots])];
        this.link(MEMORIES[node.facts.space], values);
        if (values.length > 0 && mayBeIn(node.facts, "global")) this.facts.stores[node.site] = values;
        return;
      }
      case "shuffle":
        this.staged = [];
        return this.link([base + node.outputs[0]], placed(node.value === undefined ? [] : [node.value]), {
          crosses: true,
        });
      case "put":
        if (node.area === "staging") this.staged.push(...placed(registersOf(node.inputs)));
        else this.link([CALLS], placed(registersOf(node.inputs)));
        return;
      case "service":
        return this.serve();
      case "matrix": {
        const { routine } = node;
        const sums = "product" in routine ? routine.product.types.d.replace("f16", "f16x2") : "";
        this.serve(isFormat(sums) ? sums : undefined);
        const vertex = this.served;
        if ("product" in routine && isFormat(sums))
          this.write(vertex, () => {
            const product =
              this.products.get(routine.name) ?? this.facts.products.push(productFlowOf(routine.product)) - 1;
            this.products.set(routine.name, product);
            const operands = Array.from({ length: MOST_OPERANDS }, () => ({ vertex, format: sums }));
            return this.number(node, { site: this.siteOf(fn, node), opcode: "mma", operands, format: sums, product });
          });
        return this.link(placed(node.outputs), [vertex]);
      }
      case "take":
        return this.link(placed(node.outputs), [node.area === "results" ? this.served : CALLS]);
    }
  }

  private write(vertex: number, number: () => number): void {
    this.writers.set(vertex, [...(this.writers.get(vertex) ?? []), number]);
  }

  /** What an atomic leaves in memory is a sum of its own, if it adds floats. */
  private throughAtomic(node: NodeOf<"access">, values: number[]): number[] {
    const [name, format = ""] = node.facts.operation ?? [];
    if (!name?.startsWith("add") || !isFormat(format)) return values;
    const vertex = this.count++;
    const operands = [0, 1].map(() => ({ vertex, format }));
    const operation = this.number(node, { site: node.site, opcode: "add", operands, format });
    this.link([vertex], [...values, ...MEMORIES[node.facts.space]], { format });
    this.facts.atomics[node.site] = operation;
    this.write(vertex, () => operation);
    return [vertex];
  }

  private addDomains(fn: IrFunction, { choices, looks }: Domains, base: number): void {
    const watched = new Set<number>();
    const watchArguments = (call: number, site: number, format: Format): void => {
      for (const [look, its] of watched.has(call) ? [] : looks) {
        const seen = look.op === "compute" && look.name.endsWith("f64") ? "f64" : "f32";
        if (its === call)
          this.number(look, { site, opcode: "argument", operands: [{ vertex: -1, format }], format: seen, call });
      }
      watched.add(call);
    };
    for (const [node, { call, format, input }] of choices) {
      this.vertex(base + node.outputs[0]).format = format;
      this.write(base + node.outputs[0], () => {
        const site = this.siteOf(fn, node);
        watchArguments(call, site, format);
        this.nanInputs.set(node, input);
        // It is told of by a mask of lanes, which reads as a float's NaN.
        return this.number(node, { site, opcode: "domain", operands: [{ vertex: -1, format }], format: "f32", call });
      });
    }
  }

  private serve(format?: Format): void {
    this.served = this.count++;
    this.link([this.served], this.staged.splice(0), {
      crosses: true,
      format,
    });
  }

  private keepUpstream(): void {
    const reached = new Set(Object.values(this.facts.stores).flat());
    for (const at of reached) {
      const vertex = this.vertices[at];
      if (!vertex) continue;
      this.facts.vertices[at] = vertex;
      for (const source of vertex.sources) reached.add(source);
      vertex.operations = this.writers.get(at)?.map((number) => number());
    }
  }

  /** An unrolled loop repeats one instruction of one line many times, and they share a site. */
  private siteOf(fn: IrFunction, node: Node): number {
    const key = `${fn.linked.index} ${"name" in node ? node.name : node.op} ${JSON.stringify(node.position)}`;
    const site = this.sites.get(key) ?? this.kernel.addSite(fn, node);
    this.sites.set(key, site);
    return site;
  }

  private numberComputation(fn: IrFunction, node: NodeOf<"compute">, base: number): number {
    const operands = node.inputs.map((input, index) => ({
      vertex: "register" in input ? base + input.register : -1,
      format: formatsIn(node).inputs[index] as Format,
    }));
    const format = formatOf(node) as Format;
    return this.number(node, { site: this.siteOf(fn, node), opcode: opcodeOf(node), operands, format });
  }

  private number(node: Node, operation: Arithmetic): number {
    this.numbers.set(node, this.facts.operations.length);
    return this.facts.operations.push(operation) - 1;
  }
}

const opcodeOf = ({ name }: NodeOf<"compute">): string => name.slice(0, name.indexOf("."));

/** By the instruction's own types: a conversion names its result's and then its operands'. */
function formatsIn({ name, inputs }: NodeOf<"compute">): { output: string; inputs: string[] } {
  const parts = name.split(".");
  const last = parts[parts.length - 1];
  return { output: parts[0] === "cvt" ? parts[parts.length - 2] : last, inputs: inputs.map(() => last) };
}

function formatOf(node: NodeOf<"compute">): Format | undefined {
  const { output, inputs } = formatsIn(node);
  const computes = !/^(?:mov|selp|slct|set|setp|testp)\./.test(node.name) && inputs.every(isFormat);
  return computes && isFormat(output) ? output : undefined;
}

/** A conversion can overflow only to a narrower format. */
function givesBirth(node: NodeOf<"compute">): boolean {
  const { output, inputs } = formatsIn(node);
  const isWidening = opcodeOf(node) === "cvt" && (output === "f64" || (output === "f32" && inputs[0] !== "f64"));
  return GIVES_BIRTH.has(opcodeOf(node)) && !isWidening;
}
