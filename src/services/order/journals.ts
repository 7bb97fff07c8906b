import type { Premises } from "../../engine/checker.ts";
import { HEADER, MOST_WORDS } from "./entry.ts";

/** With room for the entry that crosses the limit, and for views that run ahead. */
const BYTES = 2 * 4 * MOST_WORDS.together;
/** So much of a journal stays in memory for the next launch. */
const KEPT_BYTES = 2 ** 22;

/** The memory of journals: one for each launch whose events may still be asked for. */
export class Journals {
  private readonly spare: number[] = [];

  constructor(private readonly premises: Premises) {}

  take(): number {
    const { arena, memory } = this.premises;
    const journal = this.spare.pop() ?? memory.keep(BYTES);
    const header = arena.words(journal, HEADER.words).fill(0);
    header[HEADER.length] = HEADER.words;
    return journal;
  }

  /** Another launch may have written, so a read that is made again counts again. */
  resume(journal: number): void {
    const { arena } = this.premises;
    arena.setWord(journal + 4 * HEADER.lastWrite, arena.word(journal + 4 * HEADER.length) - 1);
  }

  give(journal: number): void {
    const { arena } = this.premises;
    if (arena.word(journal + 4 * HEADER.length) > KEPT_BYTES / 4)
      arena.release(journal + KEPT_BYTES, BYTES - KEPT_BYTES);
    this.spare.push(journal);
  }
}
