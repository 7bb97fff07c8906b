import type { Execution, LoadedKernel } from "../../engine/execution.ts";

/** How many warps may meet such a value at one place. */
const WARPS_A_PLACE = 256;

const SPENT = new WeakMap<LoadedKernel, Map<number, number>>();

/**
 * Correct code may carry a blank register or a partly set byte along in every warp, and following those is slow. A fault
 * shows in the first warps that meet one, so each place is followed only so often.
 */
export class Allowance {
  /** By site, the warps that were let pass. */
  readonly exceeded = new Map<number, number>();
  private readonly spent: Map<number, number>;

  constructor({ kernel }: Execution) {
    this.spent = SPENT.get(kernel) ?? new Map();
    SPENT.set(kernel, this.spent);
  }

  /** A place is a site, or the number of a traced step below zero. */
  covers(site: number, place = site): boolean {
    const spent = this.spent.get(place) ?? 0;
    if (spent < WARPS_A_PLACE) this.spent.set(place, spent + 1);
    else this.exceeded.set(site, (this.exceeded.get(site) ?? 0) + 1);
    return spent < WARPS_A_PLACE;
  }
}
