import { defineCallouts } from "../../engine/checker.ts";
import type { Place } from "../../engine/incidents.ts";
import type { SharedVariable } from "../../machine/compiled.ts";
import { firstLane } from "../../machine/lanes.ts";
import { alignUp } from "../../wasm/struct.ts";

/** By shared variable, the byte of its block's memory at which ptxas starts it; 0 for one that is always aligned. */
export type Placement = number[];

declare module "../../engine/incidents.ts" {
  interface Details {
    misplaced: { place: Place };
  }
}

/** ptxas packs them as they are declared, and under `-G` the most strictly aligned and then the smallest first. */
export function placementOf(shared: SharedVariable[], debug: boolean): Placement {
  const packed = shared
    .filter(({ bytes, preset }) => bytes !== undefined && !preset)
    .sort((a, b) => (debug ? b.align - a.align || (a.bytes ?? 0) - (b.bytes ?? 0) : a.rank - b.rank));
  const placement = shared.map(() => 0);
  let end = 0;
  for (const variable of packed) {
    const start = alignUp(end, Math.max(1, variable.align));
    placement[shared.indexOf(variable)] = start;
    end = start + (variable.bytes ?? 0);
  }
  return placement;
}

export const CALLOUTS = defineCallouts("placement", {
  access: {
    takes: ["i32", "i32", "f64", "f64"],
    handle(run, site, lanes, region) {
      const where = { site, thread: run.threadAt(firstLane(lanes)), lanes };
      run.record("misplaced", where, () => ({ place: run.placeOf(region, 0) }));
    },
  },
});
