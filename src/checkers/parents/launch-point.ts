import type { Execution } from "../../engine/execution.ts";
import { orderOf } from "../../services/order/callouts.ts";
import { type Graph, type Known, Search } from "../../services/order/knowledge.ts";
import type { Moment } from "../../services/order/locks.ts";

/** `heard`: only by flags or tickets that lack their fence. */
export type Standing = "follows" | "heard" | undefined;

/** Which of its grid's accesses a thread came after, when it queued some work. */
export type LaunchPoint = (access: Moment) => Standing;

function reaching(graph: Graph, known: Known): (access: Moment) => boolean {
  let searches: Search[] | undefined;
  return (access) => {
    const [lane, earliest] = [1 << access.thread, graph.earliestOf(access)];
    searches ??= known.map((node) => new Search(node));
    return graph.isFull || searches.some((search) => search.lanesBefore(access, lane, earliest) & lane);
  };
}

/** Queueing acquires what the thread has read, as a fence does. */
export function launchPointOf(run: Execution, lane: number): LaunchPoint {
  const order = orderOf(run);
  if (!order) return () => "follows";
  const lanes = run.machine.lockstep ? -1 : 1 << lane;
  order.fence(lanes, { scope: "device", acquires: true, releases: false });
  const follows = reaching(order.relations.strict, order.release(lanes));
  const heard = reaching(order.relations.loose, order.block.heard.of(run.threadAt(lane).thread));
  return (access) => (follows(access) ? "follows" : heard(access) ? "heard" : undefined);
}
