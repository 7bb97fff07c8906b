/** What a launch costs, and how many workers that repays. */

/** In milliseconds: what it takes to send a launch to one worker and read its answer, and the least that is worth sharing. */
const OFFERS = { awake: { cost: 0.004, least: 0.1 }, asleep: { cost: 0.06, least: 1 } };
/** For a warp instruction, until some have been timed. */
const USUAL_MILLISECONDS = 1e-5;
const MOST_SLOWING = 1.2;

/** Warp instructions, and the time that they take on one thread. */
export interface Effort {
  work: number;
  milliseconds: number;
}

/** For a block of a kernel's last launch. It `flows` if its blocks ended one after the other, with no need to be resident together. */
export interface Forecast extends Effort {
  flows: boolean;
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
export function workersFor(blocks: number, perBlock: Effort, workers: keyof typeof OFFERS): number {
  const { cost, least } = OFFERS[workers];
  const milliseconds = blocks * perBlock.milliseconds;
  return milliseconds < least ? 0 : Math.min(blocks, Math.floor(Math.sqrt(milliseconds / cost)) - 1);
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
