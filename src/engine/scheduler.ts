import type { Dim3 } from "../findings/finding.ts";
import { Status, Strand, Worker } from "../machine/abi.ts";
import { hearsOutside } from "../machine/compiled.ts";
import { firstLane } from "../machine/lanes.ts";
import type { Death } from "./api.ts";
import { Barriers } from "./barriers.ts";
import type { Batches } from "./batches.ts";
import { Cluster, waitsForCluster } from "./cluster.ts";
import type { Execution } from "./execution.ts";
import { Control, type Halt, positionIn, threadsIn } from "./job.ts";
import { LoopWatch, Pace } from "./pace.ts";
import { Patience } from "./patience.ts";
import { Repetition } from "./repetition.ts";
import type { ResidentBlock } from "./resident-block.ts";
import { splitStrand } from "./strands.ts";
import { joinWaiters, waitersAmong } from "./waiters.ts";

/** After this many turns, a block that reads other threads' writes is suspected of waiting for them. */
const PATIENT_SLICES = 8;
/** So many returns from polling loops count as one slice, wherever they are. */
const POLLS_PER_SLICE = 64;
/** The most rounds between two returns from a polling loop that holds barriers. */
const LONGEST_CIRCLE = 64;
const WORK_PER_ROUND = 2000;
/** Blocks are claimed for a small part of the launch's work at a time, but within these bounds. */
const CLAIM = { part: 1 / 256, leastWork: 10_000, mostWork: 100_000 };
/** After this much work, a round of many blocks is broken off, so that the launch can hear the clock and signals. */
const LONGEST_ROUND = 400_000;
/** After this many rounds of nothing but polling, with no proof that it will last, others get a turn. */
const PATIENT_ROUNDS = 100;
/** A turn of a loop takes many rounds if its blocks wait for each other in it. */
const WATCHED_WORK = 500 * WORK_PER_ROUND;
const STOPS: Record<string, Death> = { trap: "trap", "bad-call": "illegal-instruction", unsupported: "unsupported" };

/** How a share stands after some work. `polling` and `stuck` are as in `Progress`. */
export type Standing = "moving" | "polling" | "stuck" | "over";

export interface BlockSupply {
  take(): ResidentBlock;
  give(block: ResidentBlock): void;
}

/**
 * Runs one block at a time to its end. Only when every block in hand is waiting does it take on more, up to the
 * number that the device holds at once.
 */
export class Scheduler {
  private resident: ResidentBlock[] = [];
  private next = 0;
  private admitted = 0;
  private mostResident = 0;
  private readonly pace = new Pace();
  private batchEnd = 0;
  /** In warp instructions, so far. */
  work = 0;
  private stalledRounds = 0;
  /** The round that is under way. */
  private begun = { next: 0, moving: false, suspicious: false };
  /** Once the blocks that its own wait for may be other threads'. */
  private patience: Patience | undefined;
  private standing: Standing = "moving";
  private readonly repetition: Repetition;
  private readonly barriers: Barriers;

  constructor(
    private readonly run: Execution,
    private readonly supply: BlockSupply,
    readonly batches: Batches,
    private readonly control: Uint32Array,
  ) {
    this.barriers = new Barriers(run);
    this.repetition = new Repetition(run);
  }

  get isOver(): boolean {
    return this.standing === "over";
  }

  get residentBlocks(): number {
    return this.resident.length;
  }

  /** How many blocks have started, and how many ended. */
  get turnover(): number {
    return 2 * this.admitted - this.resident.length;
  }

  /** Whether blocks have been ending, with no need to be resident together. */
  get isFlowing(): boolean {
    return this.admitted > 2 && this.resident.length <= 1 && this.standing === "moving";
  }

  get hasFlowed(): boolean {
    return this.admitted > 2 && this.mostResident <= 1;
  }

  /** Runs about this many warp instructions, unless it ends or gets stuck first. */
  advance(work: number): Standing {
    const { arena, worker } = this.run;
    const spent = arena.get(worker, Worker.spent);
    const before = this.work;
    let done = 0;
    for (let rounds = 0; this.standing !== "over" && done < work; ) {
      if (this.resident.length > 0) {
        this.standing = this.round();
        rounds++;
      } else this.standing = this.admit(work - done) ? "moving" : "over";
      done = arena.get(worker, Worker.spent) - spent + rounds * WORK_PER_ROUND;
      this.work = before + done;
      if (this.standing === "stuck") break;
    }
    this.pace.note(done, this.admitted - this.resident.length);
    return this.standing;
  }

  get workPerBlock(): number {
    return this.work / Math.max(1, this.admitted);
  }

  goParallel(): void {
    if (this.run.job.isInOrder) this.patience = new Patience();
  }

  /** For when memory may have changed unseen, which voids what it knew about its blocks' waiting. */
  forgetWaiting(): void {
    this.stalledRounds = 0;
  }

