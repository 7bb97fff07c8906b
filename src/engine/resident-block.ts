import { Block, LANES, LEAST_FRAME_BYTES, LOCAL_PADDING, PLANE, Region, Strand, Warp } from "../machine/abi.ts";
import type { Arena, Pool } from "../machine/arena.ts";
import type { KernelFacts } from "../machine/compiled.ts";
import { alignUp } from "../wasm/struct.ts";
import type { NamedBarrier } from "./barriers.ts";
import type { Watch } from "./checker.ts";
import type { Cluster } from "./cluster.ts";
import type { Incident } from "./incidents.ts";
import { type BlockShape, type KernelImage, positionIn, threadsIn, warpsIn } from "./job.ts";
import { Owned } from "./owned.ts";

export function localLaneBytes({ facts }: KernelImage, shape: BlockShape): number {
  const bytes = facts.localBytes > 0 ? facts.localBytes + (facts.recursiveFrameBytes > 0 ? shape.stackBytes : 0) : 0;
  return bytes > 0 ? bytes + LOCAL_PADDING : 0;
}

/** What only unusual blocks need, so it is made on demand and dropped when the block ends. */
export interface BlockExtras {
  doomed: boolean;
  slices: number;
  /** Per warp, the lanes that have met each incident. */
  met: Map<Incident, number[]>;
  /** Per strand, where it last polled and with which lanes, and whether it has been released from a wait since. */
  polls: Map<number, { place: string; woken: boolean }>;
  /** For how many more rounds its barriers count as part of a polling loop, and so not as progress. */
  circling: number;
  barriers: Map<number, NamedBarrier>;
}

/** A new block's records, as a plugin sees them. */
export interface Furnishing {
  arena: Arena;
  facts: KernelFacts;
  pointer: number;
  warps: number[];
  /** Each shared variable's region, and where it lies in the block's shared memory. */
  shared: { region: number; offset: number }[];
  sharedBytes: number;
  /** Gives zeroed memory that lasts as long as the records. */
  take(bytes: number): number;
}

/** The memory of one block while it runs. It serves block after block of the same shape. */
export class ResidentBlock {
  readonly pointer: number;
  readonly warps: number[];
  readonly sharedRegions: number;
  readonly strandBytes: number;
  strands: number[];
  private isAttended = false;
  /** Only in a launch that has clusters, or whose kernel has a cluster barrier. */
  cluster: Cluster | undefined;
  private readonly owned = new Owned<ResidentBlock>(this);
  private madeExtras: BlockExtras | undefined;
  private readonly ownStrands: number[];
  private readonly spareStrands: number[] = [];
  private readonly ranges: [pointer: number, bytes: number][] = [];

  constructor(
    private readonly arena: Arena,
    private readonly pool: Pool,
    image: KernelImage,
    shape: BlockShape,
    watch: Pick<Watch, "furnish">,
  ) {
    const { frameBytes, recursiveFrameBytes, shared } = image.facts;
    this.strandBytes =
      Strand.byteLength + frameBytes + recursiveFrameBytes * Math.ceil(shape.stackBytes / LEAST_FRAME_BYTES);
    this.pointer = this.take(Block.byteLength);
    this.sharedRegions = this.take((shared.length + 1) * Region.byteLength);
    const sharedMemory = this.layOutShared(image, shape);
    this.warps = Array.from({ length: warpsIn(shape.block) }, (_, index) =>
      this.makeWarp(index, shape, localLaneBytes(image, shape)),
    );
    this.ownStrands = this.warps.map((warp) => {
      const strand = this.take(this.strandBytes);
      arena.set(strand, Strand.warp, warp);
      return strand;
    });
    this.strands = this.ownStrands;
    this.setStrands(this.ownStrands);
    const { pointer, warps } = this;
    const furnishing = { arena, facts: image.facts, pointer, warps, ...sharedMemory, take: this.take.bind(this) };
    watch.furnish?.(furnishing);
  }

  get index(): number {
    return this.arena.get(this.pointer, Block.linearId) >>> 0;
  }

