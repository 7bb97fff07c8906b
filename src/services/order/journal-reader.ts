import type { Execution } from "../../engine/execution.ts";
import { LANES, PLANE } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import type { Field } from "../../wasm/struct.ts";
import type { Epochs } from "./clock.ts";
import { EVER, LAST_EPOCH } from "./epochs.ts";
import { Entry, FIRST_ENTRY, Form, Header } from "./journal.ts";
import type { BlockName, Vantage } from "./vantage.ts";

const NO_DISTANCES = new Int32Array(LANES);

/** One entry. Generated code has moved the epochs on already. Kernels with a journal have no clusters, locks or partial warp syncs. */
export class Past implements Vantage {
  readonly block: BlockName;
  readonly clusterHead = undefined;
  readonly warp: number;
  readonly lastBarrier: number;
  readonly form: number;
  private readonly epochs: Record<Epochs, number>;
  private readonly after: number;

  constructor(
    private readonly arena: Arena,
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

  get site(): number {
    return this.arena.get(this.actor, Entry.site);
  }

  get lanes(): number {
    return this.arena.get(this.actor, Entry.lanes);
  }

  get region(): number {
    return this.arena.get(this.actor, Entry.region);
  }

  get origin(): number {
    return this.arena.get(this.actor, Entry.origin);
  }

  get distances(): Int32Array {
    return this.form & Form.spread
      ? new Int32Array(this.arena.words(this.actor + Entry.byteLength, LANES))
      : NO_DISTANCES;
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

  partnersOf(): undefined {}

  ownerOf(): BlockName | undefined {
    return this.form & Form.shared ? this.block : undefined;
  }

  wordAt(): number {
    return -1;
  }
}

/** Goes through a launch's journal once, as it grows. */
export class JournalReader {
  readonly journal: number;
  private next = FIRST_ENTRY;
  private volume = 0;
  private readonly end: Uint32Array;

  constructor(private readonly run: Execution) {
    this.journal = run.job.briefs.order as number;
    this.end = run.arena.words(this.journal + Header.end.offset, 1);
  }

  eachNew(visit: (entry: Past) => void): void {
    const { arena } = this.run;
    const volume = arena.get(this.journal, Header.volume);
    if (volume !== this.volume) [this.volume, this.next] = [volume, FIRST_ENTRY];
    for (const end = Atomics.load(this.end, 0); this.next < end; ) {
      const entry = new Past(arena, this.journal + this.next);
      visit(entry);
      this.next += Entry.byteLength + (entry.form & Form.spread ? PLANE : 0);
    }
  }
}
