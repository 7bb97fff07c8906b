import type { Execution } from "../../engine/execution.ts";
import { COLUMNS, Column, clearDirectory, columnOf, DIRECTORY, firstPlaceOf, Header } from "./journal.ts";
import { Writing } from "./layout.ts";

/** The column that one thread's share of a launch writes. The main thread has the first. */
export class OwnColumn {
  private readonly journal: number;
  private readonly head: number;

  constructor(private readonly run: Execution) {
    const { arena, job } = run;
    this.journal = job.briefs.order as number;
    const number = Atomics.add(arena.words(this.journal + Header.columns.offset, 1), 0, 1);
    this.head = columnOf(this.journal, number);
    arena.set(this.head, Column.end, firstPlaceOf(number));
    // What the main thread did alone has passed no gate.
    arena.set(this.head, Column.time, arena.get(columnOf(this.journal, 0), Column.time));
  }

  /** Another launch may have written, so a read that is made again counts again. */
  resume(): void {
    const { arena, worker } = this.run;
    arena.set(worker, Writing.journal, this.journal);
    arena.set(worker, Writing.column, this.head);
    arena.set(this.head, Column.lastWrite, arena.get(this.head, Column.time));
  }

  /** For the first column, once all have been read and no other is written. */
  startVolume(): void {
    const { journal, head } = this;
    const { arena } = this.run;
    clearDirectory(arena, journal);
    arena.fill(head, DIRECTORY.start - COLUMNS.start, 0);
    arena.set(journal, Header.columns, 1);
    arena.set(head, Column.end, firstPlaceOf(0));
    arena.set(journal, Header.handedOut, 0);
    arena.set(journal, Header.volume, arena.get(journal, Header.volume) + 1);
  }
}
