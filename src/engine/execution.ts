import { Frame, type KernelExports, LANES, Region, Strand, Warp, Worker } from "../machine/abi.ts";
import type { Arena } from "../machine/arena.ts";
import type { KernelFacts } from "../machine/compiled.ts";
import { laneCount } from "../machine/lanes.ts";
import type { Death } from "./api.ts";
import { type Detail, type Incident, type Place, precedes, type Thread } from "./incidents.ts";
import { Control, type Job, type JobResult, type Machine, type Output } from "./job.ts";
import { Owned } from "./owned.ts";
import type { ResidentBlock } from "./resident-block.ts";
import { framesOf } from "./strands.ts";
import type { JointWatch } from "./watches.ts";

/** Beyond this many causes in one launch, more would only repeat them. */
const MOST_INCIDENTS = 512;
/** Counting a fault takes as long as so many warp instructions, and a launch full of them must still hear the clock. */
const FUEL_PER_FAULT = 20;

export interface LoadedKernel {
  facts: KernelFacts;
  exports: KernelExports;
  /** For each site, the first one on its line that does the same kind of thing. */
  lineOf: number[];
  /** The sites that can reach global memory. */
  globalSites: number[];
  /** Its site records, and one of them. */
  sites: number;
  site(index: number): number;
}

/** One worker's view of the launch that it is running, through which the checkers look and report. */
export class Execution {
  readonly incidents = new Map<string, Incident>();
  readonly output: Output[] = [];
  death: JobResult["death"];
  /** Whether other threads may be running blocks of the launch. */
  isShared = false;
  private readonly owned = new Owned<Execution>(this);
  private running: ResidentBlock | undefined;
  private laneOffsets: Int32Array | undefined;
  private lastKeys: { kind: string; variety: string | number; key: string }[] | undefined;

  constructor(
    readonly arena: Arena,
    readonly worker: number,
    readonly machine: Machine,
    readonly kernel: LoadedKernel,
    readonly job: Job,
    readonly watch: JointWatch,
  ) {}

  /** A plugin's state for this share of the launch. */
  own<State>(Class: new (run: Execution) => State): State {
    return this.owned.get(Class);
  }

  /** The same, if anything has asked for it. */
  existing<State>(Class: new (run: Execution) => State): State | undefined {
    return this.owned.existing(Class);
  }

  get block(): ResidentBlock {
    if (!this.running) throw new Error("no block is running");
    return this.running;
  }

  set block(block: ResidentBlock) {
    this.running = block;
  }

  get warp(): number {
    return this.arena.get(this.worker, Worker.warp);
  }

  get strand(): number {
    return this.arena.get(this.worker, Worker.strand);
  }

  /** `Worker.offsets`. */
  get offsets(): Int32Array {
    if (this.laneOffsets) return this.laneOffsets;
    const { buffer, byteOffset } = this.arena.words(this.worker + Worker.offsets.offset, LANES);
    this.laneOffsets = new Int32Array(buffer, byteOffset, LANES);
    return this.laneOffsets;
  }

  /** A number that differs from all earlier ones if memory has changed since. Only a kernel that listens counts its changes. */
  countChanges(): number {
    const changes = this.arena.get(this.worker, Worker.changes);
    this.arena.set(this.worker, Worker.changesSeen, changes);
    return changes;
  }

  /** Workers then finish the blocks that they have, and leave the rest to the main thread. */
  handBack(): void {
    this.arena.words(this.job.control, Control.roll)[Control.handsBack] = 1;
  }

  threadAt(lane: number, strand = this.strand): Thread {
    const { arena } = this;
    return { block: this.block.index, thread: arena.get(arena.get(strand, Strand.warp), Warp.index) * LANES + lane };
  }

