/** Builds the order from a journal, as far as it is written, when a question needs more than `shortcuts.ts` can tell. */
import type { Execution } from "../../engine/execution.ts";
import { lanesIn } from "../../machine/lanes.ts";
import type { Epochs } from "./clock.ts";
import { ENTRY, Form, HEADER } from "./entry.ts";
import { HappensBefore } from "./happens-before.ts";
import { Journal } from "./journal.ts";
import { StrongAccesses } from "./strong-accesses.ts";
import type { BlockName, Vantage } from "./vantage.ts";

/** Generated code has moved the epochs on already. Kernels with a journal have no clusters, locks or partial warp syncs. */
class Past implements Vantage {
  readonly block: BlockName;
  readonly clusterHead = undefined;
  readonly warp: number;
  readonly lastBarrier: number;
  private readonly epochs: Record<Epochs, number>;

  constructor(
    private readonly journal: Journal,
    readonly actor: number,
  ) {
    const field = (offset: number): number => journal.words[actor + offset] >>> 0;
    this.block = { pointer: journal.double(actor, ENTRY.record), firstThread: field(ENTRY.blockFirst) };
    this.warp = field(ENTRY.warp);
    this.lastBarrier = field(ENTRY.lastBarrier);
    this.epochs = { now: field(ENTRY.now), lastSync: field(ENTRY.lastSync), lastPartialSync: 0 };
  }

  epochOf(_warp: number, which: Epochs): number {
    return this.epochs[which];
  }

  advance(): number {
    this.epochs.now = this.journal.epochAfter(this.actor);
    return this.journal.boundOf(this.actor);
  }

  makeSyncMatter(): void {}

  isOrderedInBlock(thread: number, other: number, when: number): boolean {
    return other === thread || when < this.lastBarrier || (other >> 5 === thread >> 5 && when < this.epochs.lastSync);
  }

  ownerOf(): BlockName | undefined {
    return this.journal.words[this.actor + ENTRY.form] & Form.shared ? this.block : undefined;
  }

  wordAt(): number {
    return -1;
  }
}

export class Replay {
  private readonly journal: Journal;
  private next: number = HEADER.words;

  constructor(private readonly run: Execution) {
    this.journal = run.own(Journal);
  }

  catchUp(): void {
    const { journal, run } = this;
    const end = journal.end();
    const order = run.own(HappensBefore);
    const present = order.vantage;
    for (; this.next < end; this.next = journal.after(this.next)) {
      order.vantage = new Past(journal, this.next);
      this.follow(order, this.next);
    }
    order.vantage = present;
    order.hasLostTrack = journal.hasOverflowed;
  }

  /** Leaves room for more entries. */
  startOver(): void {
    this.catchUp();
    this.journal.empty();
    this.next = HEADER.words;
  }

  private follow(order: HappensBefore, entry: number): void {
    const { journal, run } = this;
    const [site, lanes] = [journal.words[entry + ENTRY.site], journal.words[entry + ENTRY.lanes]];
    const { fence, access } = run.kernel.facts.sites[site];
    if (fence) return order.fence(lanes, fence);
    const [region, origin] = [journal.double(entry, ENTRY.region), journal.double(entry, ENTRY.origin)];
    const [accesses, distances] = [run.own(StrongAccesses), journal.distancesOf(entry)];
    if (access?.kind !== "atomic") accesses.announce(site, lanes, region, origin, distances);
    else for (const lane of lanesIn(lanes)) accesses.announce(site, 1 << lane, region, origin, distances);
  }
}
