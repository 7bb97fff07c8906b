import { idle, nap } from "./nap.ts";

/** For so many rounds a block may just be waiting for another thread's. The later ones begin with a nap. */
const ROUNDS = { awake: 40, all: 90 };
/** The earlier ones begin with a pause, for a share of the wait so far and at most some milliseconds. */
const PAUSE = { share: 0.25, most: 0.05 };
/** A worker gives up when it has waited twice as long as it has worked, and the milliseconds that it takes for all to warm up. The first stay longest. */
const ALLOWANCE = { factor: 2, least: 30, ofFirst: 40 };

/** How long one thread's blocks wait, in a launch that it shares with others. */
export class Patience {
  private rounds = 0;
  private since = 0;
  private waited = 0;
  private readonly start = performance.now();

  /** For a round that may have got nowhere. Returns whether it should just be tried again. */
  waits(isStalled: boolean): boolean {
    if (this.rounds++ === 0) this.since = performance.now();
    if (this.rounds > ROUNDS.all) return false;
    if (!isStalled) return true;
    if (this.rounds > ROUNDS.awake) nap();
    else idle(Math.min(PAUSE.most, PAUSE.share * (performance.now() - this.since)));
    return true;
  }

  endWait(): void {
    if (this.rounds > 0) this.waited += performance.now() - this.since;
    this.rounds = 0;
  }

  /** Whether the worker with this number does more harm than good: the blocks form a chain, or it has no core of its own. */
  isSpent(worker: number): boolean {
    const allowed = ALLOWANCE.least + ALLOWANCE.ofFirst / worker;
    return (
      this.waited > allowed && this.waited > allowed + ALLOWANCE.factor * (performance.now() - this.start - this.waited)
    );
  }
}
