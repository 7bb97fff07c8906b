/**
 * Ordering by the PTX memory consistency model. A release is a fence and a later strong write, or a releasing write;
 * an acquire is a strong read and a later fence, or an acquiring read. Both must reach as far as the other thread.
 * Beside that order it keeps a loose one, in which every strong write releases and every strong read acquires.
 */

import type { Execution } from "../../engine/execution.ts";
import { LANES, Warp } from "../../machine/abi.ts";
import type { Scope, SiteFacts } from "../../machine/compiled.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { companyOf } from "./company.ts";
import { type Graph, includes, type Knowledge, type Known, LINKS, NOTHING, type Release, Search } from "./knowledge.ts";
import type { Moment, Section } from "./locks.ts";
import { SCOPES, WITHIN } from "./scopes.ts";
import { BlockOrder, type Channel, Relations } from "./state.ts";
import { type BlockName, Present, type Vantage } from "./vantage.ts";

const MOST_SEARCHES = 256;
/** Searches that leave out some links cannot be kept, and may each walk the whole graph. */
const MOST_FIRM_STEPS = 2_000_000;
const WIDEST_ACCESS = 32;

const RELATIONS = new WeakMap<object, Relations>();

export class HappensBefore {
  readonly relations: Relations;
  /** The warp that is making a strong access, by its first thread; its lanes; and what they had heard before it. */
  readonly current = { warp: 0, lanes: 0, heard: NOTHING };
  /** The present, except while a journal is replayed. */
  vantage: Vantage;
  /** Events have been left out of its journal. */
  hasLostTrack = false;
  private firmSteps = 0;
  /** By record. */
  private readonly blocks = new Map<number, BlockOrder>();

  constructor(private readonly run: Execution) {
    this.vantage = new Present(run);
    const owner = companyOf(run.job) ?? run;
    this.relations = RELATIONS.get(owner) ?? new Relations();
    RELATIONS.set(owner, this.relations);
  }

  get isFull(): boolean {
    return this.hasLostTrack || this.relations.strict.isFull;
  }

  get hasLocks(): boolean {
    return this.relations.hasLocks;
  }

  get hasWeakLinks(): boolean {
    return this.relations.hasWeakLinks;
  }

  get block(): BlockOrder {
    return this.orderIn(this.vantage.block);
  }

  get cluster(): BlockOrder | undefined {
    const first = this.vantage.clusterHead;
    return first && this.orderIn(first);
  }

  private orderIn({ pointer, firstThread }: BlockName): BlockOrder {
    const known = this.blocks.get(pointer);
    if (known?.firstThread === firstThread) return known;
    const order = new BlockOrder(firstThread, this, this.relations);
    this.blocks.set(pointer, order);
    return order;
  }

  /** By offset. */
  channelsOf(region: number): Map<number, Channel> {
    const owner = this.vantage.ownerOf(region);
    const regions = owner ? this.orderIn(owner).sharedChannels : this.relations.channels;
    let channels = regions.get(region);
    if (!channels) {
      channels = new Map();
      regions.set(region, channels);
    }
    return channels;
  }

  fence(lanes: number, { scope, acquires, releases }: NonNullable<SiteFacts["fence"]>): void {
    if (this.isFull) return;
    const { vantage, block } = this;
    const { warp } = vantage;
    const bound = vantage.advance(warp);
    for (const each of acquires ? WITHIN[scope] : [])
      block.seen[each].eachGroup(warp, lanes, (group, seen) => block.known.add(warp, group, seen));
    if (releases) {
      const key = (lanes * LANES + warp) * SCOPES.length + SCOPES.indexOf(scope);
      const chain = block.fenceChains.get(key) ?? {};
      block.fenceChains.set(key, chain);
      const node = this.relations.strict.node(block.known.ofLanes(warp, lanes), {
        chain,
        release: this.releaseOf(warp, lanes, bound),
      });
      for (const each of WITHIN[scope]) block.fenced[each].add(warp, lanes, [node]);
    }
    for (const lane of block.sections.size > 0 ? lanesIn(lanes) : [])
      for (const section of block.sectionsOf(warp * LANES + lane))
        section.noteHalves({ scope, acquires, releases }, bound);
  }

