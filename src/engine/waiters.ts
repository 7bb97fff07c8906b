/** Who waits where, in the running block. */
import { Status, Strand } from "../machine/abi.ts";
import type { SiteFacts } from "../machine/compiled.ts";
import { firstLane, laneCount } from "../machine/lanes.ts";
import type { Execution } from "./execution.ts";
import type { Waiter } from "./incidents.ts";

const WAITS_ON: Record<number, Waiter["on"] | undefined> = {
  [Status.meeting]: "lanes",
  [Status.barrier]: "barrier",
  [Status.blockBarrier]: "barrier",
};

export const siteOfStrand = ({ arena, kernel }: Execution, strand: number): SiteFacts =>
  kernel.facts.sites[arena.get(strand, Strand.site)];

export function waiterOf(run: Execution, strand: number): Waiter {
  const { arena } = run;
  const lanes = arena.get(strand, Strand.waiting);
  return {
    site: run.blame(arena.get(strand, Strand.site), strand),
    thread: run.threadAt(firstLane(lanes), strand),
    threads: laneCount(lanes),
    on: WAITS_ON[arena.get(strand, Strand.status)] ?? "memory",
  };
}

/** One entry for each place. */
export function waitersAmong(run: Execution, strands = run.block.strands): Waiter[] {
  const places = new Map<string, Waiter>();
  for (const strand of strands.filter((each) => run.arena.get(each, Strand.status) !== Status.done)) {
    const waiter = waiterOf(run, strand);
    const { location, callers } = run.kernel.facts.sites[waiter.site];
    const key = JSON.stringify(location ? [location, callers] : waiter.site);
    const known = places.get(key);
    if (known) known.threads += waiter.threads;
    else places.set(key, waiter);
  }
  return [...places.values()];
}

/** One for each place, and those that wait on memory first. */
export function joinWaiters(waiters: Waiter[]): Waiter[] {
  const places = new Map<number, Waiter>();
  for (const waiter of waiters) {
    const known = places.get(waiter.site);
    places.set(waiter.site, known ? { ...known, threads: known.threads + waiter.threads } : waiter);
  }
  return [...places.values()].sort((a, b) => Number(b.on === "memory") - Number(a.on === "memory"));
}
