/**
 * Enters the accesses that operations have made in the shadows. There are millions, and each worker's JavaScript starts
 * cold, so the loop over cells calls nothing while a cell is like its neighbour.
 */
import type { Execution } from "../../engine/execution.ts";
import { LANES, Region, Warp } from "../../machine/abi.ts";
import { type AccessFacts, bytesOf } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { type Batch, type Transfer, warpNumberOf } from "./batches.ts";
import { BlockState } from "./block-state.ts";
import { checkCell, checkStores, mayOverlap } from "./cell-checks.ts";
import { type WaitFacts, waitFacts } from "./facts.ts";
import { LogEntry, RegionMarks, SLOTS, WarpLog } from "./layout.ts";
import type { Use } from "./report.ts";
import { PAGE, type Shadow, Shadows } from "./shadow.ts";

type Readers = readonly Transfer[] | undefined;

const MOST_READERS = 32;
const ENTRY_WORDS = LogEntry.byteLength / 4;
const [SITE, LANE_MASK, REGION, ORIGIN] = [LogEntry.site, LogEntry.lanes, LogEntry.region, LogEntry.origin].map(
  ({ offset }) => offset / 4,
);

/** A small one stays an integer, which costs no allocation in code that is not yet optimised. */
const longAt = (words: Int32Array, at: number): number =>
  words[at + 1] === words[at] >> 31 ? words[at] : (words[at] >>> 0) + words[at + 1] * 2 ** 32;

/** What the accesses of one kind that one instruction makes to one region have in common. */
interface Part {
  issue: number;
  /** The user's line for that. */
  blamed: number;
  batch: Batch;
  shadow: Shadow;
  /** Changed from cell to cell. */
  use: Use & { offset: number };
  /** Of a write to shared memory, as `RegionMarks.marks`. */
  marks: Uint32Array | undefined;
  slot: number;
  leavesShared: boolean;
  warpNumber: number;
  /** By lane. */
  transfers: Transfer[];
  /** What the last cell held, and the lanes that are known to come after all of that. */
  writer: Transfer | undefined;
  readers: Readers;
  settled: number;
}

function settledLanes({ use, warpNumber, writer, readers }: Part): number {
  let lanes = writer && !mayOverlap(use, writer) ? writer.batch.destination.lanesOf(warpNumber) : -1;
  if (readers && use.kind !== "load") for (const { batch } of readers) lanes &= batch.source.lanesOf(warpNumber);
  return lanes;
}

/** A thread's groups end in order, so its later read stands for its earlier one. */
function withReader(before: Readers, by: Transfer): readonly Transfer[] {
  if (!before) return [by];
  if (before[before.length - 1] === by) return before;
  const isKept = ({ batch: { queue, block, issued }, lane }: Transfer): boolean =>
    issued.warp !== by.batch.issued.warp || lane !== by.lane || queue !== by.batch.queue || block !== by.batch.block;
  const after = before.filter(isKept);
  if (after.push(by) > MOST_READERS) after.shift();
  return after;
}

export class Transfers {
  /** The sites at which `cp.async` data was read through the other proxy. */
  readonly excused = new Set<number>();
  private readonly facts: WaitFacts;
  private readonly shadows: Shadows;
  /** By table of doubts, the batches that hold its slots, and the next to give. */
  private readonly slots = new Map<number, { holders: Batch[]; next: number }>();
  /** The last list of readers that was extended, which the next cell nearly always shares. */
  private readonly extended: { before: Readers; by: Transfer | undefined; after: Readers } = {
    before: undefined,
    by: undefined,
    after: undefined,
  };

  constructor(private readonly run: Execution) {
    this.facts = waitFacts(run.kernel.facts) as WaitFacts;
    this.shadows = run.own(Shadows);
  }

  /** Empties the running warp's log. */
  drain(): void {
    const { arena, warp, kernel } = this.run;
    const length = arena.get(warp, WarpLog.length) * ENTRY_WORDS;
    const { buffer, byteOffset } = arena.words(arena.get(warp, WarpLog.entries), length);
    const words = new Int32Array(buffer, byteOffset, length);
    arena.set(warp, WarpLog.length, 0);
    const parts: Part[] = [];
    for (let entry = 0; entry < length; entry += ENTRY_WORDS) {
      const site = words[entry + SITE];
      const region = longAt(words, entry + REGION);
      const access = kernel.facts.sites[site].access as AccessFacts;
      let part = parts.find(
        ({ issue, use }) => issue === access.issue && use.kind === access.kind && use.region === region,
      );
      if (!part) {
        part = this.partOf(access, region);
        parts.push(part);
      }
      part.use.site = site;
      this.enter(part, words, entry, bytesOf(access));
    }
  }

