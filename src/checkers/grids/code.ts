import { dataflowOf } from "../../compiler/analysis/dataflow.ts";
import type { Instrumenter } from "../../compiler/hooks.ts";
import { type IrFunction, nodesOf, type Register, registersOf, type Source } from "../../compiler/ir.ts";
import { bytesOf, mayBeIn, type Root } from "../../machine/compiled.ts";
import type { Guards, Size } from "./sizes.ts";

const DEEPEST = 6;
/** Enough for a kernel's guards, where its unrolled loops may compare with many more constants. */
const MOST_SIZES = 8;

function sizeOf(fn: IrFunction, source: Source, depth = 0): Size | undefined {
  if ("constant" in source) return Number(source.constant);
  const flow = dataflowOf(fn);
  const node = depth < DEEPEST ? flow.definitionOf(source.register) : undefined;
  if (node?.op === "parameter") return { parameter: node.offset };
  if (node?.op === "access" && node.facts.kind === "load" && node.outputs.length === 1) {
    const { base, offset } = flow.anchor(node.inputs[0], node.offset);
    return /^(?:parameter|variable) /.test(base) ? { root: base as Root, offset } : undefined;
  }
  if (node?.op !== "compute" || !/^(?:mov|cvt|mul\.lo|mul\.wide)\.[bsu]/.test(node.name)) return undefined;
  const factors = node.inputs.flatMap((input) => sizeOf(fn, input, depth + 1) ?? []);
  return factors.length === node.inputs.length ? { factors } : undefined;
}

function comparedWith(fn: IrFunction, positions: Set<Register>): Size[] {
  const sizes = [...nodesOf(fn)].flatMap((node) => {
    if (node.op !== "compute" || !/^setp\.[lg]/.test(node.name)) return [];
    if (!registersOf(node.inputs).some((register) => positions.has(register))) return [];
    // The compiler turns `i >= 1000` into `i > 999`.
    const isLast = /^setp\.(?:gt|le)\./.test(node.name);
    return node.inputs.slice(0, 2).flatMap((input) => {
      const size = sizeOf(fn, input);
      return typeof size === "number" && isLast ? size + 1 : (size ?? []);
    });
  });
  const distinct = [...new Map(sizes.map((size) => [JSON.stringify(size), size])).values()];
  const constants = distinct.filter((size) => typeof size === "number").sort((a, b) => b - a);
  return [...distinct.filter((size) => typeof size !== "number"), ...constants.slice(0, MOST_SIZES)];
}

const madeFrom = (fn: IrFunction, special: string): Set<Register> =>
  dataflowOf(fn).ahead(
    [...nodesOf(fn)].flatMap((node) => (node.op === "special" && node.name === special ? node.outputs : [])),
  );

/** Emits nothing. */
export const instrument: Instrumenter = ({ functions: [kernel], sites }) => ({
  facts(): Guards {
    const [x, y, block] = ["%tid.x", "%tid.y", "%ctaid.x"].map((special) => madeFrom(kernel, special));
    const widths = sites.flatMap(({ access }) =>
      access && mayBeIn(access, "global") && !access.constant ? bytesOf(access) : [],
    );
    return {
      narrowest: Math.min(...new Set(widths)),
      sizes: [x, y].map((positions) => comparedWith(kernel, positions)),
      acrossBlocks: comparedWith(kernel, new Set([...x].filter((register) => block.has(register)))),
    };
  },
});
