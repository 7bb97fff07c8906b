import { Block, CLUSTER, Status, Strand, Warp } from "../machine/abi.ts";
import type { Execution } from "./execution.ts";
import type { ResidentBlock } from "./resident-block.ts";
import { siteOfStrand } from "./waiters.ts";

/** Blocks that are resident together, share a barrier, and can reach each other's shared memory. */
export class Cluster {
  /** How often its barrier has opened. */
  phase = 0;
  readonly running: Set<ResidentBlock>;
  /** By warp, the lanes that have arrived in this phase. */
  private readonly arrived = new Map<number, number>();

  /** `blocks` go by rank. */
  constructor(
    private readonly run: Execution,
    readonly blocks: ResidentBlock[],
  ) {
    this.running = new Set(blocks);
    for (const block of blocks) {
      block.cluster = this;
      for (let rank = 0; rank < CLUSTER.mostBlocks; rank++)
        run.arena.setLong(block.pointer + Block.peers.offset + rank * 8, blocks[rank]?.sharedRegions ?? 0);
    }
  }

  /** Lets the running block's strands arrive and pass. Returns those that go on. */
  attend(strands: number[]): number[] {
    const { run } = this;
    const { arena, watch } = run;
    const modeOf = (strand: number) => siteOfStrand(run, strand).barrier?.mode;
    const arriving = strands.filter((strand) => modeOf(strand) !== "clusterWait");
    for (const strand of arriving) {
      const [warp, lanes] = [arena.get(strand, Strand.warp), arena.get(strand, Strand.waiting)];
      this.arrived.set(warp, (this.arrived.get(warp) ?? 0) | lanes);
      watch.clusterArrive?.(run, warp, lanes, modeOf(strand) === "clusterArrive");
    }
    this.openIfComplete();
    const passing = strands.filter((strand) => !arriving.includes(strand) && !this.holds(strand));
    for (const strand of passing) watch.clusterPass?.(run, arena.get(strand, Strand.warp));
    return [...arriving, ...passing];
  }

  /** Whether a thread of this warp has arrived in the phase that is open. */
  hasArrived(warp: number): boolean {
    return this.arrived.has(warp);
  }

  /** Returns whether it was the last. */
  end(block: ResidentBlock): boolean {
    this.run.watch.clusterExit?.(this.run, block);
    this.running.delete(block);
    return this.running.size === 0;
  }

  private holds(strand: number): boolean {
    const { arena } = this.run;
    return ((this.arrived.get(arena.get(strand, Strand.warp)) ?? 0) & arena.get(strand, Strand.waiting)) !== 0;
  }

  /** Threads that have exited count as having arrived. */
  private openIfComplete(): void {
    const { run, arrived } = this;
    const isThere = (warp: number): boolean => (run.arena.get(warp, Warp.alive) & ~(arrived.get(warp) ?? 0)) === 0;
    if (arrived.size === 0 || ![...this.running].every(({ warps }) => warps.every(isThere))) return;
    arrived.clear();
    this.phase++;
    run.watch.clusterOpen?.(run);
  }
}

export const waitsForCluster = ({ arena }: Execution, strand: number): boolean =>
  arena.get(strand, Strand.status) === Status.barrier && arena.get(strand, Strand.barrierId) === CLUSTER.barrier;
