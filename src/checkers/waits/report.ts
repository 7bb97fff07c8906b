/** Works out which wait or fence was at fault, and records the incident. */
import type { Execution } from "../../engine/execution.ts";
import type { Place, Thread } from "../../engine/incidents.ts";
import { LANES, WARPGROUP } from "../../machine/abi.ts";
import type { AccessKind, AsyncQueue } from "../../machine/compiled.ts";
import type { Phase } from "../../services/phases/phase.ts";
import type { Link, Side, Transfer, Wait } from "./batches.ts";
import { BlockState } from "./block-state.ts";
import type { Stores } from "./fences.ts";

/** An access by a thread of the running block, or with no region a use of registers. */
export interface Use {
  site: number;
  thread: number;
  kind: AccessKind;
  /** For one that an operation makes. */
  queue: AsyncQueue | undefined;
  region?: number;
  offset?: number;
}

/** Why an operation may still be running. `wait` is the site of the wait that falls short. */
export interface Reasons {
  noWait: object;
  uncommitted: { wait: number };
  /** `later` groups had been committed after the operation's own. */
  weak: { wait: number; allowed: number; later: number };
  sourceOnly: { wait: number };
  /** The wait is another thread's, and nothing orders it before the use. */
  unshared: { wait: number };
  /** The same, where the use is a product whose four warps have each waited for their own copies. */
  sibling: { wait: number };
  noPhaseWait: { phase: number };
  /** The phase that was waited for ended without the copy. */
  nextPhase: { wait: number; expected: number; surplus: number };
  unsureParity: { wait: number; phase: number };
}

export type Reason = { [Why in keyof Reasons]: { why: Why } & Reasons[Why] }[keyof Reasons];

export interface EarlyUse {
  /** Absent for accumulators. */
  place?: Place;
  side: Side;
  use: Pick<Use, "kind" | "queue">;
  operation: { site: number; thread: Thread; queue: AsyncQueue };
  reason: Reason;
  /** The wait that came afterwards, if one did. */
  late?: number;
}

declare module "../../engine/incidents.ts" {
  interface Details {
    "early-use": EarlyUse;
    /** `fence` is one that ran, but not between the two. */
    "unfenced-store": { place: Place; use: EarlyUse["use"]; store: { site: number; lane: number }; fence?: number };
    /** With no `change` to its registers, no fence has run at all. */
    "unfenced-product": { change: number | undefined };
    "unfinished-copy": { side: Side };
  }
}

function linksOf({ batch, lane }: Transfer): Link[] {
  const links: Link[] = [];
  for (let link = batch.start.next; link; link = link.next) if (link.lanes & (1 << lane)) links.push(link);
  return links;
}

function reasonInPhase(run: Execution, { thread }: Use, phase: Phase): Reason {
  const { number, totals, unsureWait, barrier } = phase;
  if (unsureWait !== undefined) return { why: "unsureParity", wait: unsureWait, phase: number };
  const before = barrier.current === phase ? barrier.last : undefined;
  const isOverfilled = totals.delivered > totals.expected && totals.arrived === 0;
  if (before?.sightings.length && isOverfilled && before.knownTo(run, thread)) {
    const surplus = totals.delivered - totals.expected;
    return { why: "nextPhase", wait: before.sightings[0].site, expected: before.totals.expected, surplus };
  }
  return { why: "noPhaseWait", phase: number };
}

/** The thread's own last wait, if that would have been enough had the operation been its own. */
function likeWait(run: Execution, { thread }: Use, { batch, lane }: Transfer): Wait | undefined {
  const wait = run.block.own(BlockState).warp(run, thread >> 5).queues[batch.queue].lastWait;
  const isOther = batch.issued.warp !== thread >> 5;
  return wait && isOther && wait.committed[thread % LANES] - wait.allowed > batch.groups[lane] ? wait : undefined;
}

