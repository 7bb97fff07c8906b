import type { Execution } from "../../engine/execution.ts";
import type { AsyncQueue } from "../../machine/compiled.ts";
import type { Mbarrier } from "../../services/phases/mbarriers.ts";
import type { Phase } from "../../services/phases/phase.ts";
import { type Batch, Queue, type Transfer } from "./batches.ts";
import { Fences } from "./fences.ts";
import { AcquiredMaps } from "./maps.ts";
import type { Shadow } from "./shadow.ts";

export class WarpState {
  readonly queues: Record<AsyncQueue, Queue>;
  /** By `issue` site, the batch of its last product. */
  readonly products = new Map<number, Batch>();
  hasFencedRegisters = false;
  /** By `issue` site, where one of its registers was changed since the last `wgmma.fence`. */
  readonly changes = new Map<number, number>();

  constructor(run: Execution) {
    this.queues = { copy: new Queue(run, "copy"), bulk: new Queue(run, "bulk"), mma: new Queue(run, "mma") };
  }
}

export class BlockState {
  readonly fences = new Fences();
  readonly mapReleases = new Fences();
  readonly maps = new AcquiredMaps();
  readonly globalShadows = new Map<number, Shadow>();
  /** By thread, its last bulk copy out of shared memory; and by mbarrier, the last that it counted. */
  readonly lastStores = new Map<number, Transfer>();
  readonly lastLoads = new Map<Mbarrier, { site: number; thread: number; phase: Phase }>();
  private readonly warps: WarpState[] = [];

  warp(run: Execution, index: number): WarpState {
    this.warps[index] ??= new WarpState(run);
    return this.warps[index];
  }
}
