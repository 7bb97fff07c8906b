import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { firstLane } from "../../machine/lanes.ts";
import { Taints } from "../../services/tracing/taints.ts";
import { Births } from "./births.ts";
import { lookAtProduct, lookAtSums } from "./sums.ts";

export const CALLOUTS = defineCallouts("numeric", {
  born: { takes: ["i32", "i32"], handle: (run, operation, lanes) => run.own(Births).note(operation, lanes) },
  store: {
    takes: ["i32", "i32", "f64", "f64", "f64"],
    handle: (run, site, lanes, region, origin, planes) =>
      run.own(Births).lookAtStore(site, lanes, { region, origin, planes }),
  },
  atomic: {
    takes: ["i32", "i32", "f64", "f64", "f64"],
    handle: (run, site, lanes, region, origin, planes) => lookAtSums(run, site, lanes, { region, origin, planes }),
  },
  product: { takes: ["i32", "f64"], handle: lookAtProduct },
  dividedByZero: { takes: ["i32", "i32"], handle: followQuotient },
});

/** Hardware gives some value and goes on, so it is a fault only if that value is used. */
function followQuotient(run: Execution, site: number, lanes: number): void {
  const thread = run.threadAt(firstLane(lanes));
  const usedAt = (use: number): unknown =>
    run.record("zero-divisor", { site, thread }, () => ({ use: run.blame(use) }));
  run.own(Taints).suspect(site, lanes, { usedAt, anyStoreUses: true });
}
