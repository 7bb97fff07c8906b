/** Builds the order from a journal, as far as it is written, when a question needs more than `shortcut-code.ts` can tell. */
import type { Execution } from "../../engine/execution.ts";
import { LANES, PLANE } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import { lanesIn } from "../../machine/lanes.ts";
import type { Field } from "../../wasm/struct.ts";
import type { Epochs } from "./clock.ts";
import { EVER, LAST_EPOCH } from "./epochs.ts";
import { HappensBefore } from "./happens-before.ts";
import { clearDirectory, Entry, FIRST_ENTRY, Form, Header } from "./journal.ts";
import { StrongAccesses } from "./strong-accesses.ts";
import type { BlockName, Vantage } from "./vantage.ts";

const NO_DISTANCES = new Int32Array(LANES);

/** Generated code has moved the epochs on already. Kernels with a journal have no clusters, locks or partial warp syncs. */
class Past implements Vantage {
  readonly block: BlockName;
  readonly clusterHead = undefined;
  readonly warp: number;
  readonly lastBarrier: number;
  readonly form: number;
  private readonly epochs: Record<Epochs, number>;
  private readonly after: number;

  constructor(
    arena: Arena,
    readonly actor: number,
  ) {
    const word = (field: Field): number => arena.get(actor, field) >>> 0;
    this.block = { pointer: arena.get(actor, Entry.record), firstThread: word(Entry.blockFirst) };
    this.warp = word(Entry.warp);
    this.lastBarrier = word(Entry.lastBarrier);
    this.form = word(Entry.form);
    this.epochs = { now: word(Entry.now), lastSync: word(Entry.lastSync), lastPartialSync: 0 };
    this.after = word(Entry.after);
  }

  epochOf(_warp: number, which: Epochs): number {
    return this.epochs[which];
  }

  advance(): number {
    this.epochs.now = this.after;
    return this.after < LAST_EPOCH ? this.after : EVER;
  }

  makeSyncMatter(): void {}

  isOrderedInBlock(thread: number, other: number, when: number): boolean {
    return other === thread || when < this.lastBarrier || (other >> 5 === thread >> 5 && when < this.epochs.lastSync);
  }

  ownerOf(): BlockName | undefined {
    return this.form & Form.shared ? this.block : undefined;
  }

  wordAt(): number {
    return -1;
  }
}

export class Replay {
  private readonly journal: number;
  private next = FIRST_ENTRY;
  private readonly end: Uint32Array;

  constructor(private readonly run: Execution) {
    this.journal = run.job.briefs.order as number;
    this.end = run.arena.words(this.journal + Header.end.offset, 1);
  }

  get hasOverflowed(): boolean {
    return this.run.arena.get(this.journal, Header.overflowed) !== 0;
  }

  catchUp(): void {
    const { journal, run } = this;
    const order = run.own(HappensBefore);
    const present = order.vantage;
    for (const end = Atomics.load(this.end, 0); this.next < end; ) {
      const past = new Past(run.arena, journal + this.next);
      order.vantage = past;
      this.follow(order, past);
      this.next += Entry.byteLength + (past.form & Form.spread ? PLANE : 0);
    }
    order.vantage = present;
    order.hasLostTrack = this.hasOverflowed;
  }

  /** Leaves room for more entries, unless other workers may need those that it has. */
  makeRoom(isAlone: boolean): void {
    const { journal } = this;
    const { arena } = this.run;
    if (!isAlone) return arena.set(journal, Header.overflowed, 1);
    this.catchUp();
    clearDirectory(arena, journal);
    this.next = FIRST_ENTRY;
    arena.set(journal, Header.end, FIRST_ENTRY);
    arena.set(journal, Header.lastWrite, FIRST_ENTRY - 1);
    arena.set(journal, Header.volume, arena.get(journal, Header.volume) + 1);
  }

  private follow(order: HappensBefore, { actor: entry, form }: Past): void {
    const { arena, kernel } = this.run;
    const [site, lanes] = [arena.get(entry, Entry.site), arena.get(entry, Entry.lanes)];
    const { fence, access } = kernel.facts.sites[site];
    if (fence) return order.fence(lanes, fence);
    const [region, origin] = [arena.get(entry, Entry.region), arena.get(entry, Entry.origin)];
    const distances = form & Form.spread ? new Int32Array(arena.words(entry + Entry.byteLength, LANES)) : NO_DISTANCES;
    const accesses = this.run.own(StrongAccesses);
    if (access?.kind !== "atomic") accesses.announce(site, lanes, region, origin, distances);
    else for (const lane of lanesIn(lanes)) accesses.announce(site, 1 << lane, region, origin, distances);
  }
}