  private enter(part: Part, words: Int32Array, entry: number, bytes: number): void {
    const { extended } = this;
    const { use, shadow, batch, transfers, marks, slot } = part;
    const cellBytes = 1 << this.facts.granule;
    const origin = longAt(words, entry + ORIGIN);
    const isLoad = use.kind === "load";
    const meetsStores = use.queue !== "copy" && !shadow.stores.isEmpty;
    let pageStart = -PAGE;
    let writers: (Transfer | undefined)[] = [];
    let readers: Readers[] = [];
    for (let rest = words[entry + LANE_MASK]; rest !== 0; rest &= rest - 1) {
      const lane = firstLane(rest);
      const issuer = use.queue === "mma" ? 0 : lane;
      const transfer = transfers[issuer] ?? this.addTransfer(part, issuer);
      const start = origin + words[entry + lane];
      use.thread = batch.issued.warp * LANES + lane;
      for (let offset = start; offset < start + bytes; offset += cellBytes) {
        const cell = (offset - (offset & (cellBytes - 1))) / cellBytes;
        const at = cell & (PAGE - 1);
        if (cell - at !== pageStart) {
          pageStart = cell - at;
          writers = shadow.writers.pageAt(cell);
          readers = shadow.readers.pageAt(cell);
        }
        const writer = writers[at];
        // The pieces of one operation may share a cell, and the lanes of one instruction are for the race checker to weigh.
        if (writer?.batch === batch && transfers[writer.lane] === writer) continue;
        const isLikeLast =
          writer?.batch === part.writer?.batch &&
          writer?.kind === part.writer?.kind &&
          (isLoad || readers[at] === part.readers);
        if (!isLikeLast || !(part.settled & (1 << lane))) this.examine(part, cell, offset, writer, readers[at]);
        if (!isLoad) {
          writers[at] = transfer;
          if (marks) marks[cell] = slot;
        } else if (readers[at] === extended.before && transfer === extended.by) readers[at] = extended.after;
        else readers[at] = this.extend(readers[at], transfer);
      }
      if (meetsStores) checkStores(this.run, shadow, use, start, bytes);
    }
  }

  private examine(part: Part, cell: number, offset: number, writer: Transfer | undefined, readers: Readers): void {
    const { use } = part;
    part.writer = writer;
    part.readers = readers;
    part.settled = settledLanes(part);
    if (use.kind === "load" && writer?.batch.queue === "copy" && use.queue !== "copy") this.excused.add(use.site);
    if (part.settled & (1 << use.thread)) return;
    use.offset = offset;
    checkCell(this.run, part.shadow, cell, use);
    part.settled = settledLanes(part);
  }

  private extend(before: Readers, by: Transfer): Readers {
    const { extended } = this;
    extended.before = before;
    extended.by = by;
    extended.after = withReader(before, by);
    return extended.after;
  }

  private partOf({ issue = 0, kind }: AccessFacts, region: number): Part {
    const { run } = this;
    const queue = run.kernel.facts.sites[issue].async?.queue ?? "copy";
    const isCounted = this.facts.counted.includes(issue);
    const warp = run.block.own(BlockState).warp(run, run.arena.get(run.warp, Warp.index));
    const batch = warp.queues[queue].batchFor(issue, isCounted);
    const shadow = this.shadows.of(region);
    if (kind !== "load" && shadow.space === "global") run.arena.set(region, RegionMarks.isCopiedTo, 1);
    const isMarked = kind !== "load" && shadow.space === "shared";
    return {
      issue,
      blamed: run.blame(issue),
      batch,
      shadow,
      use: { site: issue, thread: 0, kind, queue, region, offset: 0 },
      marks: isMarked ? this.marksOf(region) : undefined,
      slot: isMarked ? this.slotOf(batch, region) : 0,
      leavesShared: queue === "bulk" && !isCounted && shadow.space === "shared",
      warpNumber: warpNumberOf(run, batch.issued.warp * LANES),
      transfers: new Array(LANES),
      writer: undefined,
      readers: undefined,
      settled: -1,
    };
  }

  private addTransfer({ batch, transfers, use, blamed, leavesShared }: Part, lane: number): Transfer {
    batch.lanes |= 1 << lane;
    transfers[lane] = { batch, site: blamed, lane, kind: use.kind };
    if (leavesShared) this.run.block.own(BlockState).lastStores.set(batch.issued.warp * LANES + lane, transfers[lane]);
    return transfers[lane];
  }

  private marksOf(region: number): Uint32Array {
    const { arena } = this.run;
    const cells = Math.ceil(arena.get(region, Region.size) / 2 ** this.facts.granule);
    return arena.words(arena.get(region, RegionMarks.marks), cells);
  }

  private slotOf(batch: Batch, region: number): number {
    const { arena } = this.run;
    const doubts = arena.get(region, RegionMarks.doubts);
    if (batch.slot?.doubts === doubts) return batch.slot.index;
    const table = this.slots.get(doubts) ?? { holders: [], next: 0 };
    this.slots.set(doubts, table);
    const index = 1 + (table.next++ % (SLOTS - 1));
    if (table.holders[index]) table.holders[index].slot = undefined;
    table.holders[index] = batch;
    batch.slot = { index, doubts, owner: this.run.ownerOf(region) };
    arena.setWord(doubts + 4 * index, -1);
    return index;
  }
}
