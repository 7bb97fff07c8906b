/** Performs the accesses of lanes that have passed every check. */

import { Region, Worker } from "../../machine/abi.ts";
import type { Arguments, Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { atomic, type Expr, type I32, type I64, type IntegerType, i32, i64, typed } from "../../wasm/wat.ts";
import {
  type AccessPlan,
  integersOf,
  laneOf,
  loadElement,
  moveLane,
  nameOf,
  planeOffset,
  registerBytes,
  registerType,
  storeElement,
} from "./access-plan.ts";
import { updatedValue } from "./atomics.ts";
import { addToBacklog, addToSums } from "./backlog.ts";
import { CURRENT, distanceOf, eachStretch, placeOf } from "./current.ts";

const { worker } = CURRENT;
const PARAMETERS = { mask: "i32", region: "i64", origin: "i64", planes: "i64", results: "i64" } as const;

export function performLanes(module: ModuleBuilder, plan: AccessPlan): Callable {
  return module.function(nameOf("perform", plan), PARAMETERS, undefined, (f, operands) => {
    const { mask, region, origin, planes } = operands;
    const start = f.let("i64", i64.add(Region.data.load(region), origin));
    if (plan.blind && plan.space === "global") {
      f.if(Region.defersAtomics.load(region), () => {
        if (plan.sums) addToSums(f, mask, start, planes);
        else addToBacklog(f, plan, mask, start, planes);
        f.return();
      });
    }
    if (plan.kind === "atomic") return new AtomicLanes(module, f, plan, operands, start).emit();
    eachStretch(f, mask, (lane, distances) => {
      const register = f.let("i64", laneOf(plan, planes, lane));
      for (const [after, distance] of distances.entries())
        f.emit(...moveLane(plan, f.let("i64", i64.add(start, i64.signed(distance))), register, after));
    });
  });
}

/** Where a lane has its operands and its result. */
type Registers = Record<"own" | "result", I64>;

class AtomicLanes {
  constructor(
    private readonly module: ModuleBuilder,
    private readonly f: FunctionBuilder,
    private readonly plan: AccessPlan,
    private readonly operands: Arguments<typeof PARAMETERS>,
    private readonly start: I64,
  ) {}

  emit(): void {
    const { f, plan } = this;
    if (plan.space !== "global") return this.alone();
    f.if(
      Worker.parallel.load(worker),
      () => this.amongWorkers(),
      () => this.alone(),
    );
  }

  private alone(): void {
    const { f, plan } = this;
    eachStretch(f, this.operands.mask, (first, distances) => {
      const registers = this.registersOf(first);
      for (const [after, distance] of distances.entries()) {
        const pointer = f.let("i64", i64.add(this.start, i64.signed(distance)));
        const value = f.let(registerType(plan), loadElement(plan, pointer, 0));
        this.apply(registers, value, after);
        f.emit(storeElement(plan, pointer, 0, value));
      }
    });
  }

  /** Neighbouring lanes with one address share one swap, and a value that they leave as it was needs none. */
  private amongWorkers(): void {
    const { f, plan } = this;
    const { mask } = this.operands;
    const type = registerType(plan);
    const { ne } = integersOf(plan);
    f.loop((repeatIf) => {
      const first = f.let("i32", i32.ctz(mask));
      const pointer = f.let("i64", placeOf(this.start, first));
      const old = f.let(type, loadElement(plan, pointer, 0));
      const [value, rest] = [f.let(type, old), f.let("i32", mask)];
      f.block((ended) =>
        f.loop((continueIf) => {
          this.apply(this.registersOf(f.let("i32", i32.ctz(rest))), value, 0);
          f.set(rest, i32.and(rest, i32.sub(rest, 1)));
          ended(i32.eqz(rest));
          continueIf(i32.eq(distanceOf(i32.ctz(rest)), distanceOf(first)));
        }),
      );
      f.if(ne(value, old), () => repeatIf(ne(atomic.compareExchange(plan.elementBytes, pointer, old, value), old)));
      f.set(mask, rest);
      repeatIf(mask);
    });
  }

  private registersOf(lane: I32): Registers {
    const { f, plan, operands } = this;
    const [own, result] = [operands.planes, operands.results].map((planes) => f.let("i64", laneOf(plan, planes, lane)));
    return { own, result };
  }

  /** Gives the lane that comes `after` theirs the variable's value as its result, and updates the variable. */
  private apply({ own, result }: Registers, value: Expr<IntegerType>, after: number): void {
    const { module, f, plan } = this;
    const { load, store, ne } = integersOf(plan);
    const [type, at] = [registerType(plan), after * registerBytes(plan)];
    const operands = (plan.operation?.[0] === "cas" ? [0, 1] : [0]).map((index) =>
      f.let(type, load(own, planeOffset(plan, index) + at)),
    );
    const made = updatedValue(module, f, plan, value, operands);
    const updated = f.let(type, plan.elementBytes === 2 ? i32.and(typed("i32", made), 0xffff) : made);
    if (plan.returnsOld) f.emit(store(result, value, at));
    if (plan.countsChanges) f.emit(Worker.changes.increase(worker, ne(value, updated)));
    f.set(value, updated);
  }
}
