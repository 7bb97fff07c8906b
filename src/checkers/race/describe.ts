import type { Filed, IncidentKind } from "../../engine/describe/kinds.ts";
import { evidenceOf } from "../../engine/describe/launch-evidence.ts";
import { relate, type Scene } from "../../engine/describe/scene.ts";
import type { Incident, Place, Thread } from "../../engine/incidents.ts";
import type { Finding, RacePattern, RaceSide, Related } from "../../findings/finding.ts";
import { lineOf } from "../../findings/line-key.ts";
import type { Text } from "../../findings/text.ts";
import type { AccessFacts } from "../../machine/compiled.ts";
import type { Strength } from "./cell.ts";
import * as say from "./messages.ts";
import { barrierBetween, differing, patternOf, sidesInOrder, ticketBetween, warpSyncAt } from "./patterns.ts";
import { SEVERITIES, type Verdict } from "./verdict.ts";

declare module "../../engine/incidents.ts" {
  interface Details {
    race: Verdict & {
      place: Place;
      /** `thread` is absent where only its distance is known. */
      other: { site?: number; access: AccessFacts["kind"]; thread?: Thread; apart: say.Apart; strength: Strength };
    };
  }
}

type Race = Incident<"race">;

const onOneVariable = (a: Filed, b: Filed): boolean => a.kernel === b.kernel && a.subject === b.subject;

const patternIn = ({ finding: { evidence } }: Filed): RacePattern | undefined =>
  evidence?.kind === "race" ? evidence.pattern : undefined;

const lacksBarrier = (filed: Filed): boolean =>
  ["no-barrier", "next-turn", "warp-sync"].includes(patternIn(filed) ?? "");

/** The two accesses of a race. */
const sidesOf = ({ location, label, related = [] }: Finding): Related[] => [
  ...(label ? relate(label, location) : []),
  ...related.slice(0, 1),
];

export const RACE_INCIDENT: IncidentKind<"race"> = {
  describe: describeRace,
  needsOneThread: true,
  remains: sidesOf,

  /** One line that races with several others is one cause, and so is one barrier or fence that several arrays lack. */
  sameCause(kept, added) {
    const bothLack = (test: (filed: Filed) => boolean): boolean =>
      kept.kernel === added.kernel && test(kept) && test(added);
    if (bothLack((filed) => patternIn(filed) === "no-fence")) return true;
    return (
      (onOneVariable(kept, added) || bothLack(lacksBarrier)) &&
      sidesOf(added.finding).some(({ location }) =>
        sidesOf(kept.finding).some((side) => lineOf(side.location) === lineOf(location)),
      )
    );
  },

  /** A read that races with the write that should have set it is a race, whichever of the two happened to run first. */
  supersedes(own, other) {
    const { rule, severity } = other.finding;
    const isEffect = rule === "uninitialized-read" || (rule === "data-race" && severity === "warning");
    return isEffect && own.finding.severity === "error" && onOneVariable(own, other);
  },
};

const DRAWN_AS: Record<AccessFacts["kind"], RaceSide["access"]> = { load: "read", store: "write", atomic: "atomic" };

function describeRace(scene: Scene, race: Race): Finding {
  const { place, other, cause, lacks } = race.detail;
  const access = scene.access(race);
  const memory = scene.describe(place);
  const index = Math.floor(place.offset / (scene.elementBytes(race) ?? 1));
  const what = scene.partOf(race, memory, place.offset);
  const [mine, theirs] = [scene.thread(race.first), other.thread && scene.thread(other.thread)];
  const otherLocation = other.site === undefined ? undefined : scene.locate(other.site);
  const otherSide = say.sideOfRace(
    other.thread ? scene.threadName(other.thread) : say.ANOTHER[other.apart],
    other.access,
  );
  const { location, count } = scene.about(race);
  const apart = other.apart === "lanes" && access.volatile && cause === "plain" ? [say.noLockstep] : [];
  const pattern = patternOf(scene, race);
  return {
    rule: "data-race",
    severity: SEVERITIES[cause],
    location,
    count,
    message: messageFor(scene, race, what),
    label: say.sideOfRace(scene.threadName(race.first), access.kind),
    related: [...relate(otherSide, otherLocation ?? location), ...memory.related, ...scene.callers(race)],
    notes: [say.WHY[cause], ...(lacks ? [say.LACKS[lacks]] : []), ...apart],
    fixes: fixesFor(scene, race, pattern).map((message) => ({ message })),
    evidence: {
      kind: "race",
      ...evidenceOf(scene.circumstances.launch),
      pattern,
      variable: memory.label,
      index,
      first: { access: DRAWN_AS[other.access], by: theirs, location: otherLocation },
      second: { access: DRAWN_AS[access.kind], by: mine, location },
    },
  };
}

function messageFor(scene: Scene, race: Race, what: Text): Text {
  const { other, cause } = race.detail;
  if (cause === "sameValue") return say.sameValueRace(scene.kernel, what);
  if (cause === "cached") return say.cachedAfterWrite(scene.kernel, what);
  return say.dataRace(scene.kernel, what, other.apart, [scene.access(race).kind, other.access]);
}

const BUILT_INS = ["threadIdx.x", "threadIdx.y", "threadIdx.z", "blockIdx.x", "blockIdx.y", "blockIdx.z"];

function fixesFor(scene: Scene, race: Race, pattern: RacePattern | undefined): Text[] {
  const { other, cause, lacks } = race.detail;
  const sides = sidesInOrder(scene, race);
  const isOneWarp = scene.access(race).volatile || scene.circumstances.job.block.reduce((a, b) => a * b) <= 32;
  const barrier = other.apart === "lanes" && isOneWarp ? "__syncwarp" : "__syncthreads";
  const coordinates = differing(scene, race).map((at) => `\`${BUILT_INS[at]}\``);
  switch (pattern) {
    case undefined:
      return lacks ? [say.addFence(lacks, other.apart === "blocks")] : [say.REMEDIES[cause] ?? []].flat();
    case "no-barrier":
      return [say.addBarrier(barrier, ...sides)];
    case "next-turn":
      return [say.barrierAfter(barrier, barrierBetween(scene, sides) ?? 0, sides[1])];
    case "warp-sync":
      return [say.widenWarpSync(warpSyncAt(scene, sides) ?? 0)];
    case "no-fence":
      return [say.fenceTicket(ticketBetween(scene, sides) ?? 0)];
    case "in-place":
      return [say.readThenWrite(barrier)];
    case "overlap":
      return [say.separateRanges(coordinates)];
    case "repeated":
      return [say.useCoordinates(coordinates)];
    default:
      return [say.BY_PATTERN[pattern]];
  }
}
