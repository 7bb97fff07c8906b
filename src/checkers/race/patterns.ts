/** Tells from the two accesses of a race which mistake it is, and so which remedy works. */
import type { Scene } from "../../engine/describe/scene.ts";
import type { Incident } from "../../engine/incidents.ts";
import type { Location, RacePattern } from "../../findings/finding.ts";
import { lineOf } from "../../findings/line-key.ts";
import type { AccessKind, SiteFacts } from "../../machine/compiled.ts";
import { COORDINATES, raceFacts } from "./facts.ts";

type Race = Incident<"race">;

export type Side = [access: AccessKind, line?: number, file?: string];

/** From the kernel's own line inwards. */
const pathTo = ({ location, callers }: SiteFacts): Location[] => [
  ...callers.toReversed(),
  ...(location ? [location] : []),
];

/** In the order of the lines at which the ways to them part. On one line, the read comes first. */
export function sidesInOrder(scene: Scene, race: Race): [Side, Side] {
  const { other } = race.detail;
  const [theirs, mine] = [other.site, race.blamed].map((site) => (site === undefined ? [] : pathTo(scene.site(site))));
  const last = Math.max(0, Math.min(theirs.length, mine.length) - 1);
  let depth = 0;
  while (depth < last && lineOf(theirs[depth]) === lineOf(mine[depth])) depth++;
  const sides: [Side, Side] = [
    [other.access, theirs[depth]?.line, theirs[depth]?.file],
    [scene.access(race).kind, mine[depth]?.line, mine[depth]?.file],
  ];
  return sides.sort(([a, first = 0], [b, second = 0]) => first - second || Number(b === "load") - Number(a === "load"));
}

/** The line of a barrier that lies between two lines. */
export function barrierBetween(scene: Scene, [[, from = 0, within], [, to = 0]]: [Side, Side]): number | undefined {
  return scene.circumstances.prepared.image.facts.sites
    .flatMap((site) => (site.barrier ? pathTo(site).toReversed() : []))
    .find(({ file, line }) => file === within && line > from && line < to)?.line;
}

/** The line of a `__syncwarp()` that stands where a barrier is needed: between two lines, or next after the one. */
export function warpSyncAt(scene: Scene, [[, from = 0, within], [, to = 0]]: [Side, Side]): number | undefined {
  const [next] = scene.circumstances.prepared.image.facts.sites
    .filter(({ barrier, meeting }) => barrier || meeting?.ordersMemory)
    .flatMap((site) => pathTo(site).map((place) => ({ ...place, isBarrier: site.barrier !== undefined })))
    .filter(({ file, line }) => file === within && line > from)
    .sort((a, b) => a.line - b.line);
  return next && !next.isBarrier && (from === to || next.line < to) ? next.line : undefined;
}

/** The line of a ticket that is drawn after one access and before the other. */
export function ticketBetween(scene: Scene, [[, from = 0, within], [, to = 0]]: [Side, Side]): number | undefined {
  return raceFacts(scene.circumstances.prepared.image.facts)
    .tickets.flatMap((site) => pathTo(scene.site(site)).toReversed())
    .find(({ file, line }) => file === within && line >= from && line <= to && from < to)?.line;
}

/** The `COORDINATES` in which the two threads differ. */
export function differing(scene: Scene, { first, detail: { other } }: Race): number[] {
  const [mine, theirs] = [first, other.thread].map((each) => each && scene.thread(each));
  const [a, b] = [mine, theirs].map((id) => id && [...id.thread, ...id.block]);
  return a && b ? [...COORDINATES.keys()].filter((at) => a[at] !== b[at]) : [];
}

function amongStores(scene: Scene, race: Race): RacePattern {
  const { addressing, coordinates, roles } = raceFacts(scene.circumstances.prepared.image.facts);
  const { way, follows } = addressing[race.site] ?? { way: "folded", follows: [] };
  const apart = differing(scene, race);
  const ignored = apart.filter((at) => !follows[at]);
  if (way === "linear" && ignored.some((at) => !coordinates[at]) && follows.includes(true)) return "repeated";
  if (way === "linear" && apart.length > 0 && ignored.length === 0) return "overlap";
  if (!roles[race.site].updates) return "overwrite";
  return way === "loaded" || (way === "linear" && ignored.length > 0) ? "lost-update" : "collision";
}

/** Undefined for a race that concerns locks, flags or caches, or may be harmless. */
export function patternOf(scene: Scene, race: Race): RacePattern | undefined {
  const { other, cause, lacks, place } = race.detail;
  const { roles } = raceFacts(scene.circumstances.prepared.image.facts);
  const scopes = [roles[race.site].strength, other.strength];
  if (scopes.includes("block") && other.apart === "blocks" && !scopes.includes("plain")) return "scope";
  if (lacks || cause !== "plain") return undefined;
  const sides = sidesInOrder(scene, race);
  const [[earlier, from], [later, to]] = sides;
  const bothStore = earlier === "store" && later === "store";
  if (bothStore && from === to) return amongStores(scene, race);
  const reader = other.access === "load" ? other.strength : roles[race.site].strength;
  const isReadAtomically = earlier === "load" && later === "store" && !["plain", "volatile"].includes(reader);
  if (isReadAtomically && place.space === "global") return "plain-store";
  if (other.apart === "blocks") {
    if (place.space === "shared") return "cluster";
    if (ticketBetween(scene, sides) !== undefined) return "no-fence";
    return bothStore ? "overwrite" : earlier === "load" ? "second-buffer" : "second-launch";
  }
  if (barrierBetween(scene, sides) !== undefined) return "next-turn";
  if (other.apart === "warps" && warpSyncAt(scene, sides) !== undefined) return "warp-sync";
  return from === to && earlier === "load" ? "in-place" : "no-barrier";
}
