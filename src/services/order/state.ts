import type { Scope } from "../../machine/compiled.ts";
import { Holdings } from "./holdings.ts";
import { Graph, type Knowledge, type Known, type Search } from "./knowledge.ts";
import type { Lock, Section } from "./locks.ts";
import type { Vantage } from "./vantage.ts";

/** An address that strong accesses use. */
export class Channel {
  /** The releases to it that reach the whole device, and all writes to it. */
  released: Knowledge | undefined;
  written: Knowledge | undefined;
  /** In any scope. */
  isReleasedTo = false;
  /** The block of the last write, and its size. */
  writer = 0;
  bytes = 0;
  lock: Lock | undefined;
  /** Bits were added to others that were set, as at the barrier of a tile of several warps, so it is no lock. */
  holdsFlags = false;
}

/** By region and offset. */
type Channels = Map<number, Map<number, Channel>>;

/** What the launches of one company share, so that order passes from one to another. */
export class Relations {
  readonly strict = new Graph();
  readonly loose = new Graph();
  readonly channels: Channels = new Map();
  hasLocks = false;
  hasWeakLinks = false;
}

/** What the threads of one block hold. */
export class BlockOrder {
  /** What they come after; the fences that they come after; and the releases that they have read but not acquired. */
  readonly known: Holdings;
  readonly fenced: Record<Scope, Holdings>;
  readonly seen: Record<Scope, Holdings>;
  readonly heard: Holdings;
  readonly all: readonly Holdings[];
  readonly sharedChannels: Channels = new Map();
  /** For each channel, the releases to it from this block. */
  readonly released = new Map<Channel, Knowledge>();
  /** By barrier, what the warps that have arrived at it hold, in the order of `all`. */
  readonly arrivals = new Map<number, Known[]>();
  /** By thread. */
  readonly sections = new Map<number, Section[]>();
  /** Kept by the first block of a cluster: the releases to each channel that reach the cluster, and what its barrier holds. */
  readonly releasedInCluster = new Map<Channel, Knowledge>();
  readonly atClusterBarrier: Record<"arrived" | "passed", Known[]> = { arrived: [], passed: [] };
  readonly searches = new Map<Knowledge, Search>();
  /** A later fence of some lanes says all that an earlier one of the same lanes does. */
  readonly fenceChains = new Map<number, object>();

  constructor(
    readonly firstThread: number,
    order: { vantage: Vantage },
    { strict, loose }: Relations,
  ) {
    const byScope = () => ({
      block: new Holdings(order, strict),
      cluster: new Holdings(order, strict),
      device: new Holdings(order, strict),
    });
    [this.known, this.heard] = [new Holdings(order, strict), new Holdings(order, loose)];
    [this.fenced, this.seen] = [byScope(), byScope()];
    this.all = [this.known, this.heard, ...Object.values(this.fenced), ...Object.values(this.seen)];
  }

  sectionsOf(thread: number): Section[] {
    return this.sections.get(thread) ?? [];
  }
}
