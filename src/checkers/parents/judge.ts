import type { Thread } from "../../engine/incidents.ts";
import type { Kin } from "../../engine/kinship.ts";
import { LANES } from "../../machine/abi.ts";
import type { Moment } from "../../services/order/locks.ts";
import { Bytes } from "./bytes.ts";
import { historyOf, type Touch } from "./history.ts";
import type { Standing } from "./launch-point.ts";
import type { FamilyFacts } from "./layout.ts";

export interface Clash {
  earlier: Touch;
  later: Touch;
  /** Where the earlier is an ancestor's: the work that it queued, and a thread whose access is not before that. */
  child?: { kin: Kin; thread: Thread };
  /** What may order the two all the same: a flag with no fence, or one with a fence, which is not followed. */
  flag?: "unfenced" | "fenced";
}

/** A stream passes on what its earlier work came after. */
function standingOf(child: Kin, access: Moment): Standing {
  const { launchPoints } = historyOf(child);
  let best = launchPoints.get(child)?.(access);
  const reached = new Set(best === "follows" ? [] : child.predecessors);
  for (const kin of reached) {
    best = launchPoints.get(kin)?.(access) ?? best;
    if (best === "follows") break;
    for (const before of kin.predecessors) reached.add(before);
  }
  return best;
}

/** The ancestor's thread that is least surely before the launch, if any is not. */
function stragglerOf(earlier: Touch, later: Touch, child: Kin): { thread: Thread; isHeard: boolean } | undefined {
  let heard: Thread | undefined;
  for (const { event, block, lane, count, offset, step, size } of earlier.stretches?.values() ?? []) {
    if (!later.bytes.meets(new Bytes(offset, offset + (count - 1) * step + size))) continue;
    for (let at = 0, low = offset; at < count; at++, low += step) {
      const own = new Bytes(low, low + size);
      if (!later.bytes.meets(own) || !earlier.bytes.meets(own)) continue;
      const thread = event.warp * LANES + lane + at;
      const standing = standingOf(child, { blockFirst: event.blockFirst, thread, when: event.when });
      if (!standing) return { thread: { block, thread }, isHeard: false };
      if (standing === "heard") heard ??= { block, thread };
    }
  }
  return heard && { thread: heard, isHeard: true };
}

/** For two touches that streams do not order. */
export function judge(earlier: Touch, later: Touch): Clash | undefined {
  const [first, second] = [earlier.member.kin, later.member.kin];
  const { sites, plugins } = earlier.member.scene.circumstances.prepared.image.facts;
  const clash: Clash = { earlier, later };
  if (second.at(first.depth) === first) {
    const kin = second.at(first.depth + 1);
    const straggler = stragglerOf(earlier, later, kin);
    if (!straggler) return undefined;
    clash.child = { kin, thread: straggler.thread };
    if (straggler.isHeard) return { ...clash, flag: "unfenced" };
    if (!(plugins.parents as FamilyFacts).isOrderWhole) return { ...clash, flag: "fenced" };
  }
  if (!historyOf(second).mayHaveHeard(second, first)) return clash;
  const releases = sites.some(({ fence, access }) => fence?.releases || access?.releases);
  return { ...clash, flag: releases ? "fenced" : "unfenced" };
}
