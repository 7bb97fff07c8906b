import type { LaunchView } from "../../engine/checker.ts";
import type { Job } from "../../engine/job.ts";
import type { Arena } from "../../machine/arena.ts";
import type { Backed } from "../../machine/memory.ts";
import { companyOf } from "../../services/order/company.ts";
import { COARSEST_GRANULE } from "./facts.ts";
import { RegionCells } from "./layout.ts";
import type { Reached, Survey } from "./survey.ts";

const UNUSED = { onlyAtomics: false, isPrivate: false, granule: COARSEST_GRANULE };

/** Of the launches that synchronise, and so may have company. */
const SURVEYS = new WeakMap<Job, Survey>();

function granuleOf(job: Job, region: number): number | undefined {
  const survey = SURVEYS.get(job);
  const own = survey?.reached.filter(({ allocation }) => allocation.region === region) ?? [];
  return survey && Math.min(survey.anywhere.granule, ...own.map(({ granule }) => granule));
}

/** Whether the cells that two launches keep for a region cover the same bytes. */
export const divideAlike = (a: Job, b: Job, region: number): boolean => granuleOf(a, region) === granuleOf(b, region);

const mayWrite = (survey: Survey | undefined, allocation: Backed): boolean =>
  survey !== undefined &&
  (survey.anywhere.writes || survey.reached.some((each) => each.allocation === allocation && each.writes));

/**
 * The global memory that one launch can reach. Race checks skip what it cannot write or only updates by atomics, and
 * what each thread keeps to itself. They keep a cell for the narrowest access that can reach each part.
 */
export class LaunchReach {
  private readonly job: Job;

  constructor(
    private readonly arena: Arena,
    { job, prepared }: LaunchView,
    readonly survey: Survey,
  ) {
    this.job = job;
    if (prepared.image.facts.synchronises) SURVEYS.set(job, survey);
  }

  /** Regions carry the marks of the launch that is running, and show what those beside it may write. */
  enter(): void {
    const beside = companyOf(this.job)?.jobs();
    for (const reached of this.survey.reached) {
      const { allocation, writes, isPrivate } = reached;
      const isWritten = writes || beside?.some((job) => mayWrite(SURVEYS.get(job), allocation)) === true;
      this.mark(allocation, isWritten && !isPrivate, reached);
    }
  }

  leave(): void {
    for (const { allocation } of this.survey.reached) this.mark(allocation, false, UNUSED);
  }

  private mark({ region, freedBy }: Backed, isWritten: boolean, use: Pick<Reached, keyof typeof UNUSED>): void {
    if (freedBy) return;
    this.arena.set(region, RegionCells.written, Number(isWritten));
    this.arena.set(region, RegionCells.onlyAtomics, Number(use.onlyAtomics));
    this.arena.set(region, RegionCells.isPrivate, Number(use.isPrivate));
    this.arena.set(region, RegionCells.granule, use.granule);
  }
}