function reasonFor(run: Execution, use: Use, transfer: Transfer, side: Side): Reason {
  const { batch, lane } = transfer;
  const links = linksOf(transfer);
  const phase = links.find((link) => link.phase)?.phase;
  if (phase) return reasonInPhase(run, use, phase);
  const waits = links.flatMap(({ wait }) => wait ?? []);
  const covering = waits.filter((wait) => batch.coveredBy(wait, 1 << lane));
  const like = likeWait(run, use, transfer);
  const groupOf = (warp: number): number => Math.floor(warp / WARPGROUP.warps);
  if (like && use.queue === "mma" && groupOf(like.warp) === groupOf(batch.issued.warp))
    return { why: "sibling", wait: like.site };
  const enough = [...covering, like].find((wait) => wait && (side === "source" || !wait.sourceOnly));
  if (enough) return { why: "unshared", wait: enough.site };
  if (covering.length > 0) return { why: "sourceOnly", wait: covering[0].site };
  const last = waits.at(-1);
  if (!last) return { why: "noWait" };
  const later = last.committed[lane] - batch.groups[lane] - 1;
  return later < 0
    ? { why: "uncommitted", wait: last.site }
    : { why: "weak", wait: last.site, allowed: last.allowed, later };
}

/** Has the detail name the wait for the operation, when that comes. */
function awaitLateWait(run: Execution, detail: EarlyUse, transfer: Transfer): void {
  const { batch, lane } = transfer;
  const phase = linksOf(transfer).find((link) => link.phase)?.phase;
  const note = ({ site }: { site: number }): true => {
    detail.late ??= site;
    return true;
  };
  if (phase) phase.onSighting = [...(phase.onSighting ?? []), note];
  else if (batch.block === run.block.index) {
    const { watchers } = run.block.own(BlockState).warp(run, batch.issued.warp).queues[batch.queue];
    watchers.push((wait) => batch.coveredBy(wait, 1 << lane) !== 0 && note(wait));
  }
}

const placeOf = (run: Execution, { region, offset = 0 }: Use): Place | undefined =>
  region === undefined ? undefined : run.placeOf(region, offset);

export function reportEarlyUse(run: Execution, use: Use, transfer: Transfer, side: Side): void {
  if (run.block.doomed) return;
  const { batch, site, lane } = transfer;
  const reason = reasonFor(run, use, transfer, side);
  const where = {
    site: use.site,
    thread: { block: run.block.index, thread: use.thread },
    variety: `${run.kernel.lineOf[site]} ${side} ${reason.why === "sibling"}`,
  };
  let isNew = false;
  const incident = run.record("early-use", where, () => {
    isNew = true;
    const thread = { block: batch.block, thread: batch.issued.warp * LANES + lane };
    const operation = { site, thread, queue: batch.queue };
    const place = placeOf(run, use);
    return { ...(place && { place }), side, use: { kind: use.kind, queue: use.queue }, operation, reason };
  });
  if (incident && isNew) awaitLateWait(run, incident.detail, transfer);
}

export function reportUnfenced(run: Execution, use: Use, stores: Stores, lane: number): void {
  const place = placeOf(run, use);
  if (run.block.doomed || !place) return;
  const where = {
    site: use.site,
    thread: { block: run.block.index, thread: use.thread },
    variety: `${run.kernel.lineOf[stores.site]} ${use.kind}`,
  };
  run.record("unfenced-store", where, () => ({
    place,
    use: { kind: use.kind, queue: use.queue },
    store: { site: stores.site, lane },
    fence: stores.fences.latestSite,
  }));
}

/** For a block that has ended, and so gives up its shared memory. */
export function reportUnfinished(run: Execution): void {
  const { lastStores, lastLoads } = run.block.own(BlockState);
  const report = (site: number, thread: number, side: Side): unknown =>
    run.record("unfinished-copy", { site, thread: { block: run.block.index, thread } }, () => ({ side }));
  for (const [thread, { batch, site, lane }] of lastStores)
    if (!batch.isOver(run, thread, lane, "source")) report(site, thread, "source");
  for (const { site, thread, phase } of lastLoads.values()) {
    let seen: Phase | undefined = phase;
    while (seen && seen.sightings.length === 0) seen = seen.next;
    if (!seen) report(site, thread, "destination");
  }
}
