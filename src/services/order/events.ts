/** Points in a warp's execution that are no accesses, such as a wait, and which threads come after them. */
import type { Execution } from "../../engine/execution.ts";
import { LANES, Warp } from "../../machine/abi.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { orderOf } from "./callouts.ts";
import { epochOf, isOrderedInBlock, lastBarrierOf, makeSyncMatter } from "./clock.ts";

export interface WarpEvent {
  blockFirst: number;
  warp: number;
  lanes: number;
  when: number;
}

/** `theirs`: the lanes of an event that a thread comes after. `mine`: the lanes of its warp of which that is known too. */
export interface Relation {
  mine: number;
  theirs: number;
  /** A barrier lies between, so it holds for every thread of the block. */
  isForAll?: boolean;
}

/** Some lanes of the running warp, now. */
export function eventOf(run: Execution, lanes: number): WarpEvent {
  const warp = run.arena.get(run.warp, Warp.index);
  makeSyncMatter(run, warp);
  return { blockFirst: run.block.firstThread, warp, lanes, when: epochOf(run, warp, "now") };
}

/** For a thread of the running block. It looks no further once it has found one of the `wanted` lanes. */
export function relationTo(run: Execution, thread: number, event: WarpEvent, wanted = event.lanes): Relation {
  const { blockFirst, warp, lanes, when } = event;
  const inBlock = blockFirst === run.block.firstThread;
  const inWarp = inBlock && warp === thread >> 5;
  if (inBlock && when < lastBarrierOf(run)) return { mine: -1, theirs: lanes, isForAll: true };
  if (inWarp && when < epochOf(run, warp, "lastSync")) return { mine: -1, theirs: lanes };
  const own = 1 << thread;
  if (inWarp) {
    let theirs = lanes & own;
    if (epochOf(run, warp, "lastPartialSync") > when)
      for (const lane of lanesIn(lanes))
        if (isOrderedInBlock(run, thread, warp * LANES + lane, when)) theirs |= 1 << lane;
    if (theirs & wanted) return { mine: own, theirs };
  }
  const order = orderOf(run);
  if (order?.isFull) return { mine: -1, theirs: lanes };
  const acquired = order?.neighboursInOrder(thread, { blockFirst, thread: warp * LANES, when });
  return { mine: acquired?.mine ?? own, theirs: (acquired?.theirs ?? 0) & lanes };
}
