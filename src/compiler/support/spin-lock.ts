/** Locks that workers hold for less time than it takes to sleep. */
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { atomic, drop, type I64, i32, i64 } from "../../wasm/wat.ts";
import { CURRENT } from "./current.ts";

/** In turns of an idle loop, each under a nanosecond. */
const PAUSE = { first: 256, longest: 4096 } as const;

/** Each look takes the lock's cache line from its holder, and with sixteen workers looking, a turn would take ten times as long. */
const awaitLock = (module: ModuleBuilder): Callable =>
  module.function("lock.await", { byte: "i64" }, undefined, (f, { byte }) => {
    const pause = f.let("i32", PAUSE.first);
    f.loop((repeatIf) => {
      f.count(0, pause, 1, () => f.emit(drop(atomic.load(CURRENT.worker))));
      f.set(pause, i32.min(i32.shl(pause, 1), PAUSE.longest));
      repeatIf(i32.load8_u(byte));
      repeatIf(atomic.exchangeByte(byte, 1, 0));
    });
  });

export function lock(module: ModuleBuilder, f: FunctionBuilder, record: I64, offset: number): void {
  f.rarely(atomic.exchangeByte(record, 1, offset), () => f.emit(awaitLock(module)(i64.add(record, offset))));
}

export const unlock = (f: FunctionBuilder, record: I64, offset: number): void =>
  f.emit(atomic.storeByte(record, 0, offset));
