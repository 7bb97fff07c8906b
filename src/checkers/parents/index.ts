/** Finds races between a grid and the work that it queues, and between pieces of such work in different streams. */
import type { Checker } from "../../engine/checker.ts";
import type { Moved } from "../../engine/family.ts";
import type { Finding } from "../../findings/finding.ts";
import { lineOf } from "../../findings/line-key.ts";
import type { Unchecked } from "../../findings/report.ts";
import { order } from "../../services/order/index.ts";
import { Bytes, eachPage } from "./bytes.ts";
import { describeClash, FENCED_FLAG, placeOf, severityOf } from "./describe.ts";
import { historyOf, type Member, type Touch, touchOf } from "./history.ts";
import { judge } from "./judge.ts";
import { launchPointOf } from "./launch-point.ts";
import { type FamilyFacts, Heed, RegionByParent, WorkerHeed } from "./layout.ts";
import { CALLOUTS, type Mark, Marks } from "./marks.ts";

function touchesOf(member: Member, { kind, allocation, offset, length }: Moved): Touch[] {
  const touches: Touch[] = [];
  const mark = { site: 0, kind, isStrong: false, listens: false, region: allocation.region, stretches: undefined };
  eachPage(offset, offset + length, (page, low, high) =>
    touches.push(touchOf({ ...mark, page, bytes: new Bytes(low, high) }, member, allocation)),
  );
  return touches;
}

export const parents: Checker = {
  name: "parents",
  check: "sync",
  needs: [order],
  code: () => import("./code.ts"),
  callouts: CALLOUTS,

  watch: {
    enter({ arena, worker, kernel, job }) {
      if (kernel.facts.plugins.parents) arena.set(worker, WorkerHeed, Number(job.briefs.parents ?? Heed.none));
    },
    leave(run) {
      if (run.job.briefs.parents) for (const site of run.kernel.globalSites) run.own(Marks).endRun(site);
    },
    queued(run, lane, kin) {
      if (kin.stream && run.job.briefs.parents) historyOf(kin).launchPoints.set(kin, launchPointOf(run, lane));
    },
    finish: (run) => (run.job.briefs.parents ? run.own(Marks).list() : undefined),
  },

  inspect({ arena, memory }) {
    const found = new Map<string, Finding>();
    const excused = new Map<string, Unchecked>();

    function add({ kin, scene }: Member, touches: Touch[]): void {
      historyOf(kin).add(kin, touches, (earlier, later) => {
        const isParent = kin.at(earlier.member.kin.depth) === earlier.member.kin;
        const key = `${lineOf(placeOf(isParent ? earlier : later))} ${scene.circumstances.launch.test}`;
        const lackOfFence = `${earlier.member.scene.kernel} ${scene.circumstances.launch.test}`;
        const known = found.get(key)?.severity;
        if (known === "error" || known === severityOf({ earlier, later })) return;
        const clash = judge(earlier, later);
        if (clash?.flag === "fenced") excused.set(key, { what: FENCED_FLAG, count: 1, location: placeOf(later) });
        else if (clash?.flag && !found.has(lackOfFence)) found.set(lackOfFence, describeClash(clash));
        else if (clash && !clash.flag) found.set(key, describeClash(clash));
      });
    }

    return {
      begin({ launch: { kin }, prepared, job, scene }) {
        const facts = prepared.image.facts.plugins.parents as FamilyFacts | undefined;
        if (!kin || !facts) return undefined;
        job.briefs.parents = kin.isAlone && !facts.queues ? Heed.parents : Heed.all;
        return {
          review({ death }, brought) {
            if (death) return;
            const member = { kin, scene: scene(), isGrid: true };
            const touches = (brought as Mark[][]).flat().flatMap((mark) => {
              const allocation = memory.withRegion(mark.region);
              return allocation ? touchOf(mark, member, allocation) : [];
            });
            add(member, touches);
            if (facts.moves) historyOf(kin).scenes.set(kin, member.scene);
            for (const { region } of facts.queues ? touches : []) arena.set(region, RegionByParent, 1);
          },
        };
      },
      moved(kin, moved) {
        const scene = kin.parent && historyOf(kin).scenes.get(kin.parent);
        if (!scene) return;
        const member = { kin, scene, isGrid: false };
        add(
          member,
          moved.flatMap((each) => touchesOf(member, each)),
        );
      },
      findings: () => [...found.values()],
      unchecked: () => [...excused.values()],
    };
  },
};
