/** Finds the scattered accesses that are `array[index]`, which need no 64-bit address for each lane. */
import { type BasicBlock, type Node, type NodeOf, type Register, registerOf, type Source } from "../ir.ts";
import type { Shapes } from "./shapes.ts";

/** `origin + scale·index`, with a uniform origin and a 32-bit index. */
export interface Indexed {
  origin: Source;
  index: Source;
  /** A power of two. */
  scale: number;
  signed: boolean;
}

type Scaled = Omit<Indexed, "origin">;

const LARGEST_SCALE = 2n ** 16n;

function powerOfTwo(source: Source): number | undefined {
  const value = "constant" in source ? source.constant : 0n;
  return value > 0n && value <= LARGEST_SCALE && (value & (value - 1n)) === 0n ? Number(value) : undefined;
}

export function findIndexed({ nodes }: BasicBlock, shapes: Shapes): Map<Node, Indexed> {
  const found = new Map<Node, Indexed>();
  const scaled = new Map<Register | undefined, Scaled>();
  const indexed = new Map<Register | undefined, Indexed>();
  const isUniform = (source: Source): boolean => {
    const shape = "register" in source ? shapes.of(source.register) : undefined;
    return shape === undefined || (shape !== "varying" && shape.form === "uniform");
  };

  function describe({ name, inputs: [a, b, c] }: NodeOf<"compute">): (Scaled & { origin?: Source }) | undefined {
    const [, widening, sign] = /^(cvt\.[su]64|mul\.wide|mad\.wide)\.([su])32$/.exec(name) ?? [];
    if (widening) {
      const scale = b ? powerOfTwo(b) : 1;
      if (!scale || (c && !isUniform(c))) return undefined;
      return { index: a, scale, signed: sign === "s", origin: c };
    }
    if (name === "shl.b64" && "constant" in b && b.constant < 16n) {
      const inner = scaled.get(registerOf(a));
      return inner?.scale === 1 ? { ...inner, scale: 2 ** Number(b.constant) } : undefined;
    }
    if (!/^add\.[su]64$/.test(name)) return undefined;
    const [origin, other] = isUniform(a) ? [a, b] : [b, a];
    const inner = scaled.get(registerOf(other));
    return inner && isUniform(origin) ? { ...inner, origin } : undefined;
  }

  const definedAt = new Map<Register | undefined, number>();
  const madeAt = new Map<Source, number>();
  const isIntact = (source: Source): boolean => (definedAt.get(registerOf(source)) ?? -1) < (madeAt.get(source) ?? 0);
  for (const [position, node] of nodes.entries()) {
    const address = node.op === "access" ? indexed.get(registerOf(node.inputs[0])) : undefined;
    if (address && isIntact(address.index) && isIntact(address.origin)) found.set(node, address);
    const isVarying = node.op === "compute" && shapes.of(node.outputs[0]) === "varying";
    const result = isVarying ? describe(node) : undefined;
    for (const output of node.outputs) {
      definedAt.set(output, position);
      scaled.delete(output);
      indexed.delete(output);
    }
    if (!result) continue;
    for (const input of node.inputs) if (!madeAt.has(input)) madeAt.set(input, position);
    if (result.origin) indexed.set(node.outputs[0], { ...result, origin: result.origin });
    else scaled.set(node.outputs[0], result);
  }
  return found;
}
