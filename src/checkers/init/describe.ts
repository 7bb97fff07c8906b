import type { IncidentKind } from "../../engine/describe/kinds.ts";
import { error, relate, useOf } from "../../engine/describe/scene.ts";
import { byteOf, firstSeenIn } from "../../engine/describe/words.ts";
import type { Place } from "../../engine/incidents.ts";
import { lineOf } from "../../findings/line-key.ts";
import * as say from "./messages.ts";

declare module "../../engine/incidents.ts" {
  interface Details {
    unset: { place: Place; use: number; inPart: boolean };
    "unset-variable": { use: number; onSomePaths?: boolean };
  }
}

export const UNSET_INCIDENT: IncidentKind<"unset"> = {
  describe(scene, incident) {
    const { place, use, inPart } = incident.detail;
    const { access } = scene.site(incident.site);
    const kind = access?.kind ?? "load";
    const memory = scene.describe(place);
    const allocation = place.space === "global" ? scene.circumstances.memory.withRegion(place.region) : undefined;
    const message = say.unsetRead(
      { kernel: scene.kernel, access: kind },
      access && place.space !== "local"
        ? scene.partOf(incident, memory, place.offset)
        : access
          ? say.elementOfLocal
          : byteOf(memory.name, place.offset),
      inPart,
    );
    return error(scene, incident, "uninitialized-read", message, say.INITIALISE[place.space], {
      label: say.unsetLabel(kind),
      notes: [firstSeenIn(scene.threadName(incident.first)), say.oftenZero],
      related: [...useOf(scene, incident, use), ...memory.related],
      unsetAt: allocation && allocation.address + place.offset,
    });
  },
  sameCause: (kept, added) =>
    lineOf(kept.finding.location) === lineOf(added.finding.location) ||
    (kept.kernel === added.kernel && kept.subject === added.subject && isNamed(kept.subject)),
  remains: ({ location, message }) => relate(message, location),
};

/** A description, such as "a local array", may fit several objects. */
const isNamed = (subject: string | undefined): boolean => subject !== undefined && !subject.includes(" ");

export const UNSET_VARIABLE_INCIDENT: IncidentKind<"unset-variable"> = {
  describe(scene, incident) {
    const { use, onSomePaths } = incident.detail;
    const message = (onSomePaths ? say.unsetOnPath : say.unsetVariable)(scene.kernel);
    return error(scene, incident, "uninitialized-read", message, say.giveStartingValue, {
      notes: [...(onSomePaths ? [firstSeenIn(scene.threadName(incident.first))] : []), say.registerHoldsAnything],
      related: useOf(scene, incident, use),
    });
  },
  // PTX does not name variables, and one is often used on many lines.
  sameCause: (kept, added) =>
    kept.kernel === added.kernel || lineOf(kept.finding.location) === lineOf(added.finding.location),
  remains: ({ location, message }) => relate(message, location),
};