  get firstThread(): number {
    return this.arena.get(this.pointer, Block.firstThread) >>> 0;
  }

  /** A plugin's state for the block that is running here. */
  own<State>(Class: new (block: ResidentBlock) => State): State {
    this.setAttended(true);
    return this.owned.get(Class);
  }

  get extras(): BlockExtras {
    this.setAttended(true);
    this.madeExtras ??= {
      doomed: false,
      slices: 0,
      circling: 0,
      met: new Map(),
      polls: new Map(),
      barriers: new Map(),
    };
    return this.madeExtras;
  }

  get doomed(): boolean {
    return this.madeExtras?.doomed === true;
  }

  /** Readies it for the next block. */
  reset(): void {
    this.setAttended(false);
    this.madeExtras = undefined;
    this.owned.clear();
    this.cluster = undefined;
    if (this.strands === this.ownStrands) return;
    for (const strand of this.strands) this.dropStrand(strand);
    this.setStrands(this.ownStrands);
  }

  addStrand(): number {
    const strand = this.spareStrands.pop() ?? this.take(this.strandBytes);
    this.setStrands([...this.strands, strand]);
    return strand;
  }

  dropStrand(strand: number): void {
    this.setStrands(this.strands.filter((each) => each !== strand));
    this.madeExtras?.polls.delete(strand);
    if (!this.ownStrands.includes(strand)) this.spareStrands.push(strand);
  }

  destroy(): void {
    for (const [pointer, bytes] of this.ranges) this.pool.give(pointer, bytes);
  }

  private setAttended(attended: boolean): void {
    if (this.isAttended !== attended) this.arena.set(this.pointer, Block.attended, Number(attended));
    this.isAttended = attended;
  }

  private setStrands(strands: number[]): void {
    this.strands = strands;
    this.arena.set(this.pointer, Block.strandCount, strands.length);
    for (const [index, strand] of strands.entries())
      this.arena.setLong(this.pointer + Block.strands.offset + index * 8, strand);
  }

  private take(bytes: number): number {
    const pointer = this.pool.take(bytes);
    this.ranges.push([pointer, bytes]);
    return pointer;
  }

  private layOutShared({ facts }: KernelImage, shape: BlockShape): Pick<Furnishing, "shared" | "sharedBytes"> {
    const { arena } = this;
    const sizes = facts.shared.map(({ bytes }) => bytes ?? shape.dynamicSharedBytes);
    const sharedBytes = sizes.reduce((sum, size) => sum + alignUp(size, 64), 0);
    const data = this.take(sharedBytes);
    const shared: Furnishing["shared"] = [];
    arena.set(this.pointer, Block.sharedRegions, this.sharedRegions);
    let offset = 0;
    for (const [variable, size] of sizes.entries()) {
      const region = this.sharedRegions + (variable + 1) * Region.byteLength;
      arena.set(region, Region.start, facts.shared[variable].address);
      arena.set(region, Region.size, size);
      arena.set(region, Region.data, data + offset);
      shared.push({ region, offset });
      offset += alignUp(size, 64);
    }
    return { shared, sharedBytes };
  }

  private makeWarp(index: number, { block }: BlockShape, laneBytes: number): number {
    const { arena } = this;
    const warp = this.take(Warp.byteLength);
    const lanes = Math.min(LANES, threadsIn(block) - index * LANES);
    arena.set(warp, Warp.index, index);
    arena.set(warp, Warp.launched, 2 ** lanes - 1);
    for (let lane = 0; lane < LANES; lane++) {
      for (const [axis, id] of positionIn(index * LANES + lane, block).entries()) {
        arena.setWord(warp + Warp.threadIds.offset + axis * PLANE + lane * 4, id);
      }
    }
    const local = this.take(Region.byteLength);
    arena.set(warp, Warp.local, local);
    arena.set(local, Region.size, laneBytes * LANES);
    arena.set(local, Region.data, this.take(laneBytes * LANES));
    return warp;
  }
}
