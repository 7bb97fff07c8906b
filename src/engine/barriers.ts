import { LANES, PLANE, Status, Strand, Warp } from "../machine/abi.ts";
import { laneCount } from "../machine/lanes.ts";
import { type Cluster, waitsForCluster } from "./cluster.ts";
import type { Execution } from "./execution.ts";
import { copyLanes, mergeStrands } from "./strands.ts";
import { siteOfStrand } from "./waiters.ts";

/** A barrier with a thread count, part way to being released. */
export interface NamedBarrier {
  arrived: number;
  waiting: number[];
}

/** The statuses that a strand may have when a barrier for the whole block opens. */
const STILL = (1 << Status.blockBarrier) | (1 << Status.barrier) | (1 << Status.done);

/** Releases the strands of the running block that wait at barriers or for other lanes. */
export class Barriers {
  constructor(private readonly run: Execution) {}

  /** Returns whether anything moved. */
  release(): boolean {
    const { arena, block } = this.run;
    const present = block.strands.reduce((all, strand) => all | (1 << arena.get(strand, Strand.status)), 0);
    const has = (status: number): boolean => (present & (1 << status)) !== 0;
    const met = has(Status.meeting) && this.tryMeetings();
    const passed = block.cluster !== undefined && this.tryCluster(block.cluster);
    const areAllWaiting = (present & ~STILL) === 0;
    return (areAllWaiting && this.tryWholeBlock()) || (has(Status.barrier) && this.tryCounted()) || met || passed;
  }

  /** For when nothing can move: if lanes wait for others that are at another instruction, their mask is wrong. */
  breakMeeting(): boolean {
    const [strand] = this.withStatus([Status.meeting]);
    if (strand === undefined) return false;
    this.run.watch.brokenMeeting?.(this.run, strand);
    return this.tryMeeting(strand, true);
  }

  private withStatus(statuses: number[], strands = this.run.block.strands): number[] {
    const { arena } = this.run;
    return strands.filter((strand) => statuses.includes(arena.get(strand, Strand.status)));
  }

  private byWarp(strands: number[]): Map<number, number[]> {
    const groups = new Map<number, number[]>();
    for (const strand of strands) {
      const warp = this.run.arena.get(strand, Strand.warp);
      groups.set(warp, [...(groups.get(warp) ?? []), strand]);
    }
    return groups;
  }

  private barrierOf(strand: number): { id: number; threads: number } {
    const { arena } = this.run;
    if (arena.get(strand, Strand.status) === Status.blockBarrier) return { id: 0, threads: 0 };
    return { id: arena.get(strand, Strand.barrierId), threads: arena.get(strand, Strand.barrierThreads) };
  }

  private tryMeetings(): boolean {
    return this.withStatus([Status.meeting]).filter((strand) => this.tryMeeting(strand, false)).length > 0;
  }

  private tryMeeting(strand: number, regardless: boolean): boolean {
    const { arena, kernel } = this.run;
    if (arena.get(strand, Strand.status) !== Status.meeting) return false;
    const warp = arena.get(strand, Strand.warp);
    const { kind, stagedPlanes = 0, ordersMemory } = siteOfStrand(this.run, strand).meeting ?? {};
    const candidates = this.withStatus([Status.meeting]).filter(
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

  private tryCluster(cluster: Cluster): boolean {
    const { run } = this;
    const passing = cluster.attend(run.block.strands.filter((strand) => waitsForCluster(run, strand)));
    if (passing.length > 0) this.wake(passing);
    return passing.length > 0;
  }

  /** Threads that have exited take no part. */
  private tryWholeBlock(): boolean {
    const { run } = this;
    const waiting = this.withStatus([Status.blockBarrier, Status.barrier]);
    if (waiting.length === 0 || waiting.length + this.withStatus([Status.done]).length < run.block.strands.length)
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
    const waiting = this.byWarp(this.withStatus([Status.barrier]));
    for (const warp of block.warps) {
      // A barrier that has just opened may have woken them.
      const strands = this.withStatus([Status.barrier], waiting.get(warp) ?? []);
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
    if (reducing.length === 0) return;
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
