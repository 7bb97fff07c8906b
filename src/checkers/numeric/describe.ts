import type { Filed, IncidentKinds } from "../../engine/describe/kinds.ts";
import { error, relate, useOf } from "../../engine/describe/scene.ts";
import { firstSeenIn } from "../../engine/describe/words.ts";
import type { Place } from "../../engine/incidents.ts";
import type { StoredInfinity } from "../../machine/allocation.ts";
import type { Birth } from "./births.ts";
import * as say from "./messages.ts";

declare module "../../engine/incidents.ts" {
  interface Details {
    /** Its site is the store. */
    nan: { place: Place; nan: Birth; infinity?: Birth | StoredInfinity };
    "zero-divisor": { use: number };
  }
}

/** A read that is out of bounds, unset or too early gives zeros that the program never meant to compute with. */
const followsError = (own: Filed, other: Filed): boolean =>
  other.finding.severity === "error" && other.kernel === own.kernel;

export const NUMERIC_INCIDENTS: IncidentKinds = {
  nan: {
    yieldsTo: followsError,
    describe(scene, incident) {
      const { place, nan, infinity } = incident.detail;
      const first = infinity ?? nan;
      const computes = (birth: Birth) => say.computes(scene.threadName(birth.thread), birth);
      const origin =
        "birth" in first
          ? first
          : { location: scene.locate(first.site), birth: computes(first), remedy: say.remedyFor(first) };
      const what = scene.partOf(incident, scene.describe(place), place.offset);
      return {
        rule: "nan-origin",
        severity: "warning",
        location: origin.location ?? scene.locate(nan.site),
        count: incident.count,
        message: say.nanStored(scene.kernel, what, infinity !== undefined),
        label: origin.birth,
        related: [
          ...(infinity ? relate(computes(nan), scene.locate(nan.site)) : []),
          ...relate(say.storesIt(scene.threadName(incident.first)), scene.about(incident).location),
          ...("birth" in first ? [] : scene.callers({ ...incident, blamed: first.site })),
        ],
        fixes: [{ message: origin.remedy }],
      };
    },
  },

  "zero-divisor": {
    yieldsTo: followsError,
    describe(scene, incident) {
      const isRemainder = scene.site(incident.site).instruction.startsWith("rem");
      return error(
        scene,
        incident,
        "division-by-zero",
        say.dividesByZero(scene.kernel, isRemainder),
        say.guardDivisor,
        {
          severity: "warning",
          notes: [firstSeenIn(scene.threadName(incident.first)), say.noTrap],
          related: useOf(scene, incident, incident.detail.use),
        },
      );
    },
  },
};
