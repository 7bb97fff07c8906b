/** The sizes with which a kernel compares its threads' positions. */
import type { LaunchView } from "../../engine/checker.ts";
import { pointerAt, unsignedAt } from "../../engine/roots.ts";
import type { Root } from "../../machine/compiled.ts";
import type { AddressSpace } from "../../machine/memory.ts";

/** A constant, a parameter by its offset, a word in memory, or a product. */
export type Size = number | { parameter: number } | { root: Root; offset: number } | { factors: Size[] };

export interface Guards {
  /** For x and for y. */
  sizes: Size[][];
  /** Of those for x, the ones that are compared with a position that depends on the block too. */
  acrossBlocks: Size[];
  /** The bytes of its narrowest access to global memory. */
  narrowest: number;
}

const wordAt = (bytes: Uint8Array, offset: number): number => unsignedAt(bytes, offset, 4);

/** NaN where it cannot be told. */
export function valueOfSize(size: Size, view: LaunchView, memory: AddressSpace): number {
  const { parameters } = view.launch;
  if (typeof size === "number") return size;
  if ("parameter" in size) return wordAt(parameters, size.parameter);
  if ("factors" in size) return size.factors.reduce<number>((all, each) => all * valueOfSize(each, view, memory), 1);
  const allocation = view.resolve(size.root);
  if (!allocation) return Number.NaN;
  const [kind, at] = size.root.split(" ");
  const offset = size.offset + (kind === "parameter" ? pointerAt(parameters, Number(at)) - allocation.address : 0);
  return offset >= 0 && offset + 4 <= allocation.size ? wordAt(memory.view(allocation, offset, 4), 0) : Number.NaN;
}
