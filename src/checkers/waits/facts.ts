import type { KernelFacts, Root } from "../../machine/compiled.ts";

export interface WaitFacts {
  /** The log2 of the bytes that one cell covers: the narrowest piece that an operation moves. */
  granule: number;
  /** The `issue` sites of copies that an mbarrier counts, and that belong to no group. */
  counted: number[];
  /** The spaces in which ordinary stores are remembered, because a bulk copy or a product may come after them. */
  fenced: Record<"global" | "shared", boolean>;
  /** Blocks may order each other through global memory. */
  signals: boolean;
  /** Pointers whose accesses clash only if a launch gives them one allocation. */
  aliases: [own: Root, other: Root][];
}

/** Undefined for a kernel with no asynchronous operation. */
export const waitFacts = ({ plugins }: KernelFacts): WaitFacts | undefined => plugins.waits as WaitFacts | undefined;
