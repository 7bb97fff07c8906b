/**
 * Workers that update the same few counters would spend their time passing cache lines to and fro. Where nothing in
 * the launch can look at the counters, each worker lists its atomics instead, and performs many at once, in order.
 */
import type { FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, i32, i64, type Wat } from "../../wasm/wat.ts";
import { BACKLOG_ENTRIES, LANES, Worker } from "../abi.ts";
import { type AccessPlan, integersOf, loadElement, registerType, storeElement } from "./access-plan.ts";
import { updateFor } from "./atomics.ts";
import { CURRENT } from "./current.ts";

const { worker } = CURRENT;
const [POINTER, OPERAND] = [Worker.backlog.offset, Worker.backlog.offset + 8];
const CLEAR = "clearBacklog";
/** From here on a worker clears its backlog if the lock is free. It waits for the lock only when it has no room. */
const WORTH_CLEARING = BACKLOG_ENTRIES / 4;

/** `plans` has one plan for each number that a blind atomic of the kernel has. */
export function exportClearBacklog(module: ModuleBuilder, plans: AccessPlan[]): void {
  module.export(CLEAR);
  module.function(CLEAR, { urgent: "i32" }, undefined, (f, { urgent }) => {
    const length = f.let("i32", Worker.backlogLength.load(worker));
    f.if(i32.eqz(length), () => f.return());
    const lock = f.let("i64", Worker.backlogLock.load(worker));
    f.loop((repeatIf) => {
      f.if(`(i32.atomic.load ${lock})`, () => {
        repeatIf(urgent);
        f.return();
      });
      repeatIf(`(i32.atomic.rmw.xchg ${lock} ${i32.const(1)})`);
    });
    f.count(0, length, 1, (index) => {
      const entry = f.let("i64", element(worker, index, 16));
      const pointer = f.let("i64", i64.load(entry, POINTER));
      const kind = f.let("i32", i32.load8_u(element(worker, index, 1), Worker.backlogKinds.offset));
      for (const plan of plans) {
        f.if(i32.eq(kind, plan.blind), () => {
          const [old, operand] = [loadElement(plan, pointer, 0), integersOf(plan).load(entry, OPERAND)].map((value) =>
            f.let(registerType(plan), value),
          );
          f.emit(storeElement(plan, pointer, 0, updateFor(module, f, plan)(old, [operand])));
        });
      }
    });
    f.emit(`(i32.atomic.store ${lock} ${i32.const(0)})`, Worker.backlogLength.store(worker, 0));
  });
}

/** Lets `list` add the atomics of up to a warp. */
export function addToBacklog(
  f: FunctionBuilder,
  plan: AccessPlan,
  list: (add: (pointer: Wat, operand: Wat) => void) => void,
): void {
  const length = f.let("i32", Worker.backlogLength.load(worker));
  list((pointer, operand) => {
    const entry = f.let("i64", element(worker, length, 16));
    f.emit(
      i64.store(entry, pointer, POINTER),
      integersOf(plan).store(entry, operand, OPERAND),
      i32.store8(element(worker, length, 1), plan.blind, Worker.backlogKinds.offset),
    );
    f.set(length, i32.add(length, 1));
  });
  f.emit(Worker.backlogLength.store(worker, length));
  const isFull = i32.gt_u(length, BACKLOG_ENTRIES - LANES);
  f.if(i32.gt_u(length, WORTH_CLEARING), () => f.emit(`(call $${CLEAR} ${isFull})`));
}
