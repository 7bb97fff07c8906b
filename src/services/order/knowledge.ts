/** The graph of releases and acquires, and how to ask what a node comes after. */
import { countLeading } from "../../findings/bisect.ts";
import { laneCount, lanesIn } from "../../machine/lanes.ts";
import type { Moment } from "./locks.ts";

/** The accesses that a release publishes: those before these epochs, by its lanes, their warp and their block. */
export interface Release {
  blockFirst: number;
  warp: number;
  lanes: number;
  own: number;
  ofWarp: number;
  ofBlock: number;
  /** After a sync of part of the warp: for each of its lanes, the epochs before which it comes after the others. */
  partners: (Uint32Array | undefined)[] | undefined;
}

/** A node of a graph whose ancestors are all the releases that its holder comes after. */
export interface Knowledge {
  /** Later nodes have higher numbers than their parents. */
  number: number;
  parents: Known;
  release?: Release;
  /** Of two nodes in one chain, such as the releases to one address, the later says all that the earlier does. */
  chain?: object;
  /** The handover of a lock, which another run may make the other way round until it is confirmed. */
  handover?: { confirmed: boolean };
  /** It passes by an mbarrier's arrival or wait that is relaxed or too narrow, and so orders threads but publishes no stores. */
  isWeak?: boolean;
}

/** All that one thread knows, in a few nodes. It is never changed, so that it can be shared. */
export type Known = readonly Knowledge[];

export const NOTHING: Known = [];

/** The kinds of node that a search may leave out. */
export const LINKS = {
  lucky: ({ handover }: Knowledge): boolean => handover?.confirmed === false,
  weak: ({ isWeak }: Knowledge): boolean => isWeak === true,
};

const MOST_KNOWN = 12;
const MOST_NODES = 2_000_000;

export class Graph {
  /** How many nodes it holds, roughly. */
  private size = 0;
  private numbered = 0;
  /** By block. Between its barriers each warp counts epochs at its own pace, so each has its own records. */
  private readonly records = new Map<number, { ofBlock: Records; ofWarps: Records[] }>();

  /** It then stops growing, and orders everything. */
  get isFull(): boolean {
    return this.size > MOST_NODES;
  }

  /** For what is kept beside it, and should end with it. */
  weigh(nodes: number): void {
    this.size += nodes;
  }

  /** The same knowledge in few enough nodes to hold. */
  gather(nodes: Known): Known {
    return nodes.length > MOST_KNOWN / 2 ? [this.node(nodes)] : nodes;
  }

  node(parents: Known, more?: Omit<Knowledge, "number" | "parents">): Knowledge {
    const number = this.numbered++;
    const release = more?.release;
    this.size += release?.partners ? 1 + laneCount(release.lanes) : 1;
    if (release) this.noteRelease(number, release);
    return { number, parents, release, chain: more?.chain, handover: more?.handover, isWeak: more?.isWeak };
  }

  /** Adds a release to a chain. The lanes of one instruction share a node. */
  extend(head: Knowledge | undefined, chain: object, parents: Known, release?: Release): Knowledge {
    const last = head?.release;
    if (!head || !last || !release || !areAlike(last, release))
      return this.node(head ? this.union(parents, [head]) : parents, { chain, release });
    this.size -= last.partners ? 1 + laneCount(last.lanes) : 1;
    const partners = release.partners && Object.assign([], last.partners, release.partners);
    const others = parents.filter((parent) => parent !== head);
    return this.node(this.union(head.parents, others), {
      chain,
      release: { ...release, lanes: release.lanes | last.lanes, partners },
    });
  }

  /** Gives `known` itself if `added` says nothing new. */
  union(known: Known, added: Known): Known {
    if (known.length === 0 || known === added) return added;
    let result = known;
    for (const node of added) {
      const { chain } = node;
      let at = result.length - 1;
      while (at >= 0 && result[at] !== node && (chain === undefined || result[at].chain !== chain)) at--;
      if (at < 0) result = [...result, node];
      else if (result[at].number < node.number) result = result.with(at, node);
    }
    if (result.length <= MOST_KNOWN) return result;
    const byAge = result.toSorted((a, b) => a.number - b.number);
    return [this.node(byAge.splice(0, byAge.length - MOST_KNOWN / 2)), ...byAge];
  }

  /** The number of the first node that may publish an access. No search need go further back. */
  earliestOf({ blockFirst, thread, when }: Moment): number {
    const records = this.records.get(blockFirst);
    return Math.min(firstBeyond(records?.ofBlock, when), firstBeyond(records?.ofWarps[thread >> 5], when));
  }

