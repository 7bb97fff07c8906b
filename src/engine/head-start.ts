import { buildStamp } from "../cache/build-stamp.ts";
import { digest, readRecord, writeRecord } from "../cache/store.ts";
import { Crew } from "./crew.ts";
import type { BlockShape } from "./job.ts";

/** Less work than this takes no longer than starting a worker or optimising a kernel. */
const WORTH_REMEMBERING_MS = 15;
const MOST_KERNELS = 8;

/** A kernel, by its key in the cache, and how it was launched. */
export interface Expected {
  key: string;
  shape: BlockShape;
}

interface Habit {
  workers: number;
  kernels: Expected[];
}

const IDLE: Habit = { workers: 0, kernels: [] };

/**
 * A program mostly does what it did the last time. If that was real work, its workers start and its kernels are optimised
 * while it is built and sets itself up. A wrong guess costs processor time, and changes no result.
 */
export class HeadStart {
  readonly crew: Crew;
  private readonly key: string | undefined;
  private readonly last: Habit;
  private readonly next: Habit = { workers: 0, kernels: [] };
  private milliseconds = 0;

  /** `program` is what stays the same from run to run. Without it, nothing is remembered. */
  constructor(threads: number, program?: string) {
    this.key = program && digest(buildStamp(), program);
    this.last = (this.key && readRecord<Habit>("habits", this.key)) || IDLE;
    this.crew = new Crew(threads - 1);
    this.crew.muster(this.last.workers);
  }

  get kernels(): readonly Expected[] {
    return this.last.kernels;
  }

  noteKernel(key: string, { block, dynamicSharedBytes, stackBytes }: Omit<BlockShape, "era">): void {
    const { kernels } = this.next;
    if (kernels.length < MOST_KERNELS && !kernels.some((known) => known.key === key))
      kernels.push({ key, shape: { block, dynamicSharedBytes, stackBytes, era: 0 } });
  }

  /** Processor time that a long launch took, and how many workers it could have used. */
  noteWork(milliseconds: number, workers: number): void {
    this.milliseconds += milliseconds;
    this.next.workers = Math.max(this.next.workers, workers);
  }

  remember(): void {
    const habit = this.milliseconds >= WORTH_REMEMBERING_MS ? this.next : IDLE;
    if (this.key && JSON.stringify(habit) !== JSON.stringify(this.last)) writeRecord("habits", this.key, habit);
  }
}
