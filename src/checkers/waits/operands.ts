/** Finds where a product's registers may be changed after its `wgmma.fence`. Whether they are is then asked as the kernel runs. */
import type { KernelView } from "../../compiler/hooks.ts";
import { type IrFunction, type Node, type Register, registersOf } from "../../compiler/ir.ts";
import { ONLY_MOVES } from "./sums.ts";

/**
 * The compiler moves arithmetic across a fence at will, so only values count that cannot have been there before it: those
 * loaded since, and those made from a product's since. Each has the node that changed it, or is a product's as it came.
 */
type Fresh = Map<Register, Node | "product">;

function sourcesOf(node: Node): Register[] {
  if (node.op === "matrix") return node.staged.flatMap((register) => register ?? []);
  return node.op === "compute" ? registersOf(node.inputs.slice(0, node.name.startsWith("selp") ? 2 : undefined)) : [];
}

function pass(fresh: Fresh, node: Node): void {
  const isLoad = node.op === "access" && node.facts.space !== "local" && !node.facts.cached && !node.facts.constant;
  const origins = sourcesOf(node).flatMap((register) => fresh.get(register) ?? []);
  const moves = node.op === "compute" && ONLY_MOVES.test(node.name);
  const inherited = moves ? (origins.find((each) => each !== "product") ?? origins.at(0)) : origins.length > 0 && node;
  const origin = isLoad ? node : inherited;
  for (const output of node.outputs) {
    if (origin) fresh.set(output, origin);
    else fresh.delete(output);
  }
}

/** For each such node, the `issue` sites of the products that may come next with no fence between. */
export function findLateChanges({ sites }: KernelView, fn: IrFunction): Map<Node, Set<number>> {
  const found = new Map<Node, Set<number>>();
  if (!sites.some(({ async }) => async?.queue === "mma")) return found;
  const entries = new Map<number, Fresh>([[0, new Map()]]);
  for (const stale = new Set([0]); stale.size > 0; ) {
    const index = Math.min(...stale);
    stale.delete(index);
    const fresh = new Map(entries.get(index));
    for (const node of fn.blocks[index].nodes) {
      const facts = node.op === "async" ? sites[node.site].async : undefined;
      if (node.op !== "async" || facts?.queue !== "mma") pass(fresh, node);
      else if (facts.step === "fence") fresh.clear();
      else if (facts.step === "complete")
        for (const register of registersOf(node.inputs)) fresh.set(register, "product");
      else if (facts.step === "issue") {
        const origins = registersOf(node.inputs).flatMap((register) => fresh.get(register) ?? []);
        const change = origins.find((each) => each !== "product");
        if (change) found.set(change, (found.get(change) ?? new Set()).add(node.site));
      }
    }
    for (const { index: next } of fn.blocks[index].successors) {
      const known = entries.get(next);
      const adds = ([register, origin]: [Register, Node | "product"]): boolean =>
        !known?.has(register) || (known.get(register) === "product" && origin !== "product");
      const added = [...fresh].filter(adds);
      if (known && added.length === 0) continue;
      entries.set(next, new Map([...(known ?? []), ...added]));
      stale.add(next);
    }
  }
  return found;
}
