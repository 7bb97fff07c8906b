import type { Premises } from "../../engine/checker.ts";
import type { Job } from "../../engine/job.ts";
import { clearDirectory, FIRST_ENTRY, Header, JOURNAL_BYTES } from "./journal.ts";

/** So much of a journal stays in memory for the next launch. */
const KEPT_BYTES = 2 ** 23;

/** The memory of journals: one for each launch whose events may still be asked for. */
export class Journals {
  private readonly spare: number[] = [];

  constructor(private readonly premises: Premises) {}

  take({ firstThread, era }: Job): number {
    const { arena, memory } = this.premises;
    const journal = this.spare.pop() ?? memory.keep(JOURNAL_BYTES);
    // Until thread numbers start again, no earlier block can be taken for one of this launch.
    if (arena.get(journal, Header.era) !== era) clearDirectory(arena, journal);
    const header = {
      end: FIRST_ENTRY,
      overflowed: 0,
      hasReleases: 0,
      volume: 0,
      firstThread,
      era,
    };
    for (const [name, value] of Object.entries(header)) arena.set(journal, Header[name as keyof typeof header], value);
    return journal;
  }

  /** Another launch may have written, so a read that is made again counts again. */
  resume(journal: number): void {
    const { arena } = this.premises;
    arena.set(journal, Header.lastWrite, arena.get(journal, Header.end) - 1);
  }

  isWhole(journal: number): boolean {
    return this.premises.arena.get(journal, Header.volume) === 0;
  }

  give(journal: number): void {
    const { arena } = this.premises;
    if (arena.get(journal, Header.end) > KEPT_BYTES || !this.isWhole(journal))
      arena.release(journal + KEPT_BYTES, JOURNAL_BYTES - KEPT_BYTES);
    this.spare.push(journal);
  }
}
