import type { LaunchView } from "../../engine/checker.ts";
import type { PreparedKernel } from "../../engine/kernel-store.ts";
import { Region } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import type { Backed } from "../../machine/memory.ts";
import type { Shadow } from "../../machine/shadow.ts";
import { RegionBits } from "./layout.ts";
import { SetBits, setBitsLength } from "./set-bits.ts";

/** The bits of a larger allocation are scanned only when another launch may use it. */
const LONG_SCAN = 2 ** 22;

/** Keeps the set bits of allocations in step with what the host does to them. */
export class SetBitsShadow implements Shadow {
  private readonly setBits: SetBits;
  /** Every byte before this offset was found set. */
  private readonly setUpTo = new WeakMap<Backed, number>();
  private readonly unscanned = new Set<Backed>();

  constructor(private readonly arena: Arena) {
    this.setBits = new SetBits(arena);
  }

  allocate({ kind, region, size }: Backed, take: (bytes: number) => number): void {
    this.arena.set(region, RegionBits.allSet, Number(kind === "registered"));
    this.arena.set(region, RegionBits.setBits, take(setBitsLength(size) + 16));
    this.arena.set(region, RegionBits.unsetBits, take(size));
  }

  hotRange({ region, size }: Backed): [number, number] {
    return [this.arena.get(region, RegionBits.setBits), this.setBits.allSet(region) ? 0 : setBitsLength(size)];
  }

  write({ region }: Backed, offset: number, length: number): void {
    this.setBits.mark(region, offset, length, true);
  }

  copy(to: Backed, toOffset: number, from: Backed, fromOffset: number, length: number): void {
    const isTracked = !this.arena.get(to.region, Region.hostVisible);
    const gaps = isTracked
      ? [...this.unsetRuns(from, fromOffset, length), ...this.untouchedRuns(from, fromOffset, length)]
      : [];
    const parts = isTracked ? [...this.setBits.parts(from.region, fromOffset, fromOffset + length)] : [];
    this.write(to, toOffset, length);
    for (const [at, unsetBits] of parts) this.setBits.markInPart(to.region, at - fromOffset + toOffset, unsetBits);
    for (const [start, end] of gaps) this.setBits.mark(to.region, start - fromOffset + toOffset, end - start, false);
    if (gaps.length + parts.length > 0) this.setUpTo.delete(to);
  }

  uninitialised(allocation: Backed, offset: number, length: number): { first: number; count: number } | undefined {
    let found: { first: number; count: number } | undefined;
    for (const [start, end] of this.unsetRuns(allocation, offset, length)) {
      found ??= { first: start, count: 0 };
      found.count += end - start;
    }
    return found;
  }

  unsetRuns({ region }: Backed, offset: number, length: number): Iterable<[number, number]> {
    return this.arena.get(region, Region.hostVisible) ? [] : this.setBits.gaps(region, offset, offset + length);
  }

  /** Of managed or pinned memory: the pages that neither the host nor the GPU has touched. */
  private *untouchedRuns({ region, data }: Backed, offset: number, length: number): Generator<[number, number]> {
    const { arena } = this;
    if (!arena.get(region, Region.hostVisible) || this.setBits.allSet(region)) return;
    const end = data + offset + length;
    for (let start = arena.nextHole(data + offset); start < end; ) {
      const touched = Math.min(end, arena.nextData(start));
      yield* this.setBits.gaps(region, start - data, touched - data);
      start = touched < end ? arena.nextHole(touched) : end;
    }
  }

  markUnset(allocation: Backed, offset: number, length: number): void {
    if (this.arena.get(allocation.region, Region.hostVisible)) return;
    this.setBits.mark(allocation.region, offset, length, false);
    this.setUpTo.delete(allocation);
  }

  afterLaunch(allocation: Backed): void {
    if (allocation.size < LONG_SCAN) this.noteIfAllSet(allocation);
    else if (!this.setBits.allSet(allocation.region)) this.unscanned.add(allocation);
  }

  beforeLaunch({ globalRoots, hasStrayPointers }: PreparedKernel, resolve: LaunchView["resolve"]): void {
    if (this.unscanned.size === 0) return;
    const reached = globalRoots.map(resolve);
    for (const allocation of this.unscanned) {
      if (!allocation.freedBy && !hasStrayPointers && !reached.includes(allocation)) continue;
      this.unscanned.delete(allocation);
      if (!allocation.freedBy) this.noteIfAllSet(allocation);
    }
  }

  /** Notices that kernels have written all of an allocation, after which loads from it need no check. */
  private noteIfAllSet(allocation: Backed): void {
    const { region, size } = allocation;
    if (this.setBits.allSet(region)) return;
    const resumedAt = this.setUpTo.get(allocation) ?? 0;
    let upTo = this.setBits.nextNotWhole(region, resumedAt, size);
    if (resumedAt > 0 && upTo === size) upTo = this.setBits.nextNotWhole(region, 0, size);
    this.setUpTo.set(allocation, upTo);
    if (upTo === size) this.setBits.mark(region, 0, size, true);
  }
}