  private noteRelease(number: number, { blockFirst, warp, own, ofWarp, ofBlock }: Release): void {
    const records = this.records.get(blockFirst) ?? { ofBlock: [], ofWarps: [] };
    this.records.set(blockFirst, records);
    records.ofWarps[warp] ??= [];
    noteRecord(records.ofWarps[warp], number, Math.max(own, ofWarp));
    noteRecord(records.ofBlock, number, ofBlock);
  }
}

/** The nodes that published up to a later epoch than any before them. */
type Records = { number: number; bound: number }[];

function noteRecord(records: Records, number: number, bound: number): void {
  if (bound > (records.at(-1)?.bound ?? 0)) records.push({ number, bound });
}

function firstBeyond(records: Records | undefined, when: number): number {
  if (!records) return Number.POSITIVE_INFINITY;
  const after = countLeading(records, ({ bound }) => bound <= when);
  return records.at(after)?.number ?? Number.POSITIVE_INFINITY;
}

const areAlike = (a: Release, b: Release): boolean =>
  a.blockFirst === b.blockFirst &&
  a.warp === b.warp &&
  a.own === b.own &&
  a.ofWarp === b.ofWarp &&
  a.ofBlock === b.ofBlock;

export function includes(known: Known, wanted: Knowledge): boolean {
  const reached = new Set(known);
  for (const { parents } of reached)
    for (const parent of parents) if (parent.number >= wanted.number) reached.add(parent);
  return reached.has(wanted);
}

function lanesPublished({ lanes, own, partners }: Release, when: number): number {
  if (when >= own) return 0;
  let published = lanes;
  for (const lane of partners ? lanesIn(lanes) : [])
    partners?.[lane]?.forEach((bound, other) => {
      if (when < bound) published |= 1 << other;
    });
  return published;
}

/** All that some releases of one block have published. */
class BlockSummary {
  private readonly releases: Release[][] = [];
  private readonly warps: number[] = [];
  private block = 0;

  add(release: Release): void {
    const { warp, lanes, own, ofWarp, ofBlock } = release;
    this.releases[warp] ??= [];
    if (!this.releases[warp].some((each) => each.own >= own && (lanes & ~each.lanes) === 0))
      this.releases[warp].push(release);
    this.warps[warp] = Math.max(ofWarp, this.warps[warp] ?? 0);
    this.block = Math.max(ofBlock, this.block);
  }

  lanesCovered({ thread, when }: Moment): number {
    if (when < this.block || when < (this.warps[thread >> 5] ?? 0)) return -1;
    return this.releases[thread >> 5]?.reduce((all, release) => all | lanesPublished(release, when), 0) ?? 0;
  }
}

/** Walks a node's ancestors, latest first, only as far as each question needs. */
export class Search {
  /** Sorted by number. */
  private readonly frontier: Knowledge[];
  /** How many nodes it has walked. */
  steps = 0;
  private readonly published = new Map<number, BlockSummary>();

  constructor(
    start: Knowledge,
    private readonly stopsAt?: (node: Knowledge) => boolean,
  ) {
    this.frontier = [start];
  }

  /** Lanes of the access's warp whose accesses at that epoch lie before the node. It stops once it has the `wanted` ones. */
  lanesBefore(access: Moment, wanted: number, earliest: number): number {
    const { frontier, published } = this;
    let found = published.get(access.blockFirst)?.lanesCovered(access) ?? 0;
    while ((wanted & ~found) !== 0 && frontier.length > 0) {
      const node = frontier[frontier.length - 1];
      if (node.number < earliest) break;
      frontier.pop();
      this.steps++;
      if (this.stopsAt?.(node)) continue;
      const { parents, release } = node;
      for (const parent of parents) this.add(parent);
      if (!release) continue;
      const summary = published.get(release.blockFirst) ?? new BlockSummary();
      published.set(release.blockFirst, summary);
      summary.add(release);
      if (release.blockFirst === access.blockFirst) found = summary.lanesCovered(access);
    }
    return found;
  }

  private add(node: Knowledge): void {
    const before = countLeading(this.frontier, ({ number }) => number <= node.number) - 1;
    if (before >= 0 && this.frontier[before] === node) return;
    if (before === this.frontier.length - 1) this.frontier.push(node);
    else this.frontier.splice(before + 1, 0, node);
  }
}
