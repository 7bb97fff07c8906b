import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import type { Thread } from "../../engine/incidents.ts";
import type { ResidentBlock } from "../../engine/resident-block.ts";
import { WARPGROUP } from "../../machine/abi.ts";
import { eventOf, relationTo, type WarpEvent } from "../../services/order/events.ts";

/** One warp's `setmaxnreg`. */
interface Request {
  site: number;
  thread: Thread;
  registers: number;
  raises: boolean;
  event: WarpEvent;
  /** By warp, how many of its requests come before this one. */
  follows: number[];
}

/** The warps that come to one count by one instruction, or with no `site` by none. */
export interface Share {
  site: number | undefined;
  registers: number;
  warps: number;
}

declare module "../../engine/incidents.ts" {
  interface Details {
    "overdrawn-registers": { initial: number; shares: Share[] };
    /** `setBy` gave the count that the warp has, unless it started with that. */
    "resized-backwards": { registers: number; held: number; setBy: number | undefined };
    /** What another warp of the warpgroup does in its place. */
    "resized-apart": { registers: number; warp: number; other: { site: number; registers: number } | undefined };
    "resized-in-haste": { previous: number };
  }
}

export const CALLOUTS = defineCallouts("registers", {
  resize: {
    takes: ["i32", "i32", "i32"],
    handle: (run, site, registers, raises) => run.block.own(Pool).ask(run, site, registers, raises !== 0),
  },
});

/** A block's registers. Requests are granted at once and weighed at its end, so the order of its warps does not matter. */
export class Pool {
  /** By warp. */
  private readonly requests: Request[][];

  constructor(block: ResidentBlock) {
    this.requests = block.warps.map(() => []);
  }

  ask(run: Execution, site: number, registers: number, raises: boolean): void {
    const [thread, event] = [run.threadAt(0), eventOf(run, -1)];
    const own = this.requests[event.warp];
    const follows = this.requests.map((others, warp) => {
      let count = own.at(-1)?.follows[warp] ?? 0;
      while (count < others.length && relationTo(run, thread.thread, others[count].event).theirs) count++;
      return count;
    });
    own.push({ site: run.blame(site), thread, registers, raises, event, follows });
  }

  settle(run: Execution, initial: number | undefined): void {
    for (const own of this.requests) checkDirections(run, own, initial);
    for (let first = 0; first < this.requests.length; first += WARPGROUP.warps)
      checkAgreement(run, this.requests.slice(first, first + WARPGROUP.warps), first);
    if (initial) this.replay(run, initial);
  }

  /** Grants what can be, in an order that barriers allow, and reports an `inc` that is left waiting. */
  private replay(run: Execution, initial: number): void {
    const { requests } = this;
    const granted = requests.map(() => 0);
    const heldBy = (warp: number): number => requests[warp][granted[warp] - 1]?.registers ?? initial;
    const dueFrom = (warp: number): Request | undefined =>
      [requests[warp][granted[warp]]].find((next) => next?.follows.every((count, other) => granted[other] >= count));
    const costOf = (warp: number): number => (dueFrom(warp)?.registers ?? Number.POSITIVE_INFINITY) - heldBy(warp);
    for (let free = 0; ; ) {
      const warp = granted.findIndex((_, each) => costOf(each) <= free);
      if (warp < 0) break;
      free -= costOf(warp);
      granted[warp]++;
    }
    const [waiting] = requests.flatMap((_, warp) => dueFrom(warp) ?? []).sort((a, b) => b.registers - a.registers);
    if (!waiting) return;
    const shares = new Map<number | undefined, Share>();
    for (const [warp, own] of requests.entries()) {
      const { site, registers = initial } = dueFrom(warp) ?? own[granted[warp] - 1] ?? {};
      shares.set(site, { site, registers, warps: (shares.get(site)?.warps ?? 0) + 1 });
    }
    run.record("overdrawn-registers", waiting, () => ({ initial, shares: [...shares.values()] }));
  }
}

function checkDirections(run: Execution, own: Request[], initial: number | undefined): void {
  for (const [at, request] of own.entries()) {
    const { registers, raises } = request;
    const { site: setBy, registers: held = initial ?? registers } = own[at - 1] ?? {};
    if (raises ? registers < held : registers > held)
      run.record("resized-backwards", request, () => ({ registers, held, setBy }));
  }
}

/** The compiler may copy an instruction, so it is the counts that must agree. */
function checkAgreement(run: Execution, group: Request[][], first: number): void {
  const longest = group.reduce((a, b) => (b.length > a.length ? b : a));
  for (const [at, request] of longest.entries()) {
    const { registers } = request;
    const dissenter = group.findIndex((own) => own[at]?.registers !== registers);
    if (dissenter >= 0) {
      const instead: Request | undefined = group[dissenter][at];
      const other = instead && { site: instead.site, registers: instead.registers };
      run.record("resized-apart", request, () => ({ registers, warp: first + dissenter, other }));
      return;
    }
    const previous = longest[at - 1];
    const isHasty = (own: Request[]): boolean => group.some((_, warp) => own[at].follows[first + warp] < at);
    if (previous && previous.registers !== registers && group.some(isHasty))
      run.record("resized-in-haste", request, () => ({ previous: previous.site }));
  }
}
