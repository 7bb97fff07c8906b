import { Worker } from "../machine/abi.ts";
import type { Arena } from "../machine/arena.ts";
import { Batches } from "./batches.ts";
import { Execution } from "./execution.ts";
import { Control, HALTS, type Halt, type Job, type JobResult, type Machine } from "./job.ts";
import type { KernelInstance } from "./kernel-instance.ts";
import type { ResidentBlock } from "./resident-block.ts";
import { Scheduler, type Standing } from "./scheduler.ts";

/** One thread's share of one launch. */
export class Share {
  readonly run: Execution;
  readonly scheduler: Scheduler;
  readonly control: Uint32Array;
  private parallel = false;
  private changesAtEntry = 0;
  private turnoverAtEntry = 0;
  private readonly idle: ResidentBlock[];

  constructor(
    arena: Arena,
    worker: number,
    machine: Machine,
    readonly kernel: KernelInstance,
    job: Job,
    index: number,
  ) {
    this.control = kernel.controlOf(job);
    this.run = new Execution(arena, worker, machine, kernel, job, kernel.watch);
    this.idle = kernel.idleBlocks(job);
    const supply = {
      take: () => this.idle.pop() ?? kernel.newBlock(job),
      give: (block: ResidentBlock) => {
        block.reset();
        this.idle.push(block);
      },
    };
    this.scheduler = new Scheduler(this.run, supply, new Batches(job, this.control, index), this.control);
  }

  /** Takes up its work, after which others may have changed memory. */
  enter(): void {
    const { arena, worker } = this.run;
    arena.set(worker, Worker.parallel, Number(this.parallel));
    this.turnoverAtEntry = this.scheduler.turnover;
    this.changesAtEntry = this.run.countChanges();
    this.scheduler.forgetWaiting();
    this.run.watch.enter?.(this.run);
  }

  /** Runs about this many warp instructions. */
  advance(work: number): Standing {
    const { control, scheduler, run } = this;
    const halt = Atomics.load(control, Control.halt);
    if (halt > 0 && !scheduler.isOver) scheduler.abandon(HALTS[halt - 1]);
    const standing = scheduler.advance(work);
    if (run.death) Atomics.store(control, Control.died, 1);
    return standing;
  }

  /** Ends all shares of the launch, at their next look. */
  halt(cause: Halt): void {
    Atomics.store(this.control, Control.halt, HALTS.indexOf(cause) + 1);
  }

  /** Puts it down unfinished. */
  leave(): void {
    this.close();
    this.run.watch.takeSites?.(this.run);
  }

  private close(): void {
    this.kernel.exports.endLeases();
    this.run.watch.leave?.(this.run);
  }

  /** Since it entered. */
  hasWritten(): boolean {
    return this.run.countChanges() !== this.changesAtEntry;
  }

  /** Whether it has done anything since it entered that could end another share's wait. */
  hasMoved(): boolean {
    return this.hasWritten() || this.scheduler.turnover !== this.turnoverAtEntry;
  }

  /** From now on, other workers run blocks of this launch too. */
  goParallel(): void {
    this.parallel = true;
    this.run.isShared = true;
    this.scheduler.goParallel();
    this.run.arena.set(this.run.worker, Worker.parallel, 1);
  }

  /** Gives nothing if it has nothing to tell. A worker leaves its site records for the main thread to empty. */
  finish(): JobResult | undefined {
    const { run, kernel } = this;
    kernel.exports.clearBacklog?.(1);
    if (this.scheduler.batches.home === 0) this.leave();
    else this.close();
    while (this.idle.length > 1) this.idle.pop()?.destroy();
    const { death, incidents, output } = run;
    const brought = run.watch.finish(run);
    if (!brought && !death && incidents.size + output.length === 0) return undefined;
    return { death, incidents: [...incidents.values()], brought: brought ?? {}, output };
  }
}
