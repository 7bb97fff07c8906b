import { LANES, PLANE, Status, Strand, Warp } from "../machine/abi.ts";
import { laneCount } from "../machine/lanes.ts";
import { waitsForCluster } from "./cluster.ts";
import type { Execution } from "./execution.ts";
import { copyLanes, mergeStrands } from "./strands.ts";
import { siteOfStrand } from "./waiters.ts";

/** A barrier with a thread count, part way to being released. */
export interface NamedBarrier {
  arrived: number;
  waiting: number[];
}

/** Releases the strands of the running block that wait at barriers or for other lanes. */
export class Barriers {
  constructor(private readonly run: Execution) {}

  /** Returns whether anything moved. */
  release(): boolean {
    const met = this.withStatus(Status.meeting).filter((strand) => this.tryMeeting(strand, false));
    const passed = this.tryCluster();
    return this.tryWholeBlock() || this.tryCounted() || met.length > 0 || passed;
  }

  /** For when nothing can move: if lanes wait for others that are at another instruction, their mask is wrong. */
  breakMeeting(): boolean {
    const [strand] = this.withStatus(Status.meeting);
    if (strand === undefined) return false;
    this.run.watch.brokenMeeting?.(this.run, strand);
    return this.tryMeeting(strand, true);
  }

  private withStatus(...statuses: number[]): number[] {
    const { arena, block } = this.run;
    return block.strands.filter((strand) => statuses.includes(arena.get(strand, Strand.status)));
  }

  private barrierOf(strand: number): { id: number; threads: number } {
    const { arena } = this.run;
    if (arena.get(strand, Strand.status) === Status.blockBarrier) return { id: 0, threads: 0 };
    return { id: arena.get(strand, Strand.barrierId), threads: arena.get(strand, Strand.barrierThreads) };
  }

  private tryMeeting(strand: number, regardless: boolean): boolean {
    const { arena, kernel } = this.run;
    if (arena.get(strand, Strand.status) !== Status.meeting) return false;
    const warp = arena.get(strand, Strand.warp);
    const { kind, stagedPlanes = 0, ordersMemory } = siteOfStrand(this.run, strand).meeting ?? {};
    const candidates = this.withStatus(Status.meeting).filter(
      (other) => arena.get(other, Strand.warp) === warp && siteOfStrand(this.run, other).meeting?.kind === kind,
    );
    const group = new Set([strand]);
    let [named, arrived, ballot] = [0, 0, 0];
    for (const member of group) {
      named |= arena.get(member, Strand.members);
      arrived |= arena.get(member, Strand.waiting);
      ballot |= arena.get(member, Strand.ballot);
      for (const other of candidates) if (arena.get(other, Strand.waiting) & named) group.add(other);
    }
    if (!regardless && (named & arena.get(warp, Warp.alive) & ~arrived) !== 0) return false;
    for (const member of group) {
      arena.set(member, Strand.arrived, arrived);
      arena.set(member, Strand.ballot, ballot);
      for (const other of group) {
        for (
          let at = Strand.staging.offset;
          other !== member && at < Strand.staging.offset + stagedPlanes * PLANE;
          at += PLANE
        ) {
          copyLanes(arena, member + at, other + at, arena.get(other, Strand.waiting), 4);
        }
      }
    }
    if (ordersMemory) kernel.exports.syncLanes(warp, arrived);
    this.wake([...group]);
    return true;
  }

  private tryCluster(): boolean {
    const { run } = this;
    const passing = run.block.cluster?.attend(run.block.strands.filter((strand) => waitsForCluster(run, strand))) ?? [];
    if (passing.length > 0) this.wake(passing);
    return passing.length > 0;
  }

  /** Threads that have exited take no part. */
  private tryWholeBlock(): boolean {
    const { run } = this;
    const waiting = this.withStatus(Status.blockBarrier, Status.barrier);
    if (waiting.length === 0 || waiting.length + this.withStatus(Status.done).length < run.block.strands.length)
      return false;
    const barriers = waiting.map((strand) => this.barrierOf(strand));
    if (barriers.some(({ id, threads }) => id !== barriers[0].id || threads !== 0)) return false;
    run.watch.barrier?.(run, waiting);
    run.kernel.exports.passBarrier(run.block.pointer);
    this.reduce(waiting);
    this.wake(waiting);
    return true;
  }

  /** A counted barrier counts whole warps. */
  private tryCounted(): boolean {
    const { arena, block, kernel, watch } = this.run;
    let moved = false;
    for (const warp of block.warps) {
      const strands = this.withStatus(Status.barrier).filter((strand) => arena.get(strand, Strand.warp) === warp);
      const lanes = strands.reduce((all, strand) => all | arena.get(strand, Strand.waiting), 0);
      if (strands.length === 0 || lanes !== arena.get(warp, Warp.alive)) continue;
      const { id, threads } = this.barrierOf(strands[0]);
      const barrier = block.extras.barriers.get(id) ?? { arrived: 0, waiting: [] };
      if (
        threads <= 0 ||
        barrier.waiting.includes(strands[0]) ||
        strands.some((strand) => this.barrierOf(strand).id !== id)
      )
        continue;
      block.extras.barriers.set(id, barrier);
      moved = true;
      barrier.arrived += LANES;
      kernel.exports.syncLanes(warp, lanes);
      watch.arrive?.(this.run, id, warp);
      if (siteOfStrand(this.run, strands[0]).barrier?.mode === "arrive") this.wake(strands);
      else barrier.waiting.push(...strands);
      if (barrier.arrived < threads) continue;
      block.extras.barriers.delete(id);
      const released = new Set(barrier.waiting.map((strand) => arena.get(strand, Strand.warp)));
      watch.depart?.(this.run, id, released);
      this.reduce(barrier.waiting);
      this.wake(barrier.waiting);
    }
    return moved;
  }

  private reduce(strands: number[]): void {
    const { arena } = this.run;
    const reducing = strands.filter((strand) => siteOfStrand(this.run, strand).barrier?.mode !== "sync");
    const count = (field: typeof Strand.ballot): number =>
      reducing.reduce((sum, strand) => sum + laneCount(arena.get(strand, field)), 0);
    const [yes, all] = [count(Strand.ballot), count(Strand.waiting)];
    for (const strand of reducing) {
      arena.set(
        strand,
        Strand.reduction,
        siteOfStrand(this.run, strand).barrier?.mode === "and" ? Number(yes === all) : yes,
      );
    }
  }

  private wake(strands: number[]): void {
    const { arena, block, kernel } = this.run;
    for (const strand of strands) {
      arena.set(strand, Strand.status, Status.ready);
      const poll = block.extras.polls.get(strand);
      if (poll) poll.woken = true;
    }
    if (block.strands.length > block.warps.length) mergeStrands(arena, block, strands, kernel.facts);
  }
}
