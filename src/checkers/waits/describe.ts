import type { Filed, IncidentKinds } from "../../engine/describe/kinds.ts";
import { error, relate, type Scene } from "../../engine/describe/scene.ts";
import { whoWaits } from "../../engine/describe/waits.ts";
import type { Incident } from "../../engine/incidents.ts";
import type { Finding } from "../../findings/finding.ts";
import { lineOf } from "../../findings/line-key.ts";
import * as stuck from "./barrier-messages.ts";
import * as say from "./messages.ts";

const linesOf = ({ location, related = [] }: Finding): string[] =>
  [location, related.at(0)?.location].flatMap((each) => (each ? lineOf(each) : []));

/** With no wait, the same two accesses also race, and whichever runs first may find the memory unset. */
function explains(own: Filed, other: Filed): boolean {
  const { rule, severity } = other.finding;
  if (own.kernel !== other.kernel || own.subject !== other.subject || own.finding.severity !== "error") return false;
  const isEffect =
    ["data-race", "uninitialized-read"].includes(rule) || (rule === "missing-wait" && severity !== "error");
  return isEffect && linesOf(other.finding).some((line) => linesOf(own.finding).includes(line));
}

/** One wait that is too weak lets every use of a stage come early. */
const forOneOperation = (kept: Filed, added: Filed): boolean =>
  kept.kernel === added.kernel && linesOf(added.finding).some((line) => linesOf(kept.finding).includes(line));

const ownPlace = ({ location, label, message }: Finding): Finding["related"] => relate(label ?? message, location);

function describeEarlyUse(scene: Scene, incident: Incident<"early-use">): Finding {
  const { place, side, use, operation, reason, late } = incident.detail;
  const memory = place && scene.describe(place);
  const { label, note, fix, arithmetic } = say.wordsFor(reason, operation.queue);
  const wait = "wait" in reason ? reason.wait : undefined;
  const isLate = late !== undefined && reason.why.startsWith("no");
  const message = memory
    ? say.earlyUse(scene.kernel, use, memory.name, operation.queue, side)
    : say.earlySum(scene.kernel);
  return error(scene, incident, "missing-wait", message, isLate ? say.moveWait : fix, {
    severity: reason.why === "sibling" ? "warning" : "error",
    label: say.usedBy(scene.threadName(incident.first)),
    related: [
      ...relate(say.issuedBy(operation.queue, scene.threadName(operation.thread)), scene.locate(operation.site)),
      ...(wait !== undefined && label ? relate(label, scene.locate(wait)) : []),
      ...(isLate ? relate(say.tooLate, scene.locate(late)) : []),
      ...(memory?.related ?? []),
    ],
    arithmetic,
    notes: [note, ...(reason.why === "sibling" ? [] : [say.usuallyInTime])],
  });
}

function describeStuck(scene: Scene, incident: Incident<"stuck-barrier">): Finding {
  const { detail } = incident;
  const { cause, barrier, initSite, arrivals, tallies, waiters } = detail;
  const { name, size } = scene.describe(barrier);
  const { message, ...words } = stuck.wordsFor(scene.kernel, stuck.nameOf(name, size, barrier.offset), detail);
  const { label, related = [] } = whoWaits(scene, waiters);
  const counts = tallies.filter(({ what }) => (what === "arrived") === cause.toLowerCase().endsWith("arrivals"));
  return error(scene, incident, cause === "parity" ? "missing-wait" : "deadlock", message, words.fix, {
    label,
    arithmetic: words.arithmetic,
    notes: words.notes,
    related: [
      ...counts.flatMap((tally) => relate(stuck.tallyLabel(tally), scene.locate(tally.site))),
      ...(cause === "bytes" || cause === "parity" ? [] : relate(stuck.initialised(arrivals), scene.locate(initSite))),
      ...related,
    ],
  });
}

export const WAIT_INCIDENTS: IncidentKinds = {
  "early-use": { describe: describeEarlyUse, sameCause: forOneOperation, remains: ownPlace, supersedes: explains },

  "unfenced-store": {
    sameCause: forOneOperation,
    describe(scene, incident) {
      const { place, use, store, fence } = incident.detail;
      const { name, related } = scene.describe(place);
      return error(scene, incident, "missing-wait", say.unfenced(scene.kernel, use, name), say.addFence(place.space), {
        severity: use.kind === "store" ? "warning" : "error",
        label: say.usedBy(scene.threadName(incident.first)),
        related: [
          ...relate(say.storedHere, scene.locate(store.site)),
          ...(fence === undefined ? [] : relate(say.fenceElsewhere, scene.locate(fence))),
          ...related,
        ],
        notes: [say.otherProxy, say.usuallyInTime],
      });
    },
  },

  "unfenced-product": {
    sameCause: (kept, added) => kept.kernel === added.kernel && kept.finding.message.en === added.finding.message.en,
    describe(scene, incident) {
      const { change } = incident.detail;
      if (change === undefined)
        return error(scene, incident, "missing-wait", say.unfencedProduct(scene.kernel), say.addProductFence);
      return error(scene, incident, "missing-wait", say.changedOperand(scene.kernel), say.fenceAgain, {
        severity: "warning",
        related: relate(say.changedHere, scene.locate(change)),
        notes: [say.ptxasMends],
      });
    },
  },

  "unfenced-map": {
    sameCause: (kept, added) => kept.kernel === added.kernel && kept.finding.message.en === added.finding.message.en,
    describe(scene, incident) {
      const { place, lacks, store } = incident.detail;
      const allocation = place.space === "global" ? scene.circumstances.memory.withRegion(place.region) : undefined;
      if (allocation?.kind === "constant") return undefined;
      const { name, related } = scene.describe(place);
      return error(scene, incident, "missing-wait", say.unfencedMap(scene.kernel, name, lacks), say.fenceMap[lacks], {
        severity: store === undefined ? "warning" : "error",
        related: [...(store === undefined ? [] : relate(say.storedHere, scene.locate(store))), ...related],
        notes: [say.mapIsCached],
      });
    },
  },

  "unfinished-copy": {
    yieldsTo: (own, { kernel, finding }) =>
      own.kernel === kernel && finding.rule === "missing-wait" && finding.severity === "error",
    describe(scene, incident) {
      const { side } = incident.detail;
      return error(scene, incident, "missing-wait", say.unfinished(scene.kernel, side), say.waitAtEnd[side], {
        severity: "warning",
        notes: [say.memoryIsReused],
      });
    },
  },

  "stuck-barrier": { describe: describeStuck },
};