  /** Gives up on the launch, saying where it had got to unless it is only interrupted. */
  abandon(cause: Halt): void {
    const { run } = this;
    const advancing = cause === "timeout" && !run.death && this.isAdvancing();
    if (this.resident.length > 0 && !run.death) {
      if (cause === "deadlock")
        this.reportDeadlock(this.resident, run.job.blocks - this.batches.claimed() + this.batchEnd - this.next);
      else if (cause !== "interrupted") this.reportHang(this.resident[0], advancing);
    }
    run.death ??= { block: Number.POSITIVE_INFINITY, cause: cause === "timeout" ? "hang" : cause };
    this.standing = this.end();
  }

  /** Tells slow from stuck, if need be by watching its loops for some more rounds. */
  private isAdvancing(): boolean {
    if (this.resident.length === 0) this.advance(1);
    if (this.pace.finishesBlocks()) return true;
    const watch = new LoopWatch(this.run, this.resident);
    const until = this.work + WATCHED_WORK;
    do {
      this.advance(1);
      if (this.pace.finishesBlocks() || watch.seesProgress()) return true;
    } while (this.work < until && this.standing !== "over");
    return false;
  }

  private blocksPerClaim(): number {
    const blocksPerWork = this.work > 0 ? this.admitted / this.work : this.run.job.blocksPerWork;
    const part = this.run.job.isInOrder ? 0 : this.run.job.blocks * CLAIM.part;
    return Math.min(Math.max(CLAIM.leastWork * blocksPerWork, part), CLAIM.mostWork * blocksPerWork);
  }

  /** Starts a block, and for as long as `work` lasts the next ones, while each ends with no help from the engine. */
  private admit(work = 0): boolean {
    const { run } = this;
    if (this.next === this.batchEnd) {
      if (!this.mayClaim()) return false;
      const { first, end } = this.batches.claim(this.patience ? 1 : this.blocksPerClaim());
      [this.next, this.batchEnd] = [first, end];
      if (first === end) return false;
    }
    if (run.job.cluster) return this.admitCluster(run.job.cluster);
    const block = this.take();
    run.block = block;
    const done = run.kernel.exports.start(
      block.pointer,
      this.next,
      this.batchEnd,
      run.job.firstThread,
      run.watch.endsEachBlock ? 0 : work,
    );
    const next = block.index + 1;
    this.admitted += next - this.next;
    this.next = next;
    if (done || this.attend(block) === "over") this.retire(block);
    else this.resident.push(block);
    return true;
  }

  /** All its blocks exist before any runs. Here `next` counts blocks cluster by cluster. */
  private admitCluster(size: Dim3): true {
    const { run } = this;
    const { grid, firstThread } = run.job;
    const corner = positionIn(this.next / threadsIn(size), [grid[0] / size[0], grid[1] / size[1], grid[2] / size[2]]);
    const blocks = Array.from({ length: threadsIn(size) }, (_, rank) => {
      const block = this.take();
      const [x, y, z] = positionIn(rank, size).map((within, axis) => corner[axis] * size[axis] + within);
      run.kernel.exports.prepare(block.pointer, (z * grid[1] + y) * grid[0] + x, firstThread);
      return block;
    });
    this.resident.push(...new Cluster(run, blocks).blocks);
    this.next += blocks.length;
    this.admitted += blocks.length;
    return true;
  }

  /** Only the main thread holds several blocks at once, and it always holds one. */
  private mayClaim(): boolean {
    const { patience, resident, batches } = this;
    if (batches.home !== 0 && this.control[Control.handsBack]) return false;
    if (!this.run.job.isInOrder) return true;
    const hasRoom = Atomics.load(this.control, Control.resident) < this.run.job.residentBlocks;
    if (!patience || batches.home === 0) return hasRoom || resident.length === 0;
    return hasRoom && resident.length === 0 && !patience.isSpent(batches.home);
  }

  private take(): ResidentBlock {
    if (this.run.job.isInOrder) Atomics.add(this.control, Control.resident, 1);
    return this.supply.take();
  }

  /** A block's memory lasts as long as its cluster, so that a late access to it can be reported. */
  private retire(block: ResidentBlock): void {
    if (!this.run.death) this.run.watch.blockEnd?.(this.run);
    if (this.run.job.isInOrder) Atomics.sub(this.control, Control.resident, 1);
    const { cluster } = block;
    if (!cluster) this.supply.give(block);
    else if (cluster.end(block)) for (const each of cluster.blocks) this.supply.give(each);
  }

  private end(): Standing {
    for (const block of this.resident.splice(0)) this.retire(block);
    return "over";
  }

