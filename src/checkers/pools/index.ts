/** Holds a kernel's accesses against the regions that the program's own allocator has declared. */

import type { Checker } from "../../engine/checker.ts";
import type { IncidentKind } from "../../engine/describe/kinds.ts";
import { describeTrespass, goesAhead } from "../../engine/describe/trespasses.ts";
import type { Text } from "../../findings/text.ts";
import { UncheckedTally } from "../../findings/unchecked-tally.ts";
import { CALLOUTS, Sites } from "./judge.ts";
import { type Brief, RegionPool } from "./layout.ts";

const ownerUnknown: Text = {
  en: "overruns from one NVTX region into another, through a pointer whose own region is not known",
  zh: "从一个 NVTX 区域越界到另一个区域的访问：无法确定该指针本来属于哪个区域",
};

const throughTexture: Text = {
  en: "the bounds of NVTX regions, in reads through a texture",
  zh: "通过纹理读取时，NVTX 区域的边界",
};

const TRESPASS_INCIDENT: IncidentKind<"trespass"> = {
  describe(scene, incident) {
    const { launch, job } = scene.circumstances;
    const { trespass, isDoubtful } = incident.detail;
    if (isDoubtful && !(job.briefs.pools as Brief).stayed[incident.site]) return undefined;
    const words = describeTrespass(scene.kernel, scene.access(incident).kind, trespass, launch.carving);
    const related = [...words.related, ...scene.callers(incident), ...scene.launchSite()];
    return { ...words, ...scene.about(incident), related, notes: [scene.who(incident), goesAhead] };
  },
};

export const pools: Checker = {
  name: "pools",
  check: "memory",
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  incidents: { trespass: TRESPASS_INCIDENT },
  watch: { finish: (run) => (run.job.briefs.pools ? [...run.own(Sites).unproven] : undefined) },

  inspect({ arena }) {
    const tally = new UncheckedTally();
    return {
      shadow: { allocate() {}, carve: ({ region }) => arena.set(region, RegionPool.isCarved, 1) },
      begin({ launch, job, prepared, scene }) {
        if (!launch.carving) return undefined;
        const { sites } = prepared.image.facts;
        const stayed = new Uint8Array(new SharedArrayBuffer(sites.length));
        job.briefs.pools = { segments: launch.carving.segments, stayed } satisfies Brief;
        const count = (what: Text, site: number): void => tally.add({ what, location: scene().locate(site), count: 1 });
        return {
          review(_, brought) {
            for (const site of new Set((brought as number[][]).flat())) if (!stayed[site]) count(ownerUnknown, site);
            for (const [site, { service, instruction }] of sites.entries())
              if (service && /\b(tex|tld4)\b/.test(instruction)) count(throughTexture, site);
          },
        };
      },
      unchecked: () => tally.list(),
    };
  },
};
