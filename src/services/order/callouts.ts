import { defineCallouts } from "../../engine/checker.ts";
import type { Execution } from "../../engine/execution.ts";
import { followingOf } from "./following.ts";
import { HappensBefore } from "./happens-before.ts";
import { Replay } from "./replay.ts";
import { StrongAccesses } from "./strong-accesses.ts";

/** Up to date, which may take long. Undefined for a kernel that orders accesses by plain barriers alone. */
export function orderOf(run: Execution): HappensBefore | undefined {
  const following = followingOf(run.kernel.facts);
  if (following === "journal") run.own(Replay).catchUp();
  return following && run.own(HappensBefore);
}

/** Whether the launch has made more releases than can be followed, so that a race may have passed as ordered. */
export function hasLostTrack(run: Execution): boolean {
  const following = followingOf(run.kernel.facts);
  if (following === "journal" && run.own(Replay).hasOverflowed) return true;
  return following !== undefined && run.own(HappensBefore).isFull;
}

export const CALLOUTS = defineCallouts("order", {
  synchronise: {
    takes: ["i32", "i32", "f64", "f64"],
    gives: "i32",
    handle: (run, site, lanes, region, origin) =>
      Number(run.own(StrongAccesses).announce(site, lanes, region, origin, run.offsets)),
  },
  performed: { takes: [], handle: (run) => run.own(StrongAccesses).performed() },
  fence: {
    takes: ["i32", "i32"],
    handle(run, site, lanes) {
      const { fence } = run.kernel.facts.sites[site];
      if (fence) orderOf(run)?.fence(lanes, fence);
    },
  },
  journalHalfFull: { takes: [], handle: (run) => run.handBack() },
  journalFull: { takes: [], handle: (run) => run.own(Replay).makeRoom() },
});
