/** Checks and performs an access that is known to be in bounds: lane by lane, or as one run of neighbouring values. */

import { Region, Worker } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { type Expr, type I32, type I64, type IntegerType, i32, i64, unlikely } from "../../wasm/wat.ts";
import type { AccessCode, Run } from "../hooks.ts";
import {
  type AccessPlan,
  elementIndexes,
  integersOf,
  laneOf,
  loadElement,
  nameOf,
  planeOffset,
  wants,
} from "./access-plan.ts";
import { awaitsChange, CURRENT, placeOf } from "./current.ts";
import { fetchAhead, moveRun } from "./move-run.ts";
import { performLanes } from "./perform.ts";

const { worker } = CURRENT;

/** Whether a store would leave memory as it is. */
function changesNothing(plan: AccessPlan, pointer: I64, lane: I64): I32 {
  const { eq } = integersOf(plan);
  const stored = (index: number): Expr<IntegerType> => loadElement(plan, i64.add(lane, planeOffset(plan, index)), 0);
  return i32.and(...elementIndexes(plan).map((index) => eq(loadElement(plan, pointer, index), stored(index))));
}

/** Lane n accesses the region at `origin` plus word n of `Worker.offsets`. */
export function laneAccess(module: ModuleBuilder, plan: AccessPlan): Callable {
  const parameters = { site: "i64", mask: "i32", region: "i64", origin: "i64", planes: "i64", results: "i64" } as const;
  return module.function(
    nameOf("lanes", plan),
    parameters,
    undefined,
    (f, { site, mask, region, origin, planes, results }) => {
      const [code, group] = [
        { module, f, plan, site },
        { mask, region, origin },
      ];
      for (const each of plan.checks) each.lanes?.(code, group, planes);
      const perform = (lanes: I32): void => f.emit(performLanes(module, plan)(lanes, region, origin, planes, results));
      const isSilent = (lane: I32, offset: I64): I32 =>
        changesNothing(plan, i64.add(Region.data.load(region), offset), laneOf(plan, planes, lane));
      if (plan.countsChanges && plan.kind === "store") {
        f.block((counted) => {
          counted(i32.eqz(awaitsChange));
          f.eachBit(mask, (lane) => {
            const changes = f.let("i32", i32.eqz(isSilent(lane, f.let("i64", placeOf(origin, lane)))));
            f.emit(Worker.changes.increase(worker, changes));
            counted(changes);
          });
        });
      }
      const interleave = plan.checks.find((each) => each.interleave)?.interleave;
      if (interleave) interleave(code, { ...group, perform, changesNothing: isSilent });
      else perform(mask);
    },
  );
}

export const mayRun = (plan: AccessPlan): boolean => plan.kind !== "atomic" && !wants(plan, "laneByLane");

/**
 * Lanes `first` and the `count - 1` after it access neighbouring values. Returns 0, having done nothing that cannot
 * be done again, if they must go lane by lane after all.
 */
export function runAccess(module: ModuleBuilder, plan: AccessPlan): Callable<"i32"> {
  const parameters = { site: "i64", region: "i64", offset: "i64", first: "i32", count: "i32", planes: "i64" } as const;
  return module.function(nameOf("run", plan), parameters, "i32", (f, { site, planes, ...run }) => {
    const giveUp = (): void => f.return(i32.const(0));
    f.if(i32.and(run.count, 3), giveUp);
    performRun({ module, f, plan, site }, run, planes, giveUp);
    f.return(i32.const(1));
  });
}

/** `count` is a multiple of four. */
export function performRun(
  code: AccessCode,
  { count, ...run }: Pick<Run, "region" | "offset" | "first"> & { count: I32 | number },
  planes: I64,
  giveUp: () => void,
): void {
  const { module, f, plan } = code;
  const isKnown = typeof count === "number";
  const bytes = isKnown ? i64.const(count * plan.bytes) : f.let("i64", i64.unsigned(i32.mul(count, plan.bytes)));
  for (const each of plan.checks) each.tryRun?.(code, { ...run, count: i32.const(count), bytes, planes }, giveUp);
  const pointer = f.let("i64", i64.add(Region.data.load(run.region), run.offset));
  const lanes = f.let("i64", laneOf(plan, planes, run.first));
  const move = (known: I32 | number) => (): void => {
    const moveAs = (countsChanges: boolean) => () => moveRun(f, { ...plan, countsChanges }, pointer, lanes, known);
    if (plan.countsChanges) f.if(unlikely(awaitsChange), moveAs(true), moveAs(false));
    else moveAs(false)();
  };
  if (plan.elements === 1 && !isKnown) f.if(i32.eq(count, plan.rowLanes), move(plan.rowLanes), move(count));
  else move(count)();
  fetchAhead(module, f, plan, run.region, run.offset);
}
