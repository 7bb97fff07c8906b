import type { LaunchView } from "../../engine/checker.ts";
import type { Job } from "../../engine/job.ts";
import type { Arena } from "../../machine/arena.ts";
import type { Backed } from "../../machine/memory.ts";
import { companyOf } from "../../services/order/company.ts";
import { followingOf } from "../../services/order/following.ts";
import { COARSEST_GRANULE, raceFacts, type Use } from "./facts.ts";
import { RegionCells } from "./layout.ts";
import { Ownership, type Place } from "./ownership.ts";

const UNUSED: Use = { writes: false, onlyAtomics: false, granule: COARSEST_GRANULE };

/** Of the launches that synchronise, and so may have company. */
const REACHES = new WeakMap<Job, LaunchReach>();

/** Whether the cells that two launches keep for a region cover the same bytes. */
export const divideAlike = (a: Job, b: Job, region: number): boolean =>
  REACHES.get(a)?.granuleOf(region) === REACHES.get(b)?.granuleOf(region);

/**
 * The global memory that one launch can reach. Race checks skip what it cannot write or only updates by atomics, and
 * what each thread keeps to itself. They keep a cell for the narrowest access that can reach each part.
 */
export class LaunchReach {
  /** Through pointers whose allocation is not known. */
  readonly anywhere: Use = { writes: false, onlyAtomics: true, granule: COARSEST_GRANULE };
  /** As `PrivateGroups`. */
  readonly privateGroups: number;
  private readonly privateAllocations: Backed[] = [];
  private readonly allocations = new Map<Backed, Use>();
  private readonly job: Job;
  /** Its atomics may be locks or flags, whose cells tell what they order. */
  private readonly isFollowed: boolean;

  constructor(
    private readonly arena: Arena,
    view: LaunchView,
  ) {
    const { job, prepared, resolve } = view;
    const { facts } = prepared.image;
    this.job = job;
    this.isFollowed = followingOf(facts) !== undefined;
    if (facts.synchronises) REACHES.set(job, this);
    const { reaches, ownership: formulas } = raceFacts(facts);
    const ownership = Ownership.of(view, formulas);
    const places = ownership && new Map<Backed, (Place[] | undefined)[]>();
    let isAllKnown = !this.isFollowed;
    for (const reach of reaches) {
      const reached = reach.roots.map(resolve).filter((allocation) => allocation !== undefined);
      if (reached.length === 0) this.anywhere = widest(this.anywhere, reach);
      isAllKnown &&= reached.length > 0;
      for (const allocation of reached) {
        this.allocations.set(allocation, widest(this.allocations.get(allocation) ?? reach, reach));
        if (places && !places.get(allocation)?.push(reach.places)) places.set(allocation, [reach.places]);
      }
    }
    this.privateGroups = ownership?.privateSharedGroups() ?? 0;
    if (!ownership || !places || !isAllKnown) return;
    for (const [allocation, lists] of places) {
      const hasFormulas = this.allocations.get(allocation)?.writes && lists.every((list) => list !== undefined);
      if (hasFormulas && ownership.isPrivate(lists.flat())) this.privateAllocations.push(allocation);
    }
  }

  granuleOf(region: number): number {
    let { granule } = this.anywhere;
    for (const [allocation, use] of this.allocations)
      if (allocation.region === region) granule = Math.min(granule, use.granule);
    return granule;
  }

  /** Regions carry the marks of the launch that is running, and show what those beside it may write. */
  enter(): void {
    const beside =
      companyOf(this.job)
        ?.jobs()
        .flatMap((job) => REACHES.get(job) ?? []) ?? [];
    for (const [allocation, { writes, onlyAtomics, granule }] of this.allocations) {
      const written =
        writes || beside.some((other) => other.anywhere.writes || other.allocations.get(allocation)?.writes);
      const isSpared = onlyAtomics && this.anywhere.onlyAtomics && !this.isFollowed;
      this.mark(allocation, { writes: written, onlyAtomics: isSpared, granule });
    }
    for (const { region, freedBy } of this.privateAllocations) {
      if (freedBy) continue;
      this.arena.set(region, RegionCells.written, 0);
      this.arena.set(region, RegionCells.isPrivate, 1);
    }
  }

  leave(): void {
    for (const allocation of this.allocations.keys()) this.mark(allocation, UNUSED);
  }

  private mark({ region, freedBy }: Backed, { writes, onlyAtomics, granule }: Use): void {
    if (freedBy) return;
    this.arena.set(region, RegionCells.written, Number(writes));
    this.arena.set(region, RegionCells.onlyAtomics, Number(onlyAtomics));
    this.arena.set(region, RegionCells.isPrivate, 0);
    this.arena.set(region, RegionCells.granule, granule);
  }
}

const widest = (a: Use, b: Use): Use => ({
  writes: a.writes || b.writes,
  onlyAtomics: a.onlyAtomics && b.onlyAtomics,
  granule: Math.min(a.granule, b.granule),
});
