/**
 * Reads the commonest order straight from the journal: another block has released to an address, and this one has
 * acquired from it since. What it does not find may still hold.
 */
import type { Execution } from "../../engine/execution.ts";
import { bytesOf } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { epochOf, lastBarrierOf } from "./clock.ts";
import { ENTRY, Form, HEADER } from "./entry.ts";
import type { Relation } from "./events.ts";
import { Journal } from "./journal.ts";
import type { Moment } from "./locks.ts";

/** How many of a block's entries are looked through, and how far a later write to an address is looked for. */
const MOST_STEPS = 160;
const MOST_WORDS_AHEAD = 2 ** 16;

const WRITE = Form.writes | Form.device;
const READ = Form.reads | Form.device;
const RELEASING_FENCE = Form.fence | Form.releases | Form.device;
const ACQUIRING_FENCE = Form.fence | Form.acquires | Form.device;

/** The write, at a place in one volume of the journal, by which `theirs` come before `mine`. */
export interface Handover extends Relation {
  volume: number;
  write: number;
  region: number;
  offset: number;
}

export class Shortcuts {
  private readonly journal: Journal;
  /** By a block's first thread. */
  private readonly lastEntries = new Map<number, number>();
  private indexed: number = HEADER.words;
  private volume = 0;

  constructor(private readonly run: Execution) {
    this.journal = run.own(Journal);
  }

  /** For a thread of the running block: lanes of its warp, itself among them, that come after lanes of the other's. */
  handover(thread: number, access: Moment): Handover | undefined {
    this.index();
    const { journal } = this;
    const { words } = journal;
    let write = this.lastEntries.get(access.blockFirst) ?? 0;
    for (let steps = 0; write !== 0 && steps < MOST_STEPS; steps++, write = words[write + ENTRY.previous]) {
      if ((words[write + ENTRY.form] & WRITE) !== WRITE) continue;
      const lanes = words[write + ENTRY.lanes];
      const lane = lanes & (1 << access.thread) ? access.thread & 31 : firstLane(lanes);
      const theirs = this.published(write, lane, access);
      if (!(theirs & (1 << access.thread))) continue;
      const region = journal.double(write, ENTRY.region);
      const offset = journal.offsetOf(write, lane);
      const mine = this.acquirers(write, region, offset, thread);
      if (mine & (1 << thread)) return { mine, theirs, volume: this.volume, write, region, offset };
    }
    return undefined;
  }

  /** It has then acquired all earlier writes to that address too. */
  hasAcquired({ volume, write, region, offset }: Handover, thread: number): boolean {
    this.index();
    return volume === this.volume && (this.acquirers(write, region, offset, thread) & (1 << thread)) !== 0;
  }

  /** Whether the thread's warp comes after a strong read of the last strong write to a byte. */
  hasSeenLastWrite(thread: number, region: number, offset: number): boolean {
    this.index();
    let read = this.lastEntries.get(this.run.block.firstThread) ?? 0;
    const { words } = this.journal;
    for (let steps = 0; read !== 0 && steps < MOST_STEPS; steps++, read = words[read + ENTRY.previous]) {
      if (!(words[read + ENTRY.form] & Form.reads) || this.lanesAt(read, region, offset) === 0) continue;
      if (this.passedToPresent(read, -1, thread) !== 0) return !this.mayBeOverwritten(read, region, offset);
    }
    return false;
  }

  /** The lanes of the access's warp whose accesses at that epoch one lane's write releases. */
  private published(write: number, lane: number, access: Moment): number {
    const { words } = this.journal;
    if (words[write + ENTRY.form] & Form.releases) return this.covered(write, 1 << lane, access);
    let found = 0;
    let fence = words[write + ENTRY.previous];
    for (let steps = 0; fence !== 0 && steps < MOST_STEPS; steps++, fence = words[fence + ENTRY.previous]) {
      if ((words[fence + ENTRY.form] & RELEASING_FENCE) !== RELEASING_FENCE) continue;
      const lanes = words[fence + ENTRY.lanes];
      const ofFence = this.passedTo(fence, 0, write) !== 0 ? lanes : this.passedTo(fence, lanes, write) & (1 << lane);
      if (ofFence !== 0) found |= this.covered(fence, ofFence, access);
      if (found & (1 << access.thread)) break;
    }
    return found;
  }

