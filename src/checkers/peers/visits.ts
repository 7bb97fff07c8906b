import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import type { Place, Thread } from "../../engine/incidents.ts";
import { threadsIn } from "../../engine/job.ts";
import type { ResidentBlock } from "../../engine/resident-block.ts";
import { firstLane } from "../../machine/lanes.ts";
import { orderOf } from "../../services/order/callouts.ts";
import { advance } from "../../services/order/clock.ts";
import { eventOf } from "../../services/order/events.ts";
import type { Moment } from "../../services/order/locks.ts";

export const CALLOUTS = defineCallouts("peers", {
  visit: { takes: ["i32", "i32", "f64", "f64"], handle: noteVisit },
});

interface Visit {
  site: number;
  thread: Thread;
  place: Place;
  /** The block that it visits must have passed the cluster's barrier this often before it ends. */
  passes: number;
  /** Or else one of that block's threads must come after this. */
  moment?: Moment;
}

export interface PeerFacts {
  isOrderWhole: boolean;
}

function noteVisit(run: Execution, site: number, lanes: number, region: number, origin: number): void {
  const { cluster, doomed } = run.block;
  const owner = run.ownerOf(region);
  // Blocks that a fault has killed did not choose to end.
  if (!cluster || !owner || doomed || owner.doomed) return;
  const lane = firstLane(lanes);
  const passes = cluster.phase + (cluster.hasArrived(run.warp) ? 2 : 1);
  const visit = {
    site: run.blame(site),
    thread: run.threadAt(lane),
    place: run.placeOf(region, origin + run.offsets[lane]),
    passes,
  };
  if (run.block.own(Visits).passed === 0) report(run, visit, owner, "early");
  else if (!cluster.running.has(owner)) report(run, visit, owner, "late");
  else if (!run.kernel.facts.listens) owner.own(Visits).latest.set(site, visit);
  else if (isAwaitedInSight(run, site)) {
    const moment = momentOf(run, lanes);
    owner.own(Visits).latest.set(`${site} ${moment.blockFirst} ${run.warp}`, { ...visit, moment });
  }
}

/** A flag speaks for the whole epoch in which it is set, so what follows it needs a new one. */
function momentOf(run: Execution, lanes: number): Moment {
  const { blockFirst, warp, when } = eventOf(run, lanes);
  const moment = { blockFirst, thread: run.threadAt(firstLane(lanes)).thread, when };
  const isSpokenFor = Number.isFinite(orderOf(run)?.relations.loose.earliestOf(moment));
  return isSpokenFor ? { ...moment, when: advance(run, warp) } : moment;
}

/** A block may stay alive by polling an mbarrier or a flag. A copy's arrival at its own mbarrier stands for it. */
function isAwaitedInSight(run: Execution, site: number): boolean {
  const { plugins, sites } = run.kernel.facts;
  const { isOrderWhole } = plugins.peers as PeerFacts;
  return isOrderWhole && orderOf(run) !== undefined && sites[site].access?.issue === undefined;
}

function report(run: Execution, { site, thread, place }: Visit, owner: ResidentBlock, when: "early" | "late"): void {
  run.record("absent-peer", { site, thread, variety: when }, () => ({ place, owner: owner.index, when }));
}

/** The visits that other blocks have paid to one block. */
export class Visits {
  /** By site, and in a kernel that polls by warp too. */
  readonly latest = new Map<number | string, Visit>();
  /** The last phase of the cluster's barrier that a warp of it has waited for. */
  passed = 0;

  constructor(private readonly block: ResidentBlock) {}

  notePass(run: Execution): void {
    this.passed = run.block.cluster?.phase ?? 0;
  }

  reportUnawaited(run: Execution): void {
    if (run.death) return;
    for (const visit of this.latest.values())
      if (visit.passes > this.passed && !this.hasSeen(run, visit)) report(run, visit, this.block, "late");
  }

  private hasSeen(run: Execution, { moment }: Visit): boolean {
    const order = orderOf(run);
    if (!moment || !order) return false;
    for (let thread = 0; thread < threadsIn(run.job.block); thread++)
      if (order.orders(thread, moment) || order.hasHeardOf(thread, moment, false)) return true;
    return false;
  }
}
