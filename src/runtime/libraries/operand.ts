import type { Stride } from "../memory/buffers.ts";
import type { ElementType } from "./elements.ts";

export type Access = "read" | "write" | "update";

/** A run of elements that a routine uses. */
export interface Operand {
  /** The parameter's name. */
  name: string;
  address: number;
  type: ElementType;
  /** From the first element to the last. */
  count: number;
  /** In elements, when there are gaps. */
  stride?: Stride;
  /** It has gaps that no `stride` describes, which keep what they held. */
  hasUnknownGaps?: boolean;
  /** In bytes, where it is more than an element. */
  alignment?: number;
}