  private covered(release: number, lanes: number, { thread, when }: Moment): number {
    const { words } = this.journal;
    if (when < words[release + ENTRY.lastBarrier] >>> 0) return -1;
    if (words[release + ENTRY.warp] !== thread >> 5) return 0;
    if (when < words[release + ENTRY.lastSync] >>> 0) return -1;
    return when < this.journal.boundOf(release) ? lanes : 0;
  }

  /** The lanes of the thread's warp that have acquired a write to that address. */
  private acquirers(write: number, region: number, offset: number, thread: number): number {
    const { words } = this.journal;
    const last = this.lastEntries.get(this.run.block.firstThread) ?? 0;
    let found = 0;
    for (let read = last, steps = 0; read > write && steps < MOST_STEPS; steps++, read = words[read + ENTRY.previous]) {
      if ((words[read + ENTRY.form] & READ) !== READ) continue;
      const readers = this.lanesAt(read, region, offset, true);
      if (readers === 0) continue;
      if (words[read + ENTRY.form] & Form.acquires) found |= this.passedToPresent(read, readers, thread);
      for (let fence = last; fence > read; fence = words[fence + ENTRY.previous]) {
        if ((words[fence + ENTRY.form] & ACQUIRING_FENCE) !== ACQUIRING_FENCE) continue;
        const lanes = this.passedTo(read, readers, fence) & words[fence + ENTRY.lanes];
        if (lanes !== 0) found |= this.passedToPresent(fence, lanes, thread);
      }
      if (found & (1 << thread)) break;
    }
    return found;
  }

  /** The lanes of a later entry's warp that come after what these lanes did at an entry of the same block. */
  private passedTo(entry: number, lanes: number, later: number): number {
    const { words } = this.journal;
    const lastSync = words[later + ENTRY.lastSync] >>> 0;
    return this.passed(entry, lanes, words[later + ENTRY.warp], lastSync, words[later + ENTRY.lastBarrier] >>> 0);
  }

  private passedToPresent(entry: number, lanes: number, thread: number): number {
    const { run } = this;
    return this.passed(entry, lanes, thread >> 5, epochOf(run, thread >> 5, "lastSync"), lastBarrierOf(run));
  }

  private passed(entry: number, lanes: number, warp: number, lastSync: number, lastBarrier: number): number {
    const epoch = this.journal.epochAfter(entry);
    if (epoch < lastBarrier) return -1;
    if (this.journal.words[entry + ENTRY.warp] !== warp) return 0;
    return epoch < lastSync ? -1 : lanes;
  }

  /** Those whose access holds that byte, or else starts at it. */
  private lanesAt(entry: number, region: number, offset: number, starts = false): number {
    const { journal } = this;
    if (journal.double(entry, ENTRY.region) !== region) return 0;
    const { access } = this.run.kernel.facts.sites[journal.words[entry + ENTRY.site]];
    const bytes = starts || !access ? 1 : bytesOf(access);
    let lanes = 0;
    for (let rest = journal.words[entry + ENTRY.lanes]; rest !== 0; rest &= rest - 1) {
      const start = journal.offsetOf(entry, firstLane(rest));
      if (start <= offset && offset < start + bytes) lanes |= rest & -rest;
    }
    return lanes;
  }

  private mayBeOverwritten(read: number, region: number, offset: number): boolean {
    const { journal, indexed } = this;
    if (indexed - read > MOST_WORDS_AHEAD) return true;
    for (let entry = journal.after(read); entry < indexed; entry = journal.after(entry))
      if (journal.words[entry + ENTRY.form] & Form.writes && this.lanesAt(entry, region, offset) !== 0) return true;
    return false;
  }

  /** Links each new entry to its block's one before. */
  private index(): void {
    const { journal, lastEntries } = this;
    if (this.volume !== journal.volume) {
      lastEntries.clear();
      [this.volume, this.indexed] = [journal.volume, HEADER.words];
    }
    const end = journal.end();
    const { words } = journal;
    let entry = this.indexed;
    for (; entry < end; entry = journal.after(entry)) {
      const block = words[entry + ENTRY.blockFirst] >>> 0;
      words[entry + ENTRY.previous] = lastEntries.get(block) ?? 0;
      lastEntries.set(block, entry);
    }
    this.indexed = entry;
  }
}
