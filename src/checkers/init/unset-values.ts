/** Hands values that were read from unset memory to the tracing service, and takes back those that are copied. */

import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import type { Place, Thread } from "../../engine/incidents.ts";
import { Region } from "../../machine/abi.ts";
import { bytesOf } from "../../machine/compiled.ts";
import { firstLane, lanesIn } from "../../machine/lanes.ts";
import { bitsOfBytes, byteOf, isUsedByStore, type Mark, type Origin } from "../../services/tracing/marks.ts";
import { Taints } from "../../services/tracing/taints.ts";
import { Allowance } from "./allowance.ts";
import { BlankValues, isUsers } from "./blank-values.ts";
import { HostWrites } from "./host-writes.ts";
import { SetBits } from "./set-bits.ts";

export const CALLOUTS = defineCallouts("init", {
  load: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, region, origin) => run.own(UnsetValues).load(site, lanes, region, origin),
  },
  store: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, region, origin) => run.own(UnsetValues).store(site, lanes, region, origin),
  },
  unsetVariable: {
    takes: ["i32", "i32", "i32"],
    handle(run, site, use, lanes) {
      if (!run.block.doomed)
        run.record("unset-variable", { site, thread: run.threadAt(firstLane(lanes)), lanes }, () => ({ use }));
    },
  },
  blank: {
    takes: ["i32", "i32", "i32", "i32", "i32", "i32"],
    handle: (run, site, isOfLibrary, step, register, lanes, computed) =>
      run.own(BlankValues).enter({ site, isOfLibrary: isOfLibrary !== 0 }, step, register, lanes, computed),
  },
});

/** One lane's read of memory that nothing has written. */
class UnsetRead implements Origin {
  constructor(
    private readonly values: UnsetValues,
    readonly site: number,
    readonly thread: Thread,
    readonly place: Place,
    /** Its first byte is set in part. */
    readonly inPart: boolean,
  ) {}

  usedAt(use: number): void {
    this.values.report(this, use);
  }
}

/** What a block has parked in shared and local memory, by word, so that it keeps its origin. */
class Parked {
  readonly words = new Map<number, Mark>();
}

function wholeBytes(bits: number): number {
  let bytes = 0;
  for (let byte = 0; byte < 4; byte++) if (((bits >>> (8 * byte)) & 0xff) === 0xff) bytes |= 1 << byte;
  return bytes;
}

export class UnsetValues {
  /** For each library's read of its own scratch space that was let pass, how often. */
  readonly excused = new Map<number, number>();
  private readonly setBits: SetBits;
  private readonly taints: Taints;
  /** Reads that have been reported, with their uses, so that their values need no more following. */
  private readonly reported = new Map<number, number>();
  private hasUserStore: boolean | undefined;

  constructor(private readonly run: Execution) {
    this.setBits = new SetBits(run.arena);
    this.taints = run.own(Taints);
  }

  load(site: number, all: number, region: number, start: number): void {
    const { run } = this;
    const { access, inLibrary } = run.kernel.facts.sites[site];
    const place = run.placeOf(region, start);
    if (!access || access.operation?.[0] === "exch") return;
    if (place.space === "shared" && run.kernel.facts.shared[place.variable].preset) return;
    const lanes = run.arena.get(region, Region.hostVisible) ? run.own(HostWrites).untouched(all, region, start) : all;
    const { elements, elementBytes, kind } = access;
    // An atomic has set its bytes by now.
    const skipsParts = this.setBits.hasParts(region) && !run.own(Allowance).covers(site);
    const unsetAt = kind === "atomic" ? () => 1 : this.setBits.reader(region, bytesOf(access), skipsParts);
    const isScratch = inLibrary && place.space !== "global" && kind === "load";
    const isExcused = isScratch && (this.excused.has(site) || !this.mayShowScratch());
    const use = kind === "atomic" ? site : this.reported.get(site);
    let [first, fresh]: [UnsetRead | undefined, number] = [undefined, 0];
    for (const lane of lanesIn(lanes)) {
      const unset = unsetAt(start + run.offsets[lane]);
      for (let element = 0; element < elements; element++) {
        const bytes = (unset >>> (element * elementBytes)) & (2 ** elementBytes - 1);
        if (bytes === 0) continue;
        const offset = start + run.offsets[lane] + element * elementBytes;
        const [low, high] = [0, 4].map((byte) => this.unsetBitsOf(region, offset + byte, bytes >> byte));
        const parked = this.parkedAt(region, offset + firstLane(bytes), isScratch);
        if (!parked && (isExcused || use !== undefined)) {
          first ??= this.readOf(site, lane, region, offset);
          fresh |= 1 << lane;
          continue;
        }
        const { origin, computed } = parked ?? { origin: this.readOf(site, lane, region, offset), computed: false };
        if (kind === "atomic") origin.usedAt(site);
        else if (!this.isSpent(origin)) this.taints.arrivalsAt(site, element)[lane] = { origin, computed, low, high };
      }
    }
    if (first) this.report(first, use ?? site, fresh);
  }

