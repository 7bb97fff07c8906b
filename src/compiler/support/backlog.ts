/**
 * Workers that update the same few counters would spend their time passing cache lines to and fro. Where nothing in
 * the launch can look at the counters, each worker lists its atomics instead, and performs many at once, in order.
 */

import { BACKLOG_ENTRIES, DeferredAtomic, LANES, SUMS, Worker } from "../../machine/abi.ts";
import { caller, type FunctionBuilder, type ModuleBuilder } from "../../wasm/builder.ts";
import { atomic, drop, element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { Chunk } from "../lower/chunk.ts";
import { type AccessPlan, integersOf, laneOf, loadElement, registerType, storeElement } from "./access-plan.ts";
import { updatedValue } from "./atomics.ts";
import { CURRENT, placeOf } from "./current.ts";

const { worker } = CURRENT;
const CLEAR = "clearBacklog";
const clear = caller(CLEAR, ["i32"], "none");
/** From here on a worker clears its backlog if the lock is free. It waits for the lock only when it has no room. */
const WORTH_CLEARING = BACKLOG_ENTRIES / 4;

const entryAt = (index: I32): I64 => element(Worker.backlog.address(worker), index, DeferredAtomic.byteLength);

const sumAt = (index: I32): I64 => element(Worker.sums.address(worker), index, SUMS.bytes);
const [ADDRESS, AMOUNT] = [0, 8];

function payIn(f: FunctionBuilder, sum: I64): void {
  const amount = f.let("i32", i32.load(sum, AMOUNT));
  f.if(amount, () => f.emit(drop(atomic.add(i64.load(sum, ADDRESS), amount)), i32.store(sum, 0, AMOUNT)));
}

/** For a kernel whose blind atomics are all sums. Each address has one place, which it may have to take over. */
export function addToSums(f: FunctionBuilder, mask: I32, start: I64, operands: I64): void {
  f.emit(Worker.backlogLength.store(worker, 1));
  f.eachBit(mask, (lane) => {
    const pointer = f.let("i64", placeOf(start, lane));
    const sum = f.let("i64", sumAt(i32.and(i32.shr_u(i32.wrap(pointer), 2), SUMS.count - 1)));
    f.if(i64.ne(i64.load(sum, ADDRESS), pointer), () => {
      payIn(f, sum);
      f.emit(i64.store(sum, pointer, ADDRESS));
    });
    f.emit(i32.store(sum, i32.add(i32.load(sum, AMOUNT), i32.load(element(operands, lane, 4))), AMOUNT));
  });
}

/** Adds a warp's atomics, which are at `start` plus the words of `Worker.offsets`. */
export function addToBacklog(f: FunctionBuilder, plan: AccessPlan, mask: I32, start: I64, operands: I64): void {
  const length = f.let("i32", Worker.backlogLength.load(worker));
  const entry = f.let("i64", entryAt(length));
  const kind = plan.elementBytes === 8 ? "b64" : "b32";
  f.emit(
    DeferredAtomic.start.store(entry, start),
    DeferredAtomic.mask.store(entry, mask),
    DeferredAtomic.blind.store(entry, plan.blind),
    Worker.backlogLength.increase(worker, 1),
  );
  Chunk.each(f, mask, LANES, (chunk) => {
    chunk.store(entry, DeferredAtomic.offsets.offset, "b32", chunk.load(worker, Worker.offsets.offset, "b32"));
    chunk.store(entry, DeferredAtomic.operands.offset, kind, chunk.load(operands, 0, kind));
  });
  const hurried = f.let("i32", Worker.hurried.load(worker));
  f.if(i32.or(hurried, i32.ge_u(length, WORTH_CLEARING)), () =>
    f.emit(clear(i32.or(hurried, i32.eq(length, BACKLOG_ENTRIES - 1))), Worker.hurried.store(worker, 0)),
  );
}

/** `plans` has one plan for each number that a blind atomic of the kernel has. */
export function exportClearBacklog(module: ModuleBuilder, plans: AccessPlan[]): void {
  module.export(CLEAR);
  module.own(CLEAR, { urgent: "i32" }, undefined, (f, { urgent }) => {
    const length = f.let("i32", Worker.backlogLength.load(worker));
    f.if(i32.eqz(length), () => f.return());
    if (plans[0].sums) {
      f.count(0, SUMS.count, 1, (index) => payIn(f, f.let("i64", sumAt(index))));
      return f.emit(Worker.backlogLength.store(worker, 0));
    }
    const lock = f.let("i64", Worker.backlogLock.load(worker));
    f.loop((repeatIf) => {
      f.if(atomic.load(lock), () => {
        repeatIf(urgent);
        f.return();
      });
      repeatIf(atomic.exchange(lock, 1));
    });
    f.count(0, length, 1, (index) => {
      const entry = f.let("i64", entryAt(index));
      for (const plan of plans)
        f.if(i32.eq(DeferredAtomic.blind.load(entry), plan.blind), () => performEntry(module, f, plan, entry));
    });
    f.emit(atomic.store(lock, 0), Worker.backlogLength.store(worker, 0));
  });
}

function performEntry(module: ModuleBuilder, f: FunctionBuilder, plan: AccessPlan, entry: I64): void {
  const start = f.let("i64", DeferredAtomic.start.load(entry));
  f.eachBit(DeferredAtomic.mask.load(entry), (lane) => {
    const distance = i32.load(element(entry, lane, 4), DeferredAtomic.offsets.offset);
    const pointer = f.let("i64", i64.add(start, i64.signed(distance)));
    const old = f.let(registerType(plan), loadElement(plan, pointer, 0));
    const operand = integersOf(plan).load(laneOf(plan, entry, lane), DeferredAtomic.operands.offset);
    f.emit(storeElement(plan, pointer, 0, updatedValue(module, f, plan, old, [f.let(registerType(plan), operand)])));
  });
}
