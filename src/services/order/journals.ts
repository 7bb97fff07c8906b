import type { Premises } from "../../engine/checker.ts";
import type { Job } from "../../engine/job.ts";
import { MAX_WORKERS } from "../../machine/abi.ts";
import { clearDirectory, DIRECTORY, firstPlaceOf, Header, JOURNAL_BYTES } from "./journal.ts";

/** So much of what was handed out stays in memory for the next launch. */
const KEPT_BYTES = 2 ** 23;
const KEPT_END = firstPlaceOf(MAX_WORKERS) + KEPT_BYTES;

/** The memory of journals: one for each launch whose events may still be asked for. */
export class Journals {
  private readonly spare: number[] = [];

  constructor(private readonly premises: Premises) {}

  take({ firstThread, era }: Job): number {
    const { arena, memory } = this.premises;
    const journal = this.spare.pop() ?? memory.keep(JOURNAL_BYTES);
    // Until thread numbers start again, no earlier block can be taken for one of this launch.
    if (arena.get(journal, Header.era) !== era) clearDirectory(arena, journal);
    arena.fill(journal, DIRECTORY.start, 0);
    arena.set(journal, Header.firstThread, firstThread);
    arena.set(journal, Header.era, era);
    return journal;
  }

  isWhole(journal: number): boolean {
    return this.premises.arena.get(journal, Header.volume) === 0;
  }

  give(journal: number): void {
    const { arena } = this.premises;
    if (arena.get(journal, Header.handedOut) > KEPT_BYTES || !this.isWhole(journal))
      arena.release(journal + KEPT_END, JOURNAL_BYTES - KEPT_END);
    this.spare.push(journal);
  }
}