  arrive(barrier: number, warpRecord: number): void {
    const { arrivals } = this.block;
    arrivals.set(barrier, this.bring(arrivals.get(barrier) ?? [], warpRecord));
  }

  depart(barrier: number, warpRecords: Set<number>): void {
    const { arrivals } = this.block;
    for (const record of warpRecords) this.take(arrivals.get(barrier) ?? [], record);
    arrivals.delete(barrier);
  }

  arriveInCluster(warpRecord: number, lanes: number, releases: boolean): void {
    const held = this.cluster?.atClusterBarrier;
    if (!held) return;
    if (releases) held.arrived = this.bring(held.arrived, warpRecord);
    else {
      const fenced = this.block.fenced.cluster.ofLanes(this.run.arena.get(warpRecord, Warp.index), lanes);
      held.arrived = [this.relations.strict.union(held.arrived[0] ?? NOTHING, fenced), ...held.arrived.slice(1)];
    }
  }

  openCluster(): void {
    const held = this.cluster?.atClusterBarrier;
    if (held) held.passed = held.arrived;
  }

  passCluster(warpRecord: number): void {
    this.take(this.cluster?.atClusterBarrier.passed ?? [], warpRecord);
  }

  /** Adds what a warp has done and holds to what a barrier does, in the order of `BlockOrder.all`. */
  private bring(before: Known[], warpRecord: number): Known[] {
    const { run, block } = this;
    const { strict, loose } = this.relations;
    const warp = run.arena.get(warpRecord, Warp.index);
    const bound = this.vantage.advance(warp);
    const release = this.releaseOfWarp(warp, bound);
    return block.all.map((holdings, index) => {
      const graph = holdings === block.heard ? loose : strict;
      const held = holdings.ofLanes(warp, -1);
      const publishes = holdings === block.known || holdings === block.heard;
      return graph.union(before[index] ?? NOTHING, publishes ? [graph.node(held, { release })] : held);
    });
  }

  private take(brought: Known[], warpRecord: number): void {
    const warp = this.run.arena.get(warpRecord, Warp.index);
    const { all } = this.block;
    for (const [index, known] of brought.entries()) all[index].addToWarp(warp, known);
  }

  /** Whether a thread of the running block comes after an access. */
  orders(thread: number, access: Moment): boolean {
    return this.isFull || this.finds(this.relations.strict, this.block.known.of(thread), access);
  }

  /** Whether any lane of one of its warps does. */
  ordersSomeLane(warp: number, access: Moment): boolean {
    return this.finds(this.relations.strict, this.block.known.ofLanes(warp, -1), access);
  }

  /**
   * The lanes of the thread's warp that know all that it does, and lanes of the other's warp that it comes after:
   * all such among the `wanted`, and any more that turn up on the way.
   */
  neighboursInOrder(thread: number, access: Moment, wanted = -1): { mine: number; theirs: number } {
    const { known } = this.block;
    return {
      mine: known.peersOf(thread),
      theirs: this.lanesBefore(this.relations.strict, known.of(thread), access, wanted),
    };
  }

  /** For what orders threads by other means than strong accesses: all that some lanes of the running warp have done and know. */
  release(lanes: number): Known {
    const { warp } = this.vantage;
    const release = this.releaseOf(warp, lanes, this.vantage.advance(warp));
    return this.isFull ? NOTHING : [this.relations.strict.node(this.block.known.ofLanes(warp, lanes), { release })];
  }

  /** Releases that are joined with one `chain`, each time with the last result, take each other's place in their holders. */
  join(released: Known, chain?: object, isWeak = false): Known {
    this.relations.hasWeakLinks ||= isWeak;
    return this.isFull ? NOTHING : [this.relations.strict.node(released, { chain, isWeak })];
  }

  /** What fences of that scope have released, for a relaxed arrival of these lanes to pass on. */
  fencedBy(lanes: number, scope: Scope): Known {
    return this.block.fenced[scope].ofLanes(this.vantage.warp, lanes);
  }

  /** Acquires it now, or else at the lanes' next fence of that scope. */
  acquire(lanes: number, released: Known, atFence?: Scope): void {
    const { known, seen } = this.block;
    (atFence ? seen[atFence] : known).add(this.vantage.warp, lanes, released);
  }

