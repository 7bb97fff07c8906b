import { Region, Site, Worker } from "../../machine/abi.ts";

/** An access is noted if these two add up to `Heed.all`. */
export const { heed: WorkerHeed } = Worker.extend("parents", { heed: "i32" });
export const { byParent: RegionByParent } = Region.extend("parents", { byParent: "i32" });

/** A grid that can run only beside its ancestors matters only in allocations that one of them has touched. */
export const Heed = { none: 0, parents: 1, all: 2 } as const;

/** The unbroken bytes that a site has touched and not yet told of, in a kernel that queues nothing. */
export const SiteRun = Site.extend("parents", { region: "i64", low: "i64", high: "i64" });

export interface FamilyFacts {
  /** It may queue work, so it matters which thread makes each access, and when. */
  queues: boolean;
  /** Some of that may be copies and fills. */
  moves: boolean;
  /** Flags order its threads only if another checker follows them. */
  isOrderWhole: boolean;
}
