import { LANES } from "../../machine/abi.ts";
import { firstLane, lanesIn } from "../../machine/lanes.ts";
import { type Graph, type Known, NOTHING } from "./knowledge.ts";
import type { Vantage } from "./vantage.ts";

const LONGEST_HISTORY = 8;

/** What a lane has come to hold by an epoch. Lanes with one history share it. */
interface Entry {
  epoch: number;
  known: Known;
  earlier: Entry | undefined;
  depth: number;
  /** Its union with what had been passed to the lane when that was last asked for. A large one makes a node each time. */
  whole: { passed: Known; known: Known } | undefined;
}

/** What lanes have come to hold since their warp last synchronised, and what they held by then. */
interface WarpHoldings {
  /** By lane, and a mask of those that have an entry. */
  entries: (Entry | undefined)[];
  holders: number;
  common: Known;
  commonAt: number;
  /** The union of `common` and the block's, until either changes. */
  joined: Known | undefined;
}

const NO_ENTRIES: undefined[] = new Array(LANES).fill(undefined);

/**
 * Knowledge of one kind that the threads of a block hold, and pass to each other at barriers and warp syncs.
 * Generated code passes those without saying so, so this catches up with them when it is asked.
 */
export class Holdings {
  private warps: (WarpHoldings | undefined)[] = [];
  private common = NOTHING;
  private commonAt = 0;
  isEmpty = true;

  constructor(
    private readonly order: { vantage: Vantage },
    private readonly graph: Graph,
  ) {}

  add(warp: number, lanes: number, added: Known): void {
    if (added.length === 0 || lanes === 0) return;
    const [holdings, epoch] = [this.caughtUp(warp), this.order.vantage.epochOf(warp, "now")];
    if (holdings.holders === 0) holdings.entries = NO_ENTRIES.slice();
    const { entries } = holdings;
    let last = entries[firstLane(lanes)];
    let next = this.after(last, added, epoch);
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane(rest);
      if (entries[lane] !== last) next = this.after(entries[lane], added, epoch);
      last = entries[lane];
      entries[lane] = next;
    }
    holdings.holders |= lanes;
    this.isEmpty = false;
    this.order.vantage.makeSyncMatter(warp);
  }

  addToWarp(warp: number, added: Known): void {
    if (added.length === 0) return;
    const holdings = this.caughtUp(warp);
    holdings.common = this.graph.union(holdings.common, added);
    holdings.joined = undefined;
    this.isEmpty = false;
  }

  /** What the thread has added itself since its warp last synchronised. */
  own(thread: number): Known {
    return this.isEmpty ? NOTHING : (this.caughtUp(thread >> 5).entries[thread & 31]?.known ?? NOTHING);
  }

  /** What barriers and warp syncs have passed to it. */
  passed(thread: number): Known {
    if (this.isEmpty) return NOTHING;
    const { order, graph } = this;
    const holdings = this.caughtUp(thread >> 5);
    holdings.joined ??= graph.union(this.common, holdings.common);
    let known = holdings.joined;
    if (this.isEven(thread >> 5, holdings)) return known;
    for (const lane of lanesIn(holdings.holders & ~(1 << thread))) {
      const other = thread - (thread % LANES) + lane;
      let entry = holdings.entries[lane];
      while (entry && !order.vantage.isOrderedInBlock(thread, other, entry.epoch)) entry = entry.earlier;
      if (entry) known = graph.union(known, entry.known);
    }
    return known;
  }

  of(thread: number): Known {
    if (this.isEmpty) return NOTHING;
    const passed = this.passed(thread);
    const entry = this.caughtUp(thread >> 5).entries[thread & 31];
    if (!entry) return passed;
    if (entry.whole?.passed !== passed) entry.whole = { passed, known: this.graph.union(passed, entry.known) };
    return entry.whole.known;
  }

  ofLanes(warp: number, lanes: number): Known {
    let known = NOTHING;
    this.eachGroup(warp, lanes, (_, held) => {
      known = this.graph.union(known, held);
    });
    return known;
  }

  /** The lanes of the thread's warp that hold all that it does. */
  peersOf(thread: number): number {
    const warp = thread >> 5;
    const needed = this.isEmpty ? NOTHING : this.isEven(warp, this.caughtUp(warp)) ? this.own(thread) : this.of(thread);
    if (needed.length === 0) return -1;
    let peers = 1 << thread;
    this.eachGroup(warp, -1, (group, held) => {
      if (needed.every((node) => held.includes(node))) peers |= group;
    });
    return peers;
  }

  /** Visits lanes together where they are sure to hold the same. */
  eachGroup(warp: number, lanes: number, visit: (group: number, held: Known) => void): void {
    if (this.isEmpty) return;
    const holdings = this.caughtUp(warp);
    const { entries, holders } = holdings;
    const isEven = this.isEven(warp, holdings);
    for (let rest = lanes; rest !== 0; ) {
      const lane = firstLane(rest);
      let group = 1 << lane;
      if (isEven && !entries[lane]) group = rest & ~holders;
      else for (let next = lane + 1; isEven && entries[next] === entries[lane]; next++) group |= rest & (1 << next);
      rest &= ~group;
      visit(group, this.of(warp * LANES + lane));
    }
  }

  /** Whether no sync of a part of the warp has passed anything on. */
  private isEven(warp: number, { holders, commonAt }: WarpHoldings): boolean {
    return holders === 0 || this.order.vantage.epochOf(warp, "lastPartialSync") <= commonAt;
  }

  private after(last: Entry | undefined, added: Known, epoch: number): Entry {
    if (!last) return { epoch, known: added, earlier: undefined, depth: 1, whole: undefined };
    const known = this.graph.union(last.known, added);
    if (known === last.known) return last;
    // Merging two entries makes the later one count as early, which can only hide a race.
    const merges = last.epoch === epoch || last.depth > LONGEST_HISTORY;
    return merges
      ? { ...last, known, whole: undefined }
      : { epoch, known, earlier: last, depth: last.depth + 1, whole: undefined };
  }

  private caughtUp(index: number): WarpHoldings {
    const [lastBarrier, lastSync] = [this.order.vantage.lastBarrier, this.order.vantage.epochOf(index, "lastSync")];
    if (this.commonAt !== lastBarrier) {
      for (const warp of this.warps) if (warp) this.common = this.graph.union(this.common, this.allIn(warp));
      this.warps = [];
      this.commonAt = lastBarrier;
    }
    const known = this.warps[index];
    if (known?.commonAt === lastSync) return known;
    const common = known ? this.allIn(known) : NOTHING;
    const warp = { entries: NO_ENTRIES, holders: 0, common, commonAt: lastSync, joined: undefined };
    this.warps[index] = warp;
    return warp;
  }

  private allIn({ common, entries, holders }: WarpHoldings): Known {
    let [known, last] = [common, NOTHING];
    for (let rest = holders; rest !== 0; rest &= rest - 1) {
      const held = entries[firstLane(rest)]?.known ?? NOTHING;
      if (held !== last) known = this.graph.union(known, held);
      last = held;
    }
    return known;
  }
}
