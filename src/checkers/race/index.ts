/** Finds accesses to one place, by two threads, that nothing puts in order. */

import type { Checker, Inspector, Premises } from "../../engine/checker.ts";
import type { PreparedKernel } from "../../engine/kernel-store.ts";
import { Region } from "../../machine/abi.ts";
import type { Arena } from "../../machine/arena.ts";
import { hasLostTrack } from "../../services/order/callouts.ts";
import { order } from "../../services/order/index.ts";
import { phases } from "../../services/phases/index.ts";
import { tracing } from "../../services/tracing/index.ts";
import { alignUp } from "../../wasm/struct.ts";
import { CELL_BYTES, LINE_SHIFT, SKEW, STRENGTHS } from "./cell.ts";
import { CREDIT, Crowds, ringBytes } from "./crowd.ts";
import { RACE_INCIDENT } from "./describe.ts";
import { type Counts, Excused, ExcuseLog } from "./excuses.ts";
import { COARSEST_GRANULE, raceFacts, type Use } from "./facts.ts";
import { CALLOUTS } from "./judge.ts";
import { Anywhere, BlockCells, OldestInFlight, PrivateGroups, RegionCells, SiteGroup, SiteTag } from "./layout.ts";
import { LaunchReach } from "./reach.ts";
import { RECALL_BYTES, Recall } from "./recall.ts";
import { claimStrideFor, Overlap, STRIPE } from "./stripe.ts";
import { Surveys } from "./survey.ts";

/** `lookBack` is how many thread numbers before the launch's own may still matter. */
type Brief = Omit<Use, "onlyAtomics"> & { lookBack: number; privateGroups: number; ring: number };

const agree = (a: Brief, b: Brief): boolean =>
  a.writes === b.writes && a.granule === b.granule && a.lookBack === b.lookBack && a.privateGroups === b.privateGroups;

const planeBytes = (cells: number): number =>
  alignUp(cells * CELL_BYTES * (1 + 2 ** (SKEW.lineShift - SKEW.pageShift)), 64);
const claimBytes = (cells: number): number => alignUp(STRIPE.claims * claimStrideFor(cells), 64);
/** Writes, reads, and a link of half a cell for each of those. */
const cellBytes = (cells: number): number => 3 * planeBytes(cells);
const shadowBytes = (cells: number): number => claimBytes(cells) + cellBytes(cells);

function layOut(arena: Arena, region: number, claims: number, planes: number, cells: number): void {
  arena.set(region, RegionCells.claims, claims);
  arena.set(region, RegionCells.claimStride, claimStrideFor(cells));
  arena.set(region, RegionCells.writes, planes);
  arena.set(region, RegionCells.reads, planes + planeBytes(cells));
}

export const race: Checker = {
  name: "race",
  check: "race",
  needs: [order, phases, tracing],
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  incidents: { race: RACE_INCIDENT },

  watch: {
    markSites(arena, kernel) {
      for (const [site, { line = 0, strength, group }] of Object.entries(raceFacts(kernel.facts).roles)) {
        const record = kernel.site(Number(site));
        arena.set(record, SiteTag, (line << LINE_SHIFT) | STRENGTHS[strength]);
        if (group !== undefined) arena.set(record, SiteGroup, 1 << group);
      }
    },

    furnish({ arena, facts, pointer, shared, take }) {
      const { sharedGranules, recalls } = raceFacts(facts);
      if (recalls) arena.set(pointer, Recall.memory, take(RECALL_BYTES));
      const counts = shared.map(({ region }, at) =>
        Math.ceil(arena.get(region, Region.size) / 2 ** sharedGranules[at]),
      );
      const bytes = counts.reduce((sum, cells) => sum + shadowBytes(cells), 64);
      let next = take(bytes);
      arena.set(pointer, BlockCells.start, next);
      arena.set(pointer, BlockCells.bytes, bytes);
      for (const [variable, { region }] of shared.entries()) {
        arena.set(region, RegionCells.granule, sharedGranules[variable]);
        layOut(arena, region, next, next + claimBytes(counts[variable]), counts[variable]);
        next += shadowBytes(counts[variable]);
      }
    },

    enter({ arena, worker, job }) {
      const { writes, granule, lookBack, privateGroups, ring } = job.briefs.race as Brief;
      arena.set(worker, PrivateGroups, privateGroups);
      arena.set(worker, Crowds.globalRing, ring);
      arena.set(worker, Crowds.credit, CREDIT.initial);
      arena.set(worker, OldestInFlight, job.firstThread - lookBack);
      arena.set(worker, Anywhere.written, Number(writes));
      arena.set(worker, Anywhere.granule, granule);
    },

    leave: (run) => run.own(Excused).takeCuts(run),
    finish: (run) => run.own(Excused).list(run, hasLostTrack(run)),
  },

  inspect,
};

function inspect({ arena, memory }: Premises): Inspector {
  const excuses = new ExcuseLog();
  const overlap = new Overlap();
  const surveys = new Surveys();
  /** Workers are not told again of a brief that is the very same. */
  const lastBriefs = new Map<PreparedKernel, Brief>();
  const ring = memory.keep(ringBytes("global"));
  return {
    shadow: {
      allocate({ region, size }, take) {
        arena.set(region, RegionCells.granule, COARSEST_GRANULE);
        layOut(arena, region, take(claimBytes(size)), take(cellBytes(size)), size);
      },
      hotRange: ({ region, size }) => [
        arena.get(region, RegionCells.claims),
        arena.get(region, RegionCells.isPrivate)
          ? 0
          : claimStrideFor(size / 2 ** arena.get(region, RegionCells.granule)),
      ],
    },

    begin(launch) {
      const reach = new LaunchReach(arena, launch, surveys.of(launch));
      const { job, prepared } = launch;
      overlap.begin(job);
      return {
        enter() {
          reach.enter();
          const { anywhere, privateGroups } = reach.survey;
          const lookBack = job.firstThread - overlap.oldest(job);
          const brief = { writes: anywhere.writes, granule: anywhere.granule, lookBack, ring, privateGroups };
          const last = lastBriefs.get(prepared);
          if (!last || !agree(last, brief)) lastBriefs.set(prepared, brief);
          job.briefs.race = lastBriefs.get(prepared);
        },
        leave: () => reach.leave(),
        end(brought) {
          overlap.end();
          excuses.add(prepared, brought as Counts[]);
          return undefined;
        },
      };
    },

    forgetThreads() {
      overlap.forget();
      for (const { region, size } of memory.backed()) {
        arena.release(arena.get(region, RegionCells.claims), claimBytes(size));
        arena.release(arena.get(region, RegionCells.writes), cellBytes(size));
      }
    },

    unchecked: () => excuses.list(),
  };
}
