/** Bulk copies and products go through another proxy than ordinary stores, so a proxy fence must lie on the way between. */
import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import type { AccessKind } from "../../machine/compiled.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { orderOf } from "../../services/order/callouts.ts";
import { eventOf, relationTo, type WarpEvent } from "../../services/order/events.ts";
import type { Known } from "../../services/order/knowledge.ts";
import type { Learned } from "./batches.ts";

/** For each warp. A store that is older than all of them lies before one that has been dropped, and passes. */
const MOST_KEPT = 32;

/** One instruction's stores. */
export interface Stores extends WarpEvent {
  site: number;
  kind: AccessKind;
  /** Those of the block that made them. */
  fences: Fences;
  mapReleases: Fences;
  /** Who comes after a fence for all of them. */
  fenced: Learned;
}

interface Fence extends WarpEvent {
  site: number;
  space: "global" | "shared" | undefined;
  /** What its first lane came after. */
  known: Known;
}

/** The proxy fences of one block. */
export class Fences {
  private readonly byWarp: Fence[][] = [];
  /** The last one that ran, for advice. */
  latestSite: number | undefined;

  add(run: Execution, site: number, lanes: number, space: Fence["space"]): void {
    const event = eventOf(run, lanes);
    this.byWarp[event.warp] ??= [];
    const own = this.byWarp[event.warp];
    own.push({ ...event, site, space, known: orderOf(run)?.release(lanes & -lanes) ?? [] });
    if (own.length > MOST_KEPT) own.shift();
    this.latestSite = site;
  }

  /** Whether one lies between a lane's store and the present of a thread of the running block. */
  separate(run: Execution, stores: Stores, lane: number, thread: number, space: Fence["space"]): boolean {
    const wanted = 1 << lane;
    const serves = (fence: Fence): boolean => (fence.space ?? space) === space;
    const own = stores.fences === this ? (this.byWarp[stores.warp] ?? []) : [];
    if (own.length === MOST_KEPT && own[0].when > stores.when && own.some(serves)) return true;
    const next = own.find((fence) => fence.when >= stores.when && fence.lanes & wanted && serves(fence));
    if (next) {
      const { mine, theirs } = relationTo(run, thread, next, wanted);
      if (!(stores.lanes & ~theirs)) stores.fenced.add(run, thread, mine);
      if (theirs & wanted) return true;
    }

    const order = orderOf(run);
    const { blockFirst, warp, when } = stores;
    const follows = ({ known }: Fence, each: number): boolean =>
      order?.covers(known, { blockFirst, thread: warp * LANES + each, when }) === true;
    for (const fence of this.byWarp.flat().reverse()) {
      if (!serves(fence) || !follows(fence, lane)) continue;
      const { mine, theirs } = relationTo(run, thread, fence);
      if (!theirs) continue;
      if ([...lanesIn(stores.lanes)].every((each) => follows(fence, each))) stores.fenced.add(run, thread, mine);
      return true;
    }
    return false;
  }
}
