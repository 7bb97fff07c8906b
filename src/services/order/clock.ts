/** The epochs of the running block, as TypeScript reads and advances them. */

import type { Execution } from "../../engine/execution.ts";
import { PLANE } from "../../machine/abi.ts";
import type { Scope } from "../../machine/compiled.ts";
import { EPOCH, EVER, LAST_EPOCH } from "./epochs.ts";
import { BlockEpochs, EpochsExhausted, WarpEpochs } from "./layout.ts";

export const lastBarrierOf = ({ arena, block }: Execution): number =>
  arena.get(block.pointer, BlockEpochs.lastBarrier) >>> 0;

export type Epochs = "now" | "lastSync" | "lastPartialSync";

export const epochOf = ({ arena, block }: Execution, warp: number, which: Epochs): number =>
  arena.get(block.warps[warp], WarpEpochs[which]) >>> 0;

/** Starts a warp's next epoch, and gives the bound below which its accesses so far lie. */
export function advance(run: Execution, warp: number): number {
  const now = Math.min(LAST_EPOCH, epochOf(run, warp, "now") + EPOCH);
  run.arena.set(run.block.warps[warp], WarpEpochs.now, now);
  if (now < LAST_EPOCH) return now;
  run.arena.set(run.worker, EpochsExhausted, 1);
  return EVER;
}

/** Whether a block has used up its epochs since this was last asked. */
export function tookLastEpoch({ arena, worker }: Execution): boolean {
  const isExhausted = arena.get(worker, EpochsExhausted) !== 0;
  arena.set(worker, EpochsExhausted, 0);
  return isExhausted;
}

/** Generated code skips a warp sync that has nothing to order. */
export const makeSyncMatter = ({ arena, block }: Execution, warp: number): void =>
  arena.set(block.warps[warp], WarpEpochs.accessedSinceSync, 1);

/** Whether barriers and warp syncs put another thread's access at that epoch before this thread's present. */
export function isOrderedInBlock(run: Execution, thread: number, other: number, when: number): boolean {
  if (other === thread || when < lastBarrierOf(run)) return true;
  const warp = thread >> 5;
  if (other >> 5 !== warp) return false;
  const pair = run.block.warps[warp] + WarpEpochs.pairs.offset + (thread & 31) * PLANE + (other & 31) * 4;
  return (
    when < epochOf(run, warp, "lastSync") ||
    (epochOf(run, warp, "lastPartialSync") !== 0 && when < run.arena.word(pair) >>> 0)
  );
}

/** The narrowest scope that holds the running block and the one whose threads are numbered from `blockFirst`. */
export function scopeWith({ block }: Execution, blockFirst: number): Scope {
  if (blockFirst === block.firstThread) return "block";
  return block.cluster?.blocks.some(({ firstThread }) => firstThread === blockFirst) ? "cluster" : "device";
}
