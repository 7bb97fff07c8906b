import type { IncidentKind } from "../../engine/describe/kinds.ts";
import { error, relate } from "../../engine/describe/scene.ts";
import { firstSeenIn, VERBS } from "../../engine/describe/words.ts";
import type { Place } from "../../engine/incidents.ts";
import { lineOf } from "../../findings/line-key.ts";

declare module "../../engine/incidents.ts" {
  interface Details {
    "absent-peer": { place: Place; owner: number; when: "early" | "late" };
  }
}

const WORDS = {
  early: {
    rule: "data-race",
    state: { en: "may not have started", zh: "可能还没有启动" },
    fix: {
      en: "call `cluster.sync()` before the first access to another block's shared memory",
      zh: "在第一次访问其他线程块的共享内存之前调用 `cluster.sync()`",
    },
  },
  late: {
    rule: "use-after-free",
    state: { en: "may have ended, and freed it", zh: "可能已经结束并释放了它" },
    fix: {
      en: "call `cluster.sync()` after the last access to another block's shared memory, before any block returns",
      zh: "在最后一次访问其他线程块的共享内存之后、任何线程块返回之前调用 `cluster.sync()`",
    },
  },
} as const;

export const PEER_INCIDENT: IncidentKind<"absent-peer"> = {
  standsApart: true,
  sameCause: (kept, added) => kept.kernel === added.kernel,
  remains: ({ location, message }) => relate(message, location),

  /** With no barrier yet between the blocks, the same access also races with the owner's, and may find the memory unset. */
  supersedes(own, { kernel, subject, finding }) {
    const isEffect = finding.rule === "uninitialized-read" || finding.evidence?.kind === "race";
    const lines = [finding.location, finding.related?.at(0)?.location].map(lineOf);
    const isAtIt = own.kernel === kernel && own.subject === subject && lines.includes(lineOf(own.finding.location));
    return own.finding.rule === WORDS.early.rule && isEffect && isAtIt;
  },

  describe(scene, incident) {
    const { place, owner, when } = incident.detail;
    const { rule, state, fix } = WORDS[when];
    const [{ name }, verb] = [scene.describe(place), VERBS[scene.site(incident.site).access?.kind ?? "load"]];
    const message = {
      en: `\`${scene.kernel}\` ${verb.en} ${name.en} of block ${owner}, which ${state.en}`,
      zh: `\`${scene.kernel}\` ${verb.zh}了线程块 ${owner} 的 ${name.zh}，而该线程块${state.zh}`,
    };
    return error(scene, incident, rule, message, fix, { notes: [firstSeenIn(scene.threadName(incident.first))] });
  },
};
