/** Finds races between a grid and the work that it queues, and between pieces of such work in different streams. */
import type { Checker } from "../../engine/checker.ts";
import type { Scene } from "../../engine/describe/scene.ts";
import type { Moved } from "../../engine/family.ts";
import type { Kin } from "../../engine/kinship.ts";
import type { Finding } from "../../findings/finding.ts";
import { lineOf } from "../../findings/line-key.ts";
import type { Unchecked } from "../../findings/report.ts";
import { order } from "../../services/order/index.ts";
import { addRange, noBytes, PAGE } from "./bytes.ts";
import { describeClash, FENCED_FLAG, placeOf, severityOf } from "./describe.ts";
import { History, type Member, type Touch } from "./history.ts";
import { judge, LAUNCH_POINTS } from "./judge.ts";
import { launchPointOf } from "./launch-point.ts";
import { type FamilyFacts, Heed, RegionByParent, WorkerHeed } from "./layout.ts";
import { CALLOUTS, type Mark, Marks } from "./marks.ts";

function* touchesOf(member: Member, { kind, allocation, offset, length }: Moved): Generator<Touch> {
  const manner = { site: 0, kind, isStrong: false, listens: false, stretches: undefined };
  for (let page = Math.floor(offset / PAGE); page * PAGE < offset + length; page++) {
    const bytes = noBytes();
    addRange(bytes, Math.max(0, offset - page * PAGE), Math.min(PAGE, offset + length - page * PAGE));
    yield { ...manner, region: allocation.region, page, bytes, member, allocation };
  }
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
    queued(run, lane, kin) {
      if (kin.stream && run.job.briefs.parents) LAUNCH_POINTS.set(kin, launchPointOf(run, lane));
    },
    finish: (run) => (run.job.briefs.parents ? run.own(Marks).all : undefined),
  },

  inspect({ arena, memory }) {
    const histories = new WeakMap<Kin, History>();
    const parentScenes = new WeakMap<Kin, Scene>();
    const found = new Map<string, Finding>();
    const excused = new Map<string, Unchecked>();

    function add({ kin, scene }: Member, touches: Touch[]): void {
      const history = histories.get(kin.root) ?? new History();
      histories.set(kin.root, history);
      history.add(kin, touches, (earlier, later) => {
        const isParent = kin.at(earlier.member.kin.depth) === earlier.member.kin;
        const key = `${lineOf(placeOf(isParent ? earlier : later))} ${scene.circumstances.launch.test}`;
        const lackOfFence = `${earlier.member.scene.kernel} ${scene.circumstances.launch.test}`;
        const known = found.get(key)?.severity;
        if (known === "error" || known === severityOf({ earlier, later })) return;
        const clash = judge(history, earlier, later);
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
              return allocation ? Object.assign(mark, { member, allocation }) : [];
            });
            add(member, touches);
            if (!facts.queues) return;
            parentScenes.set(kin, member.scene);
            for (const { region } of touches) arena.set(region, RegionByParent, 1);
          },
        };
      },
      moved(kin, moved) {
        const scene = kin.parent && parentScenes.get(kin.parent);
        if (!scene) return;
        const member = { kin, scene, isGrid: false };
        add(
          member,
          moved.flatMap((each) => [...touchesOf(member, each)]),
        );
      },
      findings: () => [...found.values()],
      unchecked: () => [...excused.values()],
    };
  },
};
