/** What workers saw, as plain data. The main thread, which knows the allocations, turns it into findings. */

import type { Outline } from "../findings/finding.ts";
import { joinOutlines } from "../findings/outline.ts";
import type { Death } from "./api.ts";
import type { Decoded } from "./faults.ts";
import type { Refusal } from "./refusals.ts";

/** A block by its linear index, and a thread by its linear index in the block. */
export interface Thread {
  block: number;
  thread: number;
}

export type Place =
  | { space: "global"; region: number; offset: number }
  | { space: "shared"; variable: number; offset: number }
  | { space: "local"; offset: number };

export interface Waiter {
  site: number;
  thread: Thread;
  threads: number;
  on: "barrier" | "lanes" | "memory";
}

/** What is known of an incident of each kind. A checker adds its own kinds by declaration merging. */
export interface Details {
  /** Addresses are generic, so that they show their space. */
  fault: {
    address: bigint;
    /** The address as an offset into the object that its pointer came from. */
    target: Decoded;
    lowest: bigint;
    highest: bigint;
    death: Death | undefined;
    freed: boolean;
    outline: Outline;
  };
  /** An argument of `printf` that is no string in device memory. */
  "bad-string": { address: bigint; unterminated: boolean };
  /** `unstarted` is given where the whole launch stands still, and not just one block. */
  deadlock: { waiters: Waiter[]; unstarted?: number };
  /** `advancing`: when its time ran out, blocks were finishing or a loop's counter was nearing its end. */
  hang: { advancing: boolean };
  stop: object;
  assert: { condition: string; file: string; line: number };
  refusal: { refusal: Refusal };
  "bad-free": { address: number; twice: boolean };
  "out-of-range": { what: "texture" | "surface"; coordinates: number[]; extent: number[] };
  index: { index: number; extent: number };
  "invalid-handle": { what: "texture" | "surface" };
}

export type Detail = { [Kind in keyof Details]: { kind: Kind } & Details[Kind] }[keyof Details];

export interface Incident<Kind extends Detail["kind"] = Detail["kind"]> {
  /** Equal for incidents of one cause. */
  key: string;
  site: number;
  /** The site with the user's line: `site` itself, or the call that led to it. */
  blamed: number;
  /** The earliest thread in launch order, of which `detail` speaks. */
  first: Thread;
  count: number;
  threads: number;
  detail: Detail & { kind: Kind };
}

export const precedes = (a: Thread, b: Thread): boolean =>
  a.block < b.block || (a.block === b.block && a.thread < b.thread);

/** Adds an incident to those of its cause, with the same result in whatever order they come. */
export function mergeIncident(known: Map<string, Incident>, added: Incident): void {
  const other = known.get(added.key);
  if (!other) {
    known.set(added.key, added);
    return;
  }
  const [kept, dropped] = precedes(added.first, other.first) ? [added, other] : [other, added];
  known.set(added.key, { ...kept, count: kept.count + dropped.count, threads: kept.threads + dropped.threads });
  if (kept.detail.kind !== "fault" || dropped.detail.kind !== "fault") return;
  widenFault(kept.detail, dropped.detail);
}

type Fault = Incident<"fault">["detail"];

export function widenFault(
  fault: Fault,
  { lowest, highest, death, outline }: Omit<Fault, "kind" | "address" | "target">,
): void {
  fault.outline = joinOutlines(fault.outline, outline);
  if (lowest < fault.lowest) fault.lowest = lowest;
  if (highest > fault.highest) fault.highest = highest;
  fault.death ??= death;
}
