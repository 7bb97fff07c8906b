/** Knows which accesses happen before which: by epochs for barriers, and by a graph for releases and acquires. */
import type { Plugin } from "../../engine/checker.ts";
import { CALLOUTS, orderOf } from "./callouts.ts";
import { followingOf } from "./following.ts";
import { OrderInspector, SHARES } from "./inspector.ts";
import { OwnColumn } from "./own-column.ts";

export const order: Plugin = {
  name: "order",
  code: () => import("./code.ts"),
  callouts: CALLOUTS,

  watch: {
    enter(run) {
      if (followingOf(run.kernel.facts) !== "journal") return;
      run.own(OwnColumn).resume();
      SHARES.set(run.job, run);
    },
    arrive: (run, barrier, warp) => orderOf(run)?.arrive(barrier, warp),
    depart: (run, barrier, warps) => orderOf(run)?.depart(barrier, warps),
    clusterArrive: (run, warp, lanes, releases) => orderOf(run)?.arriveInCluster(warp, lanes, releases),
    clusterOpen: (run) => orderOf(run)?.openCluster(),
    clusterPass: (run, warp) => orderOf(run)?.passCluster(warp),
  },

  inspect: (premises) => new OrderInspector(premises),
};
