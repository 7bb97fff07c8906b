/** Keeps the shadow of the memory that operations use, and holds each access against it. */
import type { Execution } from "../../engine/execution.ts";
import { LANES, Region, Warp } from "../../machine/abi.ts";
import { type AccessKind, type AsyncQueue, bytesOf } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { eventOf, relationTo } from "../../services/order/events.ts";
import { Mbarriers } from "../../services/phases/mbarriers.ts";
import { type Batch, Learned, type Side, type Transfer, warpNumberOf } from "./batches.ts";
import { BlockState, type WarpState } from "./block-state.ts";
import { type WaitFacts, waitFacts } from "./facts.ts";
import type { Stores } from "./fences.ts";
import { RegionMarks, SLOTS } from "./layout.ts";
import { type Log, takeLog } from "./log.ts";
import { findMap } from "./maps.ts";
import { reportEarlyUse, reportUnfenced, reportUnfinished, type Use } from "./report.ts";
import { newShadow, type Shadow } from "./shadow.ts";

const MOST_READERS = 32;
const NO_READERS: readonly Transfer[] = [];

/** Reductions commute, and threads may copy the same data side by side, which the race checker weighs. */
const mayOverlap = ({ kind, queue }: Use, writer: Transfer): boolean =>
  kind === writer.kind && (kind === "atomic" || (queue === "copy" && writer.batch.queue === "copy"));

function isSettled({ use, warpNumber }: Part, writer: Transfer | undefined, readers: readonly Transfer[]): boolean {
  if (writer && !mayOverlap(use, writer) && !writer.batch.destination.hasAtHand(warpNumber, use.thread)) return false;
  return use.kind === "load" || readers.every(({ batch }) => batch.source.hasAtHand(warpNumber, use.thread));
}

export class Uses {
  /** The sites at which `cp.async` data was read through the other proxy. */
  readonly excused = new Set<number>();
  private readonly facts: WaitFacts;
  private readonly cellBytes: number;
  private readonly sharedShadows = new Map<number, Shadow>();
  /** Where blocks may order each other, they see each other's stores and copies in global memory. */
  private readonly commonShadows = new Map<number, Shadow>();
  /** By table of doubts, the batches that hold its slots, and the next to give. */
  private readonly slots = new Map<number, { holders: Batch[]; next: number }>();
  /** The last list of readers that was extended, which the next cell nearly always shares. */
  private extended: { before?: readonly Transfer[]; by?: Transfer; after: readonly Transfer[] } = {
    before: undefined,
    by: undefined,
    after: NO_READERS,
  };

  constructor(private readonly run: Execution) {
    this.facts = waitFacts(run.kernel.facts) as WaitFacts;
    this.cellBytes = 1 << this.facts.granule;
  }

  private get warpIndex(): number {
    return this.run.arena.get(this.run.warp, Warp.index);
  }

  private get warp(): WarpState {
    return this.run.block.own(BlockState).warp(this.run, this.warpIndex);
  }

