import { CURRENT } from "../../compiler/support/current.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { type I32, i32 } from "../../wasm/wat.ts";
import { EPOCH, EVER, LAST_EPOCH } from "./epochs.ts";
import { EpochsExhausted } from "./layout.ts";

/** The next epoch, and the bound below which accesses come before it. */
export function advance(f: FunctionBuilder, epoch: I32): { now: I32; bound: I32 } {
  const now = f.let("i32", i32.select(i32.lt_u(epoch, LAST_EPOCH | 0), i32.add(epoch, EPOCH), epoch));
  const bound = f.let("i32", now);
  f.if(i32.eq(now, LAST_EPOCH | 0), () => {
    f.set(bound, EVER | 0);
    f.emit(EpochsExhausted.store(CURRENT.worker, 1));
  });
  return { now, bound };
}