  /** The block, this one or another of its cluster, whose shared variable a region is. */
  ownerOf(region: number): ResidentBlock | undefined {
    const { block } = this;
    const bytes = this.kernel.facts.shared.length * Region.byteLength;
    const holds = ({ sharedRegions }: ResidentBlock): boolean =>
      region > sharedRegions && region <= sharedRegions + bytes;
    return holds(block) ? block : block.cluster?.blocks.find(holds);
  }

  placeOf(region: number, offset: number): Place {
    const owner = this.ownerOf(region);
    if (owner) return { space: "shared", variable: (region - owner.sharedRegions) / Region.byteLength - 1, offset };
    return this.arena.get(region, Region.start) === 0
      ? { space: "local", offset }
      : { space: "global", region, offset };
  }

  /** In a function from a header, the innermost call that the user wrote. */
  blame(site: number, strand = this.strand): number {
    const { sites } = this.kernel.facts;
    if (sites[site].location) return site;
    const calls = framesOf(this.arena, strand)
      .slice(0, -1)
      .map((frame) => this.arena.get(frame, Frame.callSite));
    return calls.findLast((call) => sites[call].location) ?? site;
  }

  /**
   * Counts one occurrence, or one for each of `lanes` in the thread's warp, of which it must be the first.
   * `describe` is called only if this thread is the earliest so far.
   */
  record<Kind extends Detail["kind"]>(
    kind: Kind,
    where: { site: number; thread: Thread; lanes?: number; strand?: number; variety?: string | number },
    describe: (previous?: Incident<Kind>["detail"]) => Omit<Incident<Kind>["detail"], "kind">,
  ): Incident<Kind> | undefined {
    const { site, thread, lanes = 1 << thread.thread, strand, variety = "" } = where;
    const blamed = this.blame(site, strand);
    const key = this.keyOf(kind, blamed, variety);
    let incident = this.incidents.get(key) as Incident<Kind> | undefined;
    if (!incident && this.incidents.size >= MOST_INCIDENTS) return undefined;
    if (!incident || precedes(thread, incident.first)) {
      const witness = {
        site,
        blamed,
        first: thread,
        detail: { kind, ...describe(incident?.detail) } as Incident<Kind>["detail"],
      };
      incident = Object.assign(incident ?? { key, count: 0, threads: 0 }, witness);
      this.incidents.set(key, incident);
    }
    this.count(incident, thread.thread >> 5, lanes);
    return incident;
  }

  /** Counts more occurrences, in threads of the running block that come after the incident's first. */
  count(incident: Incident, warp: number, lanes: number): void {
    const { met } = this.block.extras;
    let known = met.get(incident);
    if (!known) {
      known = new Array(LANES).fill(0);
      met.set(incident, known);
    }
    this.burn(FUEL_PER_FAULT);
    incident.count += laneCount(lanes);
    incident.threads += laneCount(lanes & ~known[warp]);
    known[warp] |= lanes;
  }

  /** Charges the running warp for a checker's work, in warp instructions. */
  burn(fuel: number): void {
    this.arena.set(this.worker, Worker.fuel, this.arena.get(this.worker, Worker.fuel) - fuel);
  }

  /** A fault may recur a billion times, and spelling its key anew would be most of the cost. */
  private keyOf(kind: string, site: number, variety: string | number): string {
    this.lastKeys ??= new Array(this.kernel.lineOf.length);
    const last = this.lastKeys[site];
    if (last?.kind === kind && last.variety === variety) return last.key;
    const key = `${kind} ${this.kernel.lineOf[site]} ${variety}`;
    this.lastKeys[site] = { kind, variety, key };
    return key;
  }

  /** The block stops at its next loop or wait. The others still run, so that counts do not depend on timing. */
  kill(cause: Death): void {
    this.block.extras.doomed = true;
    this.arena.set(this.worker, Worker.fuel, 0);
    if (!this.death || this.block.index < this.death.block) this.death = { block: this.block.index, cause };
  }

  print(stream: Output["stream"], bytes: Uint8Array): void {
    this.output.push({ block: this.block.index, stream, bytes });
  }
}
