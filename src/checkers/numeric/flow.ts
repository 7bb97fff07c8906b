/** Which values a float can have been made from, regardless of where in the kernel. */
import type { Root } from "../../machine/compiled.ts";
import type { ProductFlow } from "../../services/tracing/layout.ts";
import type { Format } from "./formats.ts";

/** A register, a memory space, or the exchange of a call or a service. */
export interface Vertex {
  sources: number[];
  /** Values come to it from other threads. */
  crosses?: boolean;
  /** Known where arithmetic writes it. */
  format?: Format;
  /** The operations that write it, by number. */
  operations?: number[];
  /** The pointers through which it is loaded from global memory. */
  roots?: Root[];
}

/** An instruction that can make a NaN or an infinity. */
export interface Arithmetic {
  site: number;
  /** Also `domain`, where a maths function picks a constant NaN, and `argument`, where it looks at what it was given. */
  opcode: string;
  /** For those two, a number for the call of that function. */
  call?: number;
  /** For `mma`, its place in `NumericFacts.products`. */
  product?: number;
  /** -1 for a constant. */
  operands: { vertex: number; format: Format }[];
  format: Format;
}

export interface NumericFacts {
  /** Only those from which a value can reach global memory. */
  vertices: Record<number, Vertex>;
  operations: Arithmetic[];
  products: ProductFlow[];
  /** By site, the operations of the atomics that add floats. */
  atomics: Record<number, number>;
  /** By site, the vertices of the values that a store to global memory writes. */
  stores: Record<number, number[]>;
}

/** An operation whose result can reach a value, and whether it can do so from another thread. */
export interface Upstream {
  operation: number;
  crosses: boolean;
}

/** Nearest first: the vertices from which a value can come within its thread, and those from which it can come from others. */
function behind({ vertices }: NumericFacts, start: number[]): [own: Set<number>, foreign: Set<number>] {
  const [own, foreign] = [new Set(start), new Set<number>()];
  for (const at of own)
    for (const source of vertices[at]?.sources ?? []) (vertices[at].crosses ? foreign : own).add(source);
  for (const at of foreign) for (const source of vertices[at]?.sources ?? []) foreign.add(source);
  return [own, foreign];
}

export const rootsBehind = (facts: NumericFacts, start: number[]): Root[] =>
  behind(facts, start).flatMap((reached) => [...reached].flatMap((at) => facts.vertices[at]?.roots ?? []));

export function upstreamOf(facts: NumericFacts, start: number[]): Upstream[] {
  const { vertices } = facts;
  const [own, foreign] = behind(facts, start);
  const operationsIn = (reached: Set<number>, crosses: boolean): Upstream[] =>
    [...reached].flatMap((at) => vertices[at]?.operations ?? []).map((operation) => ({ operation, crosses }));
  return [...operationsIn(own, false), ...operationsIn(foreign, true)];
}

/** A store has no float type of its own, so this looks at the last arithmetic before it. */
export function formatsOf({ vertices }: NumericFacts, start: number[]): Format[] {
  const [reached, formats] = [new Set(start), new Set<Format>()];
  for (const at of reached) {
    const { format, sources = [] } = vertices[at] ?? {};
    if (format) formats.add(format);
    else for (const source of sources) reached.add(source);
  }
  return [...formats];
}
