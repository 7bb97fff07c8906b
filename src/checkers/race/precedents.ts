import type { Execution } from "../../engine/execution.ts";
import { LANES } from "../../machine/abi.ts";
import { EPOCH } from "../../services/order/epochs.ts";
import type { Relation } from "../../services/order/events.ts";
import type { Moment } from "../../services/order/locks.ts";
import { hashed } from "../../wasm/hashing.ts";
import { HasPrecedents, PRECEDENTS, Precedent, WarpPrecedents } from "./layout.ts";
import { stopLearning } from "./recall.ts";

/** Tells generated code that a thread comes after an access, and which of their neighbours do, so that it need not ask again. */
export function setPrecedent(run: Execution, thread: number, other: Moment, { mine, theirs }: Relation): void {
  const { arena, block } = run;
  const warp = (other.blockFirst + other.thread) >>> 5;
  const own = block.warps[thread >> 5];
  const entry = own + WarpPrecedents.offset + hashed(warp, PRECEDENTS.bits) * PRECEDENTS.bytes;
  if (other.blockFirst === block.firstThread) stopLearning(run);
  arena.set(own, HasPrecedents, 1);
  arena.set(entry, Precedent.warp, warp);
  arena.set(entry, Precedent.bound, other.when | (EPOCH - 1));
  arena.set(entry, Precedent.theirs, theirs | (1 << (other.thread % LANES)));
  arena.set(entry, Precedent.mine, mine);
}
