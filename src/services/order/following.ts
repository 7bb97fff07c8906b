import type { KernelFacts } from "../../machine/compiled.ts";

/**
 * How the order that a kernel's fences and strong accesses make is followed: `live`, by a call-out for each, or from a
 * `journal`, when a conflict asks for it.
 */
export type Following = "live" | "journal";

/** Undefined for a kernel that orders accesses by plain barriers and warp syncs alone. */
export const followingOf = ({ plugins }: KernelFacts): Following | undefined => plugins.order as Following | undefined;