  /** A suspect value stays unset where it lands, unless it has been used by leaving the kernel. */
  store(site: number, lanes: number, region: number, start: number): void {
    const { run } = this;
    const { access } = run.kernel.facts.sites[site];
    if (!access || run.arena.get(region, Region.hostVisible)) return;
    const { elementBytes } = access;
    const values = this.taints.leavingAt(site);
    const leavesKernel = run.placeOf(region, start).space === "global";
    const [parked, data] = [run.block.own(Parked).words, run.arena.get(region, Region.data)];
    let keepsParts: boolean | undefined;
    this.setBits.unsetAll(region, elementBytes, (unset) => {
      for (const lane of lanesIn(lanes)) {
        for (const [element, marks] of values.entries()) {
          const mark = marks?.[lane];
          if (!mark || isUsedByStore(mark, leavesKernel) || this.isSpent(mark.origin)) continue;
          const offset = start + run.offsets[lane] + element * elementBytes;
          unset(offset, wholeBytes(mark.low) | (wholeBytes(mark.high) << 4));
          for (let byte = 0; byte < elementBytes; byte++) {
            if (byteOf(mark, byte) % 0xff === 0) continue;
            keepsParts ??= run.own(Allowance).covers(site);
            if (keepsParts) this.setBits.markInPart(region, offset + byte, byteOf(mark, byte));
          }
          for (let at = 0; at < elementBytes && !leavesKernel; at += 4)
            parked.set(Math.floor((data + offset + at) / 4), mark);
        }
      }
    });
  }

  /** A service, such as `printf`, uses these bytes. */
  read(site: number, lane: number, region: number, offset: number, length: number): void {
    if (this.run.arena.get(region, Region.hostVisible) || this.run.block.doomed) return;
    const first = this.setBits.next(region, offset, offset + length, false);
    if (first === offset + length) return;
    const parked = this.parkedAt(region, first, false);
    // A `char` or a `short` is widened, and leaves the rest of an argument's slot as it was.
    if (parked || first === offset || this.run.placeOf(region, 0).space !== "local")
      (parked?.origin ?? this.readOf(site, lane, region, first)).usedAt(site);
  }

  report({ site, thread, place, inPart }: UnsetRead, use: number, lanes?: number): void {
    const { run } = this;
    const { inLibrary, access } = run.kernel.facts.sites[site];
    if (run.block.doomed) return;
    // Libraries read whole tiles of their own scratch space, and work on what they later discard.
    if (inLibrary && access?.kind === "load" && place.space !== "global" && !this.isUserStore(use)) {
      this.excused.set(site, (this.excused.get(site) ?? 0) + 1);
      return;
    }
    this.reported.set(site, use);
    run.record("unset", { site, thread, lanes }, () => ({ place, use: run.blame(use), inPart }));
  }

  /** Of a word, from a bit for each of its bytes that is not wholly set. */
  private unsetBitsOf(region: number, offset: number, bytes: number): number {
    if (!this.setBits.hasParts(region)) return bitsOfBytes(bytes);
    let bits = 0;
    for (const byte of lanesIn(bytes & 15)) bits |= this.setBits.unsetBitsOf(region, offset + byte) << (8 * byte);
    return bits;
  }

  private readOf(site: number, lane: number, region: number, offset: number): UnsetRead {
    const inPart = this.setBits.hasParts(region) && this.setBits.unsetBitsOf(region, offset) !== 0xff;
    return new UnsetRead(this, site, this.run.threadAt(lane), this.run.placeOf(region, offset), inPart);
  }

  /** What a library has itself loaded and parked counts as its scratch space. */
  private parkedAt(region: number, offset: number, isScratch: boolean | undefined): Mark | undefined {
    const { arena, block, kernel } = this.run;
    const mark = block.own(Parked).words.get(Math.floor((arena.get(region, Region.data) + offset) / 4));
    const isOwn = isScratch && mark?.origin instanceof UnsetRead && kernel.facts.sites[mark.origin.site].inLibrary;
    return isOwn ? undefined : mark;
  }

  private isSpent(origin: Origin): boolean {
    return origin instanceof UnsetRead && this.reported.has(origin.site);
  }

  private isUserStore(site: number): boolean {
    const facts = this.run.kernel.facts.sites[site];
    return facts.access?.kind === "store" && facts.access.space === "global" && isUsers(facts);
  }

  private mayShowScratch(): boolean {
    this.hasUserStore ??= this.run.kernel.globalSites.some((site) => this.isUserStore(site));
    return this.hasUserStore;
  }
}
