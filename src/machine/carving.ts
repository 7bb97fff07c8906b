/** How a program's own allocator has divided its allocations, and which accesses that allows. */

import { countLeading } from "../findings/bisect.ts";
import type { Origin } from "./allocation.ts";
import type { AccessKind } from "./compiled.ts";

export const PERMITS: Record<AccessKind, number> = { load: 1, store: 2, atomic: 4 };
export const PERMITS_ALL = PERMITS.load | PERMITS.store | PERMITS.atomic;

/** A range of addresses. A `heap` may be used only where a `region` lies in it; a `label` has no bounds to keep. */
export interface Part {
  readonly id: number;
  readonly kind: "heap" | "region" | "label";
  readonly start: number;
  readonly end: number;
  readonly name?: string;
  readonly permits: number;
  /** The range that a region was taken from. */
  readonly heap?: { start: number; end: number };
}

/** A stretch in which one part is the innermost. */
export interface Segment {
  readonly start: number;
  readonly end: number;
  readonly part: Part;
}

/** The parts at one moment. It never changes, so work is judged by how things stood when it was issued. */
export interface Carving {
  /** In order, and plain data. */
  readonly segments: readonly Segment[];
  originOf(part: Part): Origin | undefined;
}

export interface Trespass {
  kind: "overrun" | "unregistered" | "forbidden";
  /** The region that was left, or else the part that refuses the access. */
  part: Part;
  address: number;
  /** The region that an overrun lands in. */
  victim?: Part;
}

export function segmentsOf(parts: readonly Part[]): Segment[] {
  const segments: Segment[] = [];
  const open: Part[] = [];
  let at = 0;
  const advance = (to: number): void => {
    for (let part = open.at(-1); part && at < to; part = open.at(-1)) {
      const end = Math.min(part.end, to);
      if (end > at) segments.push({ start: at, end, part });
      at = Math.max(at, end);
      if (part.end <= to) open.pop();
    }
    at = to;
  };
  for (const part of parts.toSorted((a, b) => a.start - b.start || b.end - a.end || a.id - b.id)) {
    advance(part.start);
    open.push(part);
  }
  advance(Number.POSITIVE_INFINITY);
  return segments;
}

/** The index of the first segment that ends after an address. */
export const indexAt = (segments: readonly Segment[], address: number): number =>
  countLeading(segments, ({ end }) => end <= address);

export function partAt(segments: readonly Segment[], address: number): Part | undefined {
  const segment = segments[indexAt(segments, address)];
  return segment && segment.start <= address ? segment.part : undefined;
}

function allows({ permits }: Part, access: AccessKind): boolean {
  const both = PERMITS.load | PERMITS.store;
  return (permits & PERMITS[access]) !== 0 || (access === "atomic" && (permits & both) === both);
}

/** The first of these bytes that lies in no region of a heap, or whose part does not permit the access. */
export function refusalOf(
  segments: readonly Segment[],
  start: number,
  end: number,
  access?: AccessKind,
): Trespass | undefined {
  for (let index = indexAt(segments, start); index < segments.length && segments[index].start < end; index++) {
    const { part } = segments[index];
    const address = Math.max(start, segments[index].start);
    if (part.kind === "heap") return { kind: "unregistered", part, address };
    if (access && !allows(part, access)) return { kind: "forbidden", part, address };
  }
  return undefined;
}

/** For bytes reached through a pointer into `owner`. */
export function overrunOf(segments: readonly Segment[], start: number, end: number, owner: Part): Trespass | undefined {
  if (start >= owner.start && end <= owner.end) return undefined;
  const address = start < owner.start ? start : Math.max(start, owner.end);
  const there = partAt(segments, address);
  return { kind: "overrun", part: owner, address, victim: there?.kind === "region" ? there : undefined };
}
