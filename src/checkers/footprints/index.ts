/** Notes the span of each allocation that a launch touches, from which the runtime tells whether it waited for it. */
import type { Checker } from "../../engine/checker.ts";
import { CALLOUTS, footprintsOf, type Touch, Touches } from "./touches.ts";

export const footprints: Checker = {
  name: "footprints",
  check: "sync",
  footprints: "records",
  code: () => import("./code.ts"),
  upkeep: () => import("./upkeep.ts"),
  callouts: CALLOUTS,
  watch: {
    takeSites: (run) => run.own(Touches).retireAll(),
    finish: (run) => run.existing(Touches)?.list(),
  },
  inspect: ({ memory }) => ({
    begin: (launch) => ({ end: (brought) => ({ footprints: footprintsOf(brought as Touch[][], launch, memory) }) }),
  }),
};
