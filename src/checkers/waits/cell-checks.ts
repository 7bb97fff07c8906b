/** Holds one use of memory against the operations and stores that its shadow names. */
import type { Execution } from "../../engine/execution.ts";
import { relationTo } from "../../services/order/events.ts";
import type { Side, Transfer } from "./batches.ts";
import { BlockState } from "./block-state.ts";
import { reportEarlyUse, reportUnfenced, type Use } from "./report.ts";
import type { Shadow } from "./shadow.ts";

/** Reductions commute, and threads may copy the same data side by side, which the race checker weighs. */
export const mayOverlap = ({ kind, queue }: Use, writer: Transfer): boolean =>
  kind === writer.kind && (kind === "atomic" || (queue === "copy" && writer.batch.queue === "copy"));

/** Between blocks, a use that is in no order even with the issue is a plain race. */
function check(run: Execution, use: Use, transfer: Transfer, side: Side, space: Shadow["space"]): void {
  const { batch, lane } = transfer;
  if (batch.isOver(run, use.thread, lane, side)) return;
  const isForeign = space === "global" && batch.block !== run.block.index;
  if (!isForeign || relationTo(run, use.thread, batch.issued).theirs) reportEarlyUse(run, use, transfer, side);
}

export function checkCell(run: Execution, { writers, readers, space }: Shadow, cell: number, use: Use): void {
  const writer = writers.get(cell);
  if (writer && !mayOverlap(use, writer)) check(run, use, writer, "destination", space);
  if (use.kind !== "load") for (const reader of readers.get(cell) ?? []) check(run, use, reader, "source", space);
}

/** A store that is not even ordered before the operation is a plain race. */
export function checkStores(
  run: Execution,
  { stores: words, space }: Shadow,
  use: Use,
  start: number,
  bytes: number,
): void {
  let previous: unknown;
  for (let word = Math.floor(start / 4); word * 4 < start + bytes; word++) {
    const store = words.get(word);
    if (!store) continue;
    if (use.kind === "store") words.set(word, undefined);
    const { stores, lane } = store;
    if (store === previous || stores.fenced.has(run, use.thread) || (stores.kind === "atomic" && use.kind === "atomic"))
      continue;
    previous = store;
    const fences = new Set([stores.fences, run.block.own(BlockState).fences]);
    if ([...fences].some((each) => each.separate(run, stores, lane, use.thread, space))) continue;
    if (relationTo(run, use.thread, stores, 1 << lane).theirs & (1 << lane))
      reportUnfenced(run, { ...use, offset: word * 4 }, stores, lane);
  }
}