  covers(released: Known, access: Moment): boolean {
    return this.isFull || this.finds(this.relations.strict, released, access);
  }

  /** Whether it would, had it made a fence after its strong reads. */
  wouldAcquire(thread: number, access: Moment): boolean {
    return this.finds(this.relations.strict, this.seenBy(thread), access);
  }

  /** Whether it would, were no fences needed. A strong access that is being made, and `isEntered` already, does not count. */
  hasHeardOf(thread: number, access: Moment, isEntered: boolean): boolean {
    const {
      relations: { loose },
      current,
    } = this;
    const isCurrent =
      isEntered && current.warp === this.block.firstThread + (thread & ~31) && current.lanes & (1 << thread);
    const heard = isCurrent ? current.heard : this.block.heard.of(thread);
    return loose.isFull || this.finds(loose, heard, access);
  }

  /** Whether it would without the links of one kind, such as the order in which locks happened to be taken. Undefined once that has taken too long. */
  ordersWithout(link: keyof typeof LINKS, thread: number, access: Moment): boolean | undefined {
    if (this.firmSteps > MOST_FIRM_STEPS) return undefined;
    const [lane, earliest] = [1 << access.thread, this.relations.strict.earliestOf(access)];
    const leadsThere = (node: Knowledge): boolean => {
      const search = new Search(node, LINKS[link]);
      const lanes = search.lanesBefore(access, lane, earliest);
      this.firmSteps += 1 + search.steps;
      return (lanes & lane) !== 0;
    };
    return this.isFull || this.block.known.of(thread).some(leadsThere);
  }

  /** Strong writes to one address come before all that follows a read of the last of them, with no fence. */
  hasSeenLastWrite(thread: number, region: number, offset: number): boolean {
    const channels = this.channelsOf(region);
    // The byte may lie inside what was written.
    for (let start = offset; start > offset - WIDEST_ACCESS; start--) {
      const channel = channels.get(start);
      if (channel?.written && offset < start + channel.bytes)
        return includes(this.block.heard.of(thread), channel.written);
    }
    return false;
  }

  /** The locks that a thread holds, or else those that its block does. */
  heldBy(thread: number): Section[] {
    const own = this.block.sectionsOf(thread);
    return own.length > 0 ? own : [...this.block.sections.values()].flat();
  }

  private seenBy(thread: number): Known {
    const { seen } = this.block;
    return this.relations.strict.union(seen.block.of(thread), [...seen.cluster.of(thread), ...seen.device.of(thread)]);
  }

  releaseOf(warp: number, lanes: number, own: number): Release {
    const { vantage } = this;
    const [ofWarp, ofBlock] = [vantage.epochOf(warp, "lastSync"), vantage.lastBarrier];
    const partners = vantage.epochOf(warp, "lastPartialSync") > ofWarp ? vantage.partnersOf(warp, lanes) : undefined;
    return { blockFirst: vantage.block.firstThread, warp, lanes, own, ofWarp, ofBlock, partners };
  }

  /** Of all that a warp has done before an epoch. */
  releaseOfWarp(warp: number, bound: number): Release {
    const { block, lastBarrier } = this.vantage;
    return {
      blockFirst: block.firstThread,
      warp,
      lanes: -1,
      own: bound,
      ofWarp: bound,
      ofBlock: lastBarrier,
      partners: undefined,
    };
  }

  private finds(graph: Graph, known: Known, access: Moment): boolean {
    const lane = 1 << access.thread;
    return (this.lanesBefore(graph, known, access, lane) & lane) !== 0;
  }

  private lanesBefore(graph: Graph, known: Known, access: Moment, wanted: number): number {
    const earliest = graph.earliestOf(access);
    const { searches } = this.block;
    if (searches.size > MOST_SEARCHES) searches.clear();
    let found = 0;
    for (const node of known) {
      if ((wanted & ~found) === 0) break;
      if (node.number < earliest) continue;
      if (!searches.has(node)) searches.set(node, new Search(node));
      found |= searches.get(node)?.lanesBefore(access, wanted & ~found, earliest) ?? 0;
    }
    return found;
  }
}