  private round(): Standing {
    const { run } = this;
    const until = run.arena.get(run.worker, Worker.spent) + LONGEST_ROUND;
    const isDue = (): boolean => run.arena.get(run.worker, Worker.spent) > until;
    const { begun } = this;
    this.mostResident = Math.max(this.mostResident, this.resident.length);
    while (begun.next < this.resident.length) {
      if (isDue()) return "moving";
      const block = this.resident[begun.next];
      run.block = block;
      const outcome = run.kernel.exports.resume(block.pointer) ? "over" : this.attend(block);
      begun.moving ||= outcome !== "stalled";
      if (outcome === "over") {
        this.retire(block);
        this.resident = this.resident.toSpliced(begun.next, 1);
      } else {
        begun.suspicious ||= this.mayBeWaiting(block);
        begun.next++;
      }
    }
    const { moving, suspicious } = begun;
    this.begun = { next: 0, moving: false, suspicious: false };
    this.stalledRounds = moving ? 0 : this.stalledRounds + 1;
    if (moving && !suspicious) this.patience?.endWait();
    if ((moving && !suspicious) || this.patience?.waits(!moving)) return "moving";
    const wanted = Math.min(run.job.residentBlocks, moving ? this.resident.length + 1 : 2 * this.resident.length);
    const before = this.admitted;
    for (let held = this.resident.length; held < wanted && this.admit() && !isDue(); ) held++;
    const admitted = this.admitted > before;
    if (admitted) this.stalledRounds = 0;
    if (admitted || this.resident.length === 0) return "moving";
    if (moving) return "polling";
    if (run.death || (run.job.isInOrder && Atomics.load(this.control, Control.died))) return this.end();
    if (this.repetition.isProven(this.resident, this.stalledRounds)) {
      if (!run.kernel.facts.sites.some(hearsOutside)) this.abandon("deadlock");
      return run.death ? "over" : "stuck";
    }
    return this.stalledRounds >= PATIENT_ROUNDS ? "polling" : "moving";
  }

  private mayBeWaiting(block: ResidentBlock): boolean {
    return this.run.kernel.facts.listens && block.extras.slices > PATIENT_SLICES;
  }

  /** Deals with every strand that generated code has handed back. */
  private attend(block: ResidentBlock): "moving" | "stalled" | "over" {
    const { arena } = this.run;
    let moving = false;
    for (const strand of block.strands) {
      moving = this.attendStrand(block, strand) || moving;
      if (block.doomed) return "over";
    }
    moving = this.barriers.release() || moving;
    if (block.strands.some((strand) => arena.get(strand, Strand.status) === Status.ready))
      return this.isCircling(block) || !moving ? "stalled" : "moving";
    if (this.barriers.breakMeeting()) return "moving";
    if (block.strands.some((strand) => waitsForCluster(this.run, strand))) return moving ? "moving" : "stalled";
    if (waitersAmong(this.run).length > 0) this.reportDeadlock([block]);
    return "over";
  }

  private isCircling({ extras }: ResidentBlock): boolean {
    return extras.circling > 0 && extras.circling-- > 0;
  }

  /** Returns whether it has got anywhere since it last polled. */
  private notePoll({ extras, warps }: ResidentBlock, strand: number, place: string): boolean {
    const last = extras.polls.get(strand);
    extras.polls.set(strand, { place, woken: false });
    extras.slices += 1 / (POLLS_PER_SLICE * warps.length);
    if (last?.place !== place) return true;
    if (last.woken) extras.circling = LONGEST_CIRCLE;
    return last.woken;
  }

  private attendStrand(block: ResidentBlock, strand: number): boolean {
    const { run } = this;
    const { arena, kernel } = run;
    const status = arena.get(strand, Strand.status);
    if (status === Status.ready || status === Status.paused) block.extras.slices += 1 / block.warps.length;
    if (status === Status.ready) return true;
    if (status === Status.done) {
      if (block.strands.length > block.warps.length) block.dropStrand(strand);
      return false;
    }
    const [site, waiting] = [arena.get(strand, Strand.site), arena.get(strand, Strand.waiting)];
    if (status === Status.stopped) {
      if (!block.doomed)
        run.record("stop", { site, thread: run.threadAt(firstLane(waiting), strand), strand }, () => ({}));
      run.kill(STOPS[kernel.facts.sites[site].stop?.reason ?? ""] ?? "illegal-address");
      return false;
    }
    let moving =
      status === Status.polling ? this.notePoll(block, strand, `${site} ${waiting}`) : status === Status.paused;
    const holdsOthersUp = waiting !== arena.get(strand, Strand.lanes);
    if (holdsOthersUp && (!moving || (status === Status.paused && this.mayBeWaiting(block)))) {
      splitStrand(arena, block, strand, kernel.facts);
      moving = true;
    }
    if (status === Status.paused || status === Status.polling) arena.set(strand, Strand.status, Status.ready);
    return moving;
  }

  private reportHang(block: ResidentBlock, advancing: boolean): void {
    this.run.block = block;
    const waiters = waitersAmong(this.run);
    const { site, thread } = waiters.find(({ on }) => on === "memory") ?? waiters[0];
    this.run.record("hang", { site, thread, strand: block.strands[0], variety: `${advancing}` }, () => ({ advancing }));
  }

  private reportDeadlock(blocks: ResidentBlock[], unstarted?: number): void {
    const { run } = this;
    if (run.watch.stuck(run, blocks)) {
      run.kill("deadlock");
      return;
    }
    const waiters = joinWaiters(
      blocks.flatMap((block) => {
        run.block = block;
        return waitersAmong(run);
      }),
    );
    run.block = blocks[0];
    run.record("deadlock", { ...waiters[0], strand: blocks[0].strands[0] }, () => ({ waiters, unstarted }));
    run.kill("deadlock");
  }
}
