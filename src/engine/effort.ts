/** What a launch costs, and how many workers that repays. */

/** What it takes to send a launch to one worker and read its answer. */
const MILLISECONDS_PER_OFFER = { awake: 0.008, asleep: 0.08 };
/** For a warp instruction, until some have been timed. */
const USUAL_MILLISECONDS = 1e-5;
const MOST_SLOWING = 1.2;

/** Warp instructions, and the time that they take on one thread. */
export interface Effort {
  work: number;
  milliseconds: number;
}

export const scaled = ({ work, milliseconds }: Effort, factor: number): Effort => ({
  work: work * factor,
  milliseconds: milliseconds * factor,
});

/** A thread may be kept from its core, so an instruction counts as at most a little slower than it was the last time. */
export function steadied(measured: Effort, last: Effort | undefined): Effort {
  if (!last?.work) return measured;
  const most = (MOST_SLOWING * last.milliseconds * measured.work) / last.work;
  return { work: measured.work, milliseconds: Math.min(measured.milliseconds, most) };
}

/** Each one more saves less than the last and costs the same, so the best number of threads is the square root of the time over that cost. */
export function workersFor(blocks: number, perBlock: Effort, workers: keyof typeof MILLISECONDS_PER_OFFER): number {
  const threads = Math.floor(Math.sqrt((blocks * perBlock.milliseconds) / MILLISECONDS_PER_OFFER[workers]));
  return Math.min(blocks, Math.max(0, threads - 1));
}

/** Times the main thread's slices of a launch. */
export class Meter implements Effort {
  work = 0;
  milliseconds = 0;

  effortOf(work: number): Effort {
    return { work, milliseconds: work * (this.work > 0 ? this.milliseconds / this.work : USUAL_MILLISECONDS) };
  }

  note(work: number, milliseconds: number): void {
    this.work += work;
    this.milliseconds += milliseconds;
  }
}