  access(site: number, lanes: number, region: number, origin: number): void {
    const { run, cellBytes } = this;
    const { access } = run.kernel.facts.sites[site];
    if (!access) return;
    const [shadow, bytes, first] = [this.shadowOf(region), bytesOf(access), this.warpIndex * LANES];
    const { kind } = access;
    const stores = kind !== "load" && this.facts.fenced[shadow.space] ? this.storesOf(site, lanes, kind) : undefined;
    const use = { site, thread: first, kind, queue: undefined, region, offset: 0 };
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane(rest);
      const offset = origin + run.offsets[lane];
      use.thread = first + lane;
      for (use.offset = offset; use.offset < offset + bytes; use.offset += cellBytes) this.checkCell(shadow, use);
      if (!stores) continue;
      const store = { stores, lane };
      for (let at = offset; at < offset + bytes; at += 4) shadow.stores.set(Math.floor(at / 4), store);
    }
  }

  /** Goes through the accesses that the running warp has made for its operations. */
  drain(): void {
    const { run, warp } = this;
    const log = takeLog(run);
    const parts = new Map<number, Part>();
    for (let first = 0; first < log.length; ) {
      const [site, region, end] = [log.site(first), log.region(first), log.endOfAlike(first)];
      let part = parts.get(site);
      if (part?.use.region !== region) {
        part = this.partOf(warp, site, region);
        parts.set(site, part);
      }
      this.transferAll(part, log, first, end);
      first = end;
    }
  }

  step(site: number, lanes: number, input: number): void {
    const { run, warp } = this;
    const {
      step,
      queue: kind = "copy",
      issue = 0,
      space,
      sourceOnly = false,
    } = run.kernel.facts.sites[site].async ?? {};
    const queue = warp.queues[kind];
    if (step === "commit") queue.commit(lanes);
    else if (step === "wait")
      queue.wait(run.blame(site), lanes, run.arena.word(input + 4 * firstLane(lanes)), sourceOnly);
    else if (step === "fence" && kind === "mma") {
      warp.hasFencedRegisters = true;
      warp.changes.clear();
    } else if (step === "releaseMap") run.block.own(BlockState).mapReleases.add(run, site, lanes, undefined);
    else if (step === "acquireMap" || step === "useMap") this.visitMaps(step, site, lanes, input);
    else if (step === "fence") run.block.own(BlockState).fences.add(run, run.blame(site), lanes, space);
    else {
      if (step === "complete") this.drain();
      if (kind === "mma") this.noteProduct(warp, issue, lanes);
      if (input) this.handToPhases(kind, step === "complete" ? issue : undefined, lanes, input);
    }
  }

  useSum(site: number, lanes: number, issue: number): void {
    const batch = this.warp.products.get(issue);
    const use = { site, thread: this.warpIndex * LANES + firstLane(lanes), kind: "load", queue: undefined } as const;
    if (batch && !batch.isOver(this.run, use.thread, 0, "destination"))
      reportEarlyUse(this.run, use, { batch, site: issue, lane: 0, kind: "store" }, "destination");
  }

  changeOperand(site: number, issue: number): void {
    this.warp.changes.set(issue, this.run.blame(site));
  }

  endBlock(): void {
    const { block, kernel } = this.run;
    reportUnfinished(this.run);
    if (block.cluster && block.cluster.running.size > 1) return;
    for (const { sharedRegions } of block.cluster?.blocks ?? [block])
      for (let variable = 1; variable <= kernel.facts.shared.length; variable++)
        this.sharedShadows.delete(sharedRegions + variable * Region.byteLength);
  }

  private noteProduct(warp: WarpState, issue: number, lanes: number): void {
    const { run } = this;
    const batch = warp.queues.mma.batchFor(issue, false);
    batch.lanes |= 1;
    warp.products.set(issue, batch);
    const change = warp.hasFencedRegisters ? warp.changes.get(issue) : undefined;
    if (warp.hasFencedRegisters && change === undefined) return;
    const where = { site: issue, thread: run.threadAt(firstLane(lanes)), lanes, variety: `${change === undefined}` };
    run.record("unfenced-product", where, () => ({ change }));
  }

  private visitMaps(step: "acquireMap" | "useMap", site: number, active: number, addresses: number): void {
    const { run } = this;
    run.own(Mbarriers).eachAlike(active, addresses, 2, (lanes, [low, high]) => {
      const map = findMap(run, (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0), (region) => this.shadowOf(region));
      if (map && step === "useMap") run.block.own(BlockState).maps.use(run, site, lanes, map);
      else if (map) run.block.own(BlockState).maps.acquire(run, lanes, map);
    });
  }

  /** Gives the copies just made at `issue`, or else all so far, to the mbarriers at these addresses. */
  private handToPhases(kind: AsyncQueue, issue: number | undefined, active: number, addresses: number): void {
    const { run } = this;
    const [queue, barriers] = [this.warp.queues[kind], run.own(Mbarriers)];
    barriers.eachAlike(active, addresses, 1, (lanes, [address]) => {
      const barrier = barriers.at(address);
      if (!barrier) return;
      const phase = barrier.current;
      phase.hasCopies = true;
      if (issue === undefined) return queue.track(lanes, phase);
      queue.count(issue, lanes, phase);
      const thread = this.warpIndex * LANES + firstLane(lanes);
      if (barrier.initialised.blockFirst === run.block.firstThread)
        run.block.own(BlockState).lastLoads.set(barrier, { site: run.blame(issue), thread, phase });
    });
    if (issue !== undefined) queue.close(issue);
  }

  private cellAt(offset: number): number {
    return (offset - (offset & (this.cellBytes - 1))) / this.cellBytes;
  }

  private checkCell({ writers, readers, space }: Shadow, use: Use & { offset: number }): void {
    const cell = this.cellAt(use.offset);
    const writer = writers.get(cell);
    if (writer && !mayOverlap(use, writer)) this.check(use, writer, "destination", space);
    if (use.kind !== "load")
      for (const reader of readers.get(cell) ?? NO_READERS) this.check(use, reader, "source", space);
  }

  /** Between blocks, a use that is in no order even with the issue is a plain race. */
  private check(use: Use, transfer: Transfer, side: Side, space: Shadow["space"]): void {
    const { run } = this;
    const { batch, lane } = transfer;
    if (batch.isOver(run, use.thread, lane, side)) return;
    const isForeign = space === "global" && batch.block !== run.block.index;
    if (!isForeign || relationTo(run, use.thread, batch.issued).theirs) reportEarlyUse(run, use, transfer, side);
  }

  private transferAll(part: Part, log: Log, first: number, end: number): void {
    const { cellBytes } = this;
    const { use, bytes, shadow, batch } = part;
    const meetsStores = use.queue !== "copy" && !shadow.stores.isEmpty;
    for (let entry = first; entry < end; entry++) {
      const lane = log.lane(entry);
      const start = log.offset(entry);
      use.thread = batch.issued.warp * LANES + lane;
      const issuer = use.queue === "mma" ? 0 : lane;
      const transfer = part.transfers[issuer] ?? this.addTransfer(part, issuer);
      for (use.offset = start; use.offset < start + bytes; use.offset += cellBytes) this.transferCell(part, transfer);
      if (meetsStores) this.checkStores(shadow, use, start, bytes);
    }
  }

  /** Nearly every cell is settled by what its neighbour has just found out, and needs no check of its own. */
  private transferCell(part: Part, transfer: Transfer): void {
    const { shadow, use, mark } = part;
    const cell = this.cellAt(use.offset);
    const writer = shadow.writers.get(cell);
    const readers = shadow.readers.get(cell) ?? NO_READERS;
    // The pieces of one operation may share a cell, and the lanes of one instruction are for the race checker to weigh.
    if (writer?.batch === part.batch && part.transfers[writer.lane] === writer) return;
    if (!isSettled(part, writer, readers)) this.checkCell(shadow, use);
    if (use.kind === "load") {
      if (writer?.batch.queue === "copy" && use.queue !== "copy") this.excuse(part);
      return shadow.readers.set(cell, this.withReader(readers, transfer));
    }
    shadow.writers.set(cell, transfer);
    if (mark) mark.marks[cell] = mark.slot;
  }

  private excuse(part: Part): void {
    if (!part.isExcused) this.excused.add(part.use.site);
    part.isExcused = true;
  }

  /** A thread's groups end in order, so its later read stands for its earlier one. */
  private withReader(before: readonly Transfer[], by: Transfer): readonly Transfer[] {
    const { extended } = this;
    return extended.before === before && extended.by === by ? extended.after : this.extend(before, by);
  }

  private extend(before: readonly Transfer[], by: Transfer): readonly Transfer[] {
    if (before.at(-1) === by) return before;
    const isReplaced = ({ batch: { queue, block, issued }, lane }: Transfer): boolean =>
      queue === by.batch.queue && block === by.batch.block && issued.warp === by.batch.issued.warp && lane === by.lane;
    const after = [...before.filter((reader) => !isReplaced(reader)).slice(1 - MOST_READERS), by];
    this.extended = { before, by, after };
    return after;
  }

  /** A store that is not even ordered before the operation is a plain race. */
  private checkStores({ stores: words, space }: Shadow, use: Use, start: number, bytes: number): void {
    const { run } = this;
    let previous: unknown;
    for (let word = Math.floor(start / 4); word * 4 < start + bytes; word++) {
      const store = words.get(word);
      if (!store) continue;
      if (use.kind === "store") words.set(word, undefined);
      const { stores, lane } = store;
      if (
        store === previous ||
        stores.fenced.has(run, use.thread) ||
        (stores.kind === "atomic" && use.kind === "atomic")
      )
        continue;
      previous = store;
      const fences = new Set([stores.fences, run.block.own(BlockState).fences]);
      if ([...fences].some((each) => each.separate(run, stores, lane, use.thread, space))) continue;
      if (relationTo(run, use.thread, stores, 1 << lane).theirs & (1 << lane))
        reportUnfenced(run, { ...use, offset: word * 4 }, stores, lane);
    }
  }

  private storesOf(site: number, lanes: number, kind: AccessKind): Stores {
    const { run } = this;
    const { blockFirst, warp, when } = eventOf(run, lanes);
    const { fences, mapReleases } = run.block.own(BlockState);
    return { blockFirst, warp, lanes, when, site: run.blame(site), kind, fences, mapReleases, fenced: new Learned() };
  }

  private partOf(warp: WarpState, site: number, region: number): Part {
    const { run } = this;
    const { sites } = run.kernel.facts;
    const { issue = 0, kind = "load", elementBytes = 0, elements = 0 } = sites[site].access ?? {};
    const queue = sites[issue].async?.queue ?? "copy";
    const isCounted = this.facts.counted.includes(issue);
    const [batch, shadow] = [warp.queues[queue].batchFor(issue, isCounted), this.shadowOf(region)];
    const use = { site, thread: 0, kind, queue, region, offset: 0 };
    if (kind !== "load" && shadow.space === "global") run.arena.set(region, RegionMarks.isCopiedTo, 1);
    const mark = kind !== "load" && shadow.space === "shared" ? this.markOf(batch, region) : undefined;
    const leavesShared = queue === "bulk" && !isCounted && shadow.space === "shared";
    return {
      batch,
      shadow,
      use,
      mark,
      leavesShared,
      bytes: elementBytes * elements,
      issue: run.blame(issue),
      warpNumber: warpNumberOf(run, batch.issued.warp * LANES),
      isExcused: false,
      transfers: new Array(LANES),
    };
  }

  private addTransfer(part: Part, lane: number): Transfer {
    const { batch, transfers, use } = part;
    batch.lanes |= 1 << lane;
    transfers[lane] = { batch, site: part.issue, lane, kind: use.kind };
    if (part.leavesShared) this.run.block.own(BlockState).lastStores.set(use.thread, transfers[lane]);
    return transfers[lane];
  }

  private markOf(batch: Batch, region: number): Part["mark"] {
    const { arena } = this.run;
    const doubts = arena.get(region, RegionMarks.doubts);
    if (batch.slot?.doubts !== doubts) {
      const table = this.slots.get(doubts) ?? { holders: [], next: 0 };
      this.slots.set(doubts, table);
      const index = 1 + (table.next++ % (SLOTS - 1));
      if (table.holders[index]) table.holders[index].slot = undefined;
      table.holders[index] = batch;
      batch.slot = { index, doubts, owner: this.run.ownerOf(region) };
      arena.setWord(doubts + 4 * index, -1);
    }
    const cells = Math.ceil(arena.get(region, Region.size) / this.cellBytes);
    return { marks: arena.words(arena.get(region, RegionMarks.marks), cells), slot: batch.slot.index };
  }

  private shadowOf(region: number): Shadow {
    const { run } = this;
    const isShared = run.arena.get(region, RegionMarks.marks) !== 0;
    const global = this.facts.signals ? this.commonShadows : run.block.own(BlockState).globalShadows;
    const shadows = isShared ? this.sharedShadows : global;
    const known = shadows.get(region);
    if (known) return known;
    const shadow = newShadow(region, isShared ? "shared" : "global");
    shadows.set(region, shadow);
    return shadow;
  }
}

/** What the logged accesses of one site to one region have in common. */
interface Part {
  batch: Batch;
  shadow: Shadow;
  issue: number;
  bytes: number;
  /** Changed from entry to entry. */
  use: Use & { offset: number };
  mark: { marks: Uint32Array; slot: number } | undefined;
  leavesShared: boolean;
  warpNumber: number;
  isExcused: boolean;
  /** By lane. */
  transfers: Transfer[];
}
