import type { AccessFacts, KernelFacts } from "../../machine/compiled.ts";

/**
 * How the order that a kernel's fences and strong accesses make is followed: `live`, by a call-out for each, or from a
 * `journal`, when a conflict asks for it.
 */
export type Following = "live" | "journal";

/** Undefined for a kernel that orders accesses by plain barriers and warp syncs alone. */
export const followingOf = ({ plugins }: KernelFacts): Following | undefined => plugins.order as Following | undefined;

/** So that workers hold a journal's gates briefly, an access is checked before it is entered, unless its check depends on its effect. */
export const isCheckedFirst = (following: Following | undefined, { kind, acquires }: AccessFacts): boolean =>
  following === "journal" && (kind === "load" || (kind === "atomic" && !acquires));
