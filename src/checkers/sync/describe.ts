import type { Filed, IncidentKinds } from "../../engine/describe/kinds.ts";
import { error, relate, useOf } from "../../engine/describe/scene.ts";
import { waitingHere } from "../../engine/describe/stop-messages.ts";
import { whoWaits } from "../../engine/describe/waits.ts";
import { firstSeenIn } from "../../engine/describe/words.ts";
import type { Waiter } from "../../engine/incidents.ts";
import * as say from "./messages.ts";

declare module "../../engine/incidents.ts" {
  interface Details {
    "absent-source": { use: number; sourceLane: number };
    "outside-mask": { lanes: number };
    "other-mask": { lanes: number };
    "absent-members": { lanes: number; elsewhere: number };
    "barrier-divergence": { waiters: Waiter[] };
    "barrier-skipped": { present: number; absent: number; isDoubtful: boolean };
  }
}

/** Once threads are out of step, they pair all later barriers wrongly too. */
const inOneKernel = (kept: Filed, added: Filed): boolean => kept.kernel === added.kernel;

export const SYNC_INCIDENTS: IncidentKinds = {
  "absent-source": {
    describe(scene, incident) {
      const { first, detail } = incident;
      const message = say.absentSource(scene.kernel, first.thread % 32, detail.sourceLane);
      const more = { notes: [firstSeenIn(scene.threadName(first))], related: useOf(scene, incident, detail.use) };
      return error(scene, incident, "warp-mask", message, say.shuffleWithAll, more);
    },
  },

  "outside-mask": {
    describe: (scene, incident) =>
      error(scene, incident, "warp-mask", say.outsideMask(scene.kernel, incident.detail.lanes), say.matchMask),
  },

  "other-mask": {
    describe: (scene, incident) =>
      error(scene, incident, "warp-mask", say.otherMask(scene.kernel, incident.detail.lanes), say.matchMask),
  },

  "absent-members": {
    describe(scene, incident) {
      const { lanes, elsewhere } = incident.detail;
      const related = relate(say.theyWaitHere, scene.locate(elsewhere));
      return error(scene, incident, "warp-mask", say.absentMembers(scene.kernel, lanes), say.matchMask, { related });
    },
  },

  "barrier-divergence": {
    sameCause: inOneKernel,
    describe(scene, incident) {
      const { waiters } = incident.detail;
      const message = say.barrierDivergence(scene.kernel, waiters.length);
      const more = { ...whoWaits(scene, waiters), notes: [say.divergenceUndefined] };
      return error(scene, incident, "barrier-divergence", message, say.hoistBarrier, more);
    },
  },

  "barrier-skipped": {
    sameCause: inOneKernel,
    describe(scene, incident) {
      const { present, absent, isDoubtful } = incident.detail;
      const more = {
        severity: isDoubtful ? ("warning" as const) : ("error" as const),
        label: waitingHere(present, scene.threadName(incident.first), "barrier"),
        notes: [say.divergenceUndefined],
      };
      return error(
        scene,
        incident,
        "barrier-divergence",
        say.barrierSkipped(scene.kernel, absent),
        say.hoistBarrier,
        more,
      );
    },
  },
};
