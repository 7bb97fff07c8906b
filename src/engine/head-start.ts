import { buildStamp } from "../cache/build-stamp.ts";
import { digest, readRecord, writeRecord } from "../cache/store.ts";
import { Crew } from "./crew.ts";
import type { Forecast } from "./effort.ts";
import type { BlockShape } from "./job.ts";
import type { PreparedKernel } from "./kernel-store.ts";

/** Less work than this takes no longer than optimising a kernel. */
const WORTH_A_START_MS = 15;
/** Each worker that starts and stops delays the main thread by at least so much. */
const MILLISECONDS_PER_WORKER = 3;
/** In a program that is new, large allocations foretell long launches. */
const BYTES_PER_WORKER = 2 ** 21;
const MOST_KERNELS = 8;

/** A kernel, by its key in the cache, and how it was launched. */
export interface Expected {
  key: string;
  symbol: string;
  shape: BlockShape;
  /** For a block of its first launch. */
  forecast?: Forecast;
}

interface Habit {
  workers: number;
  /** The processor time of its long launches. */
  milliseconds: number;
  kernels: Expected[];
}

/**
 * A program mostly does what it did the last time. If that was real work, its workers start and its kernels are optimised
 * while it is built and sets itself up. A wrong guess costs processor time, and changes no result.
 */
export class HeadStart {
  readonly crew: Crew;
  private readonly key: string | undefined;
  private readonly last: Habit | undefined;
  private readonly launched = new Map<string, Expected>();
  private milliseconds = 0;
  private workerMilliseconds = 0;
  private hasGuessed = false;

  /** `program` is what stays the same from run to run. Without it, nothing is remembered. */
  constructor(threads: number, program?: string) {
    this.key = program && digest(buildStamp(), program);
    this.last = this.key ? readRecord<Habit>("habits", this.key) : undefined;
    this.crew = new Crew(threads - 1, this.last?.milliseconds);
    this.crew.muster(this.last?.workers ?? 0);
  }

  get kernels(): readonly Expected[] {
    return this.last?.kernels ?? [];
  }

  noteAllocation(bytes: number): void {
    if (this.last || bytes < BYTES_PER_WORKER) return;
    this.hasGuessed = true;
    this.crew.muster(Math.floor(bytes / BYTES_PER_WORKER));
  }

  /** At the end of each launch. */
  noteKernel({ key, kernel, forecast }: Pick<PreparedKernel, "key" | "kernel" | "forecast">, shape: BlockShape): void {
    if (this.launched.size >= MOST_KERNELS || this.launched.has(key)) return;
    const { block, dynamicSharedBytes, stackBytes } = shape;
    this.launched.set(key, {
      key,
      symbol: kernel.symbol,
      shape: { block, dynamicSharedBytes, stackBytes, era: 0 },
      forecast,
    });
  }

  /** Processor time that a long launch took, and how many workers it could have used. */
  noteWork(milliseconds: number, workers: number): void {
    this.milliseconds += milliseconds;
    this.workerMilliseconds += milliseconds * workers;
  }

  remember(): void {
    const { key, milliseconds, last } = this;
    const isWorthIt = milliseconds >= WORTH_A_START_MS;
    if (!key || !(isWorthIt || this.hasGuessed || last?.kernels.length)) return;
    const workers = Math.round(
      Math.min(this.workerMilliseconds / milliseconds, milliseconds / MILLISECONDS_PER_WORKER),
    );
    const habit: Habit = isWorthIt
      ? { workers, milliseconds, kernels: [...this.launched.values()] }
      : { workers: 0, milliseconds: 0, kernels: [] };
    writeRecord("habits", key, habit);
  }
}
