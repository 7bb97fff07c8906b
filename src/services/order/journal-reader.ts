import type { Execution } from "../../engine/execution.ts";
import { LANES, PLANE } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import type { Field } from "../../wasm/struct.ts";
import type { Epochs } from "./clock.ts";
import { EVER, LAST_EPOCH } from "./epochs.ts";
import { Column, columnOf, ENTRY_BYTES, Entry, Form, firstPlaceOf, Header } from "./journal.ts";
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
    return this.form & Form.spread ? new Int32Array(this.arena.words(this.actor + ENTRY_BYTES, LANES)) : NO_DISTANCES;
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

/** How far one column has been read. */
class Bookmark {
  private place: number;
  private readonly end: Uint32Array;
  /** Of the next entry, if it has been seen to have one. */
  time = Number.POSITIVE_INFINITY;

  constructor(
    private readonly arena: Arena,
    private readonly journal: number,
    private readonly column: number,
  ) {
    this.place = firstPlaceOf(column);
    this.end = arena.words(columnOf(journal, column) + Column.end.offset, 1);
  }

  get latestTime(): number {
    return this.arena.get(columnOf(this.journal, this.column), Column.time);
  }

  /** Returns whether it has found an entry where it had none. */
  look(): boolean {
    const { arena, journal } = this;
    if (this.time !== Number.POSITIVE_INFINITY) return false;
    for (const end = Atomics.load(this.end, 0); this.place < end; ) {
      const entry = journal + this.place;
      if (arena.get(entry, Entry.form) !== Form.turns) {
        this.time = arena.get(entry, Entry.time);
        return true;
      }
      this.place = arena.get(entry, Entry.previous);
    }
    return false;
  }

  take(): Past {
    const entry = new Past(this.arena, this.journal + this.place);
    this.place += ENTRY_BYTES + (entry.form & Form.spread ? PLANE : 0);
    this.time = Number.POSITIVE_INFINITY;
    return entry;
  }
}

/** Goes through a launch's journal once, as it grows. */
export class JournalReader {
  readonly journal: number;
  private bookmarks: Bookmark[] = [];
  private volume = 0;
  private readonly columns: Uint32Array;

  constructor(private readonly run: Execution) {
    this.journal = run.job.briefs.order as number;
    this.columns = run.arena.words(this.journal + Header.columns.offset, 1);
  }

  /** Visits at least what is written now, each entry after all that it may depend on. */
  eachNew(visit: (entry: Past) => void): void {
    const volume = this.run.arena.get(this.journal, Header.volume);
    if (volume !== this.volume) [this.volume, this.bookmarks] = [volume, []];
    let next = this.earliest();
    if (!next) return;
    const until = Math.max(...this.bookmarks.map(({ latestTime }) => latestTime));
    for (; next && next.time <= until; next = this.earliest()) visit(next.take());
  }

  /** What an entry depends on was written before it, so no column may have been seen empty before the last find. */
  private earliest(): Bookmark | undefined {
    const { bookmarks, journal } = this;
    for (let hasFound = true; hasFound; ) {
      while (bookmarks.length < Atomics.load(this.columns, 0))
        bookmarks.push(new Bookmark(this.run.arena, journal, bookmarks.length));
      hasFound = false;
      for (const bookmark of bookmarks) hasFound = bookmark.look() || hasFound;
    }
    let earliest: Bookmark | undefined;
    for (const bookmark of bookmarks)
      if (bookmark.time < (earliest?.time ?? Number.POSITIVE_INFINITY)) earliest = bookmark;
    return earliest;
  }
}
