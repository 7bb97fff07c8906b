import { setImmediate } from "node:timers/promises";
import type { Dim3 } from "../findings/finding.ts";
import { Region } from "../machine/abi.ts";
import type { Arena } from "../machine/arena.ts";
import type { Root } from "../machine/compiled.ts";
import type { AddressSpace, Backed } from "../machine/memory.ts";
import type { Addendum, GpuOptions, Launch, LaunchResult, Progress, RunningLaunch } from "./api.ts";
import { dealingOf } from "./batches.ts";
import type { Crew } from "./crew.ts";
import { deferrableAllocations } from "./deferred-atomics.ts";
import type { FindingLog } from "./describe/finding-log.ts";
import { type Circumstances, Scene } from "./describe/scene.ts";
import { type Effort, Meter, scaled, steadied } from "./effort.ts";
import type { Executor } from "./executor.ts";
import type { Hand } from "./hand.ts";
import type { HeadStart } from "./head-start.ts";
import type { DeviceHeap } from "./heap.ts";
import { Inspections, type NamedInspector } from "./inspections.ts";
import { areOneEdition, Control, type Job, type JobResult, threadNumbersOf, threadsIn } from "./job.ts";
import type { PreparedKernel } from "./kernel-store.ts";
import { deathOf, incidentsOf, printedTo } from "./results.ts";
import { RollCall } from "./roll-call.ts";
import { allocationAt } from "./roots.ts";
import type { Standing } from "./scheduler.ts";
import type { Share } from "./share.ts";
import { Stopwatch } from "./stopwatch.ts";
import type { TextureTable } from "./textures/table.ts";
import type { ThreadNumbers } from "./thread-numbers.ts";
import type { Trimmer } from "./trim.ts";
import type { Workspace, Workspaces } from "./workspace.ts";

/** In warp instructions. A launch starts on one thread, so that a small one is the same for any `--threads`. */
const FIRST_SLICE = 20_000;
const SLICE = 100_000;
const MILLISECONDS_BETWEEN_TURNS = 15;
/** A launch of so many threads is taken to write all of what it may write. */
const MANY_THREADS = 4096;
const ONE_BLOCK: Dim3 = [1, 1, 1];

/** What all launches on one GPU have in common. */
export interface Plant {
  options: GpuOptions;
  arena: Arena;
  memory: AddressSpace;
  heap: DeviceHeap;
  executor: Executor;
  textures: TextureTable;
  headStart: HeadStart;
  crew: Crew;
  workspaces: Workspaces;
  threadNumbers: ThreadNumbers;
  trimmer: Trimmer;
  log: FindingLog;
  inspectors: NamedInspector[];
}

/** One launch, from its start to its end. Between two advances it leaves nothing of its own in the shared state. */
export class LaunchInFlight implements RunningLaunch {
  private readonly workspace: Workspace;
  private readonly parameters: Uint8Array;
  readonly job: Job;
  private readonly share: Share;
  private readonly inspections: Inspections;
  private readonly stopwatch = new Stopwatch();
  /** The workers that it has been offered to, and the results of those that are through. */
  private readonly helping: Hand[] = [];
  private readonly helped: JobResult[] = [];
  /** Once it has proved long. */
  private meter: Meter | undefined;
  private lastTurn = 0;
  private deferred: Backed[] | undefined;
  /** Once workers share blocks that may wait for each other. */
  private rollCall: RollCall | undefined;

  constructor(
    private readonly plant: Plant,
    private readonly launch: Launch,
    private readonly prepared: PreparedKernel,
    launchNumber: number,
  ) {
    const { memory, executor, workspaces } = plant;
    this.workspace = workspaces.take();
    const { parameters, grid } = this.workspace;
    if (launch.cooperative) memory.fill(grid, 0, grid.size, 0);
    this.parameters = memory.view(parameters, 0, launch.parameters.length);
    this.parameters.set(launch.parameters);
    this.job = this.plan(launchNumber);
    const view = {
      running: this,
      launch,
      job: this.job,
      prepared,
      resolve: this.resolve,
      scene: () => new Scene(this.circumstances()),
    };
    this.inspections = new Inspections(plant.inspectors, view);
    this.share = executor.begin(executor.instanceOf(prepared.image), this.job);
    this.share.control.fill(0);
  }

  advance(): Progress | Promise<Progress> {
    this.enter();
    this.stopwatch.resume();
    this.orderPages();
    const { forecast } = this.prepared;
    const isKnownLong = !this.meter && forecast !== undefined && forecast.work * this.job.blocks > 2 * FIRST_SLICE;
    const standing = isKnownLong ? "moving" : this.share.advance(FIRST_SLICE);
    if (standing === "over" && !this.meter) return { state: "finished", result: this.finish() };
    if (!this.meter) this.plant.crew.noteStarted();
    this.meter ??= new Meter();
    this.lastTurn = performance.now();
    return this.stretch(this.meter, standing) ?? this.runLong(this.meter);
  }

  abandon(cause: "deadlock" | "hang" | "interrupted", more?: Addendum): LaunchResult {
    this.share.halt(cause);
    this.enter();
    this.share.scheduler.abandon(cause);
    while (!this.collect(MILLISECONDS_BETWEEN_TURNS));
    return this.finish(more);
  }

  private plan(launchNumber: number): Job {
    const { grid, block, dynamicSharedBytes, stackBytes, residentBlocks, cooperative } = this.launch;
    const { workspace } = this;
    const blocks = threadsIn(grid);
    const cluster = this.launch.cluster ?? (this.prepared.usesCluster ? ONE_BLOCK : undefined);
    const isInOrder = this.prepared.image.facts.waitsForBlocks;
    const { blocksPerBatch, segments } = dealingOf({ blocks, block, cluster, isInOrder });
    const { forecast } = this.prepared;
    const { firstThread, era } = this.plant.threadNumbers.take(threadNumbersOf({ blocks, block }));
    return {
      launchNumber,
      edition: 0,
      grid,
      block,
      blocks,
      cluster,
      hasClusters: this.launch.cluster !== undefined,
      blocksPerBatch,
      segments,
      blocksPerWork: forecast?.work ? 1 / forecast.work : 0,
      isInOrder,
      dynamicSharedBytes,
      stackBytes,
      residentBlocks: Math.max(1, residentBlocks),
      control: workspace.control.data,
      parameters: workspace.parameters.data,
      parametersAddress: workspace.parameters.address,
      symbols: this.prepared.symbols,
      gridWorkspace: cooperative ? workspace.grid.address : 0,
      firstThread,
      oldestThread: firstThread,
      era,
      briefs: {},
      registered: [],
    };
  }

  private readonly resolve = (root: Root): Backed | undefined => {
    const allocation = allocationAt(root, this.parameters, this.prepared.kernel.program, this.plant.memory);
    return allocation?.freedBy ? undefined : allocation;
  };

  private circumstances(more?: Addendum): Circumstances {
    const { memory, heap, options } = this.plant;
    return { launch: this.launch, job: this.job, prepared: this.prepared, memory, heap, options, more };
  }

  private enter(): void {
    const { memory, heap, executor } = this.plant;
    if (memory.registered.size + this.job.registered.length > 0)
      this.job.registered = [...memory.registered].map(({ address, size, region }) => ({ address, size, region }));
    heap.limit = this.launch.heapBytes;
    this.inspections.enter();
    executor.enter(this.share);
    this.rollCall?.dismiss();
  }

  /** The stock moves pages, so it serves a launch only until workers join it. */
  private orderPages(): void {
    const { memory } = this.plant;
    memory.stock.cancelOrders();
    if (memory.stock.bytes === 0 || threadNumbersOf(this.job) < MANY_THREADS || this.plant.crew.isAtWork) return;
    memory.expectWrites(new Set(this.prepared.writtenRoots.flatMap((root) => this.resolve(root) ?? [])));
  }

  private async runLong(meter: Meter): Promise<Progress> {
    for (;;) {
      await this.letLoopTurn();
      const progress = this.stretch(meter, this.slice(meter));
      if (progress) return progress;
    }
  }

  /** Runs in slices, between which it calls in workers, until it ends, waits, or must let the event loop turn. */
  private stretch(meter: Meter, first: Standing): Progress | undefined {
    for (let standing = first; standing !== "over"; standing = this.slice(meter)) {
      if (standing !== "moving") {
        this.watch();
        if (this.collect(0) || (this.rollCall && this.isTurnDue())) return this.pause(standing);
      }
      if (!this.deferred) this.plant.memory.stock.deliver();
      if (!this.share.control[Control.handsBack]) this.callInWorkers(meter);
      else if (this.collect(0)) this.share.run.isShared = false;
      if (this.isTurnDue()) return undefined;
    }
    if (!this.collect(MILLISECONDS_BETWEEN_TURNS)) return this.rollCall?.isWanted ? this.pause("stuck") : undefined;
    for (const { region } of this.deferred ?? []) this.plant.arena.set(region, Region.defersAtomics, 0);
    return { state: "finished", result: this.finish() };
  }

  private slice(meter: Meter): Standing {
    const { scheduler } = this.share;
    const { work } = scheduler;
    const start = performance.now();
    const standing = this.share.advance(SLICE);
    meter.note(scheduler.work - work, performance.now() - start);
    return standing;
  }

  private isTurnDue(): boolean {
    return performance.now() - this.lastTurn >= MILLISECONDS_BETWEEN_TURNS;
  }

  private async letLoopTurn(): Promise<void> {
    this.watch();
    await setImmediate();
    this.lastTurn = performance.now();
    this.plant.trimmer.trimIfDue(this.lastTurn);
    this.plant.options.onProgress?.(this.launch.kernel, this.share.scheduler.batches.claimed(), this.job.blocks);
  }

  private watch(): void {
    const { timeoutSeconds, signal } = this.plant.options;
    this.stopwatch.lap();
    if (signal?.aborted) this.share.halt("interrupted");
    else if (timeoutSeconds > 0 && this.stopwatch.milliseconds > timeoutSeconds * 1000) this.share.halt("timeout");
  }

  private perBlock(meter: Meter): Effort {
    const { forecast } = this.prepared;
    const { workPerBlock } = this.share.scheduler;
    return steadied(forecast && workPerBlock === 0 ? forecast : meter.effortOf(workPerBlock), forecast);
  }

  /** Until its first blocks show whether they end by themselves, the kernel's last launch does. */
  private get isFlowing(): boolean {
    const { scheduler } = this.share;
    return scheduler.turnover === 0 ? this.prepared.forecast?.flows === true : scheduler.isFlowing;
  }

  private callInWorkers(meter: Meter): void {
    const { crew, log, textures } = this.plant;
    const { image } = this.prepared;
    if (this.helping.length === crew.size || image.facts.serial) return;
    if ((this.job.isInOrder && !this.isFlowing) || this.inspections.needsOneThread) return;
    for (const incident of this.share.run.incidents.values()) if (log.kindOf(incident).needsOneThread) return;
    const blocksLeft = this.job.blocks - this.share.scheduler.batches.claimed();
    const volunteers = crew.volunteers(this.job, blocksLeft, this.perBlock(meter));
    if (volunteers.length === 0) return;
    if (!this.deferred) this.goParallel();
    this.settleEdition();
    for (const hand of volunteers) {
      hand.offer(image, this.job, textures);
      this.helping.push(hand);
    }
  }

  /** Briefs may change whenever the launch is taken up again. */
  private settleEdition(): void {
    const { job, prepared } = this;
    const last = prepared.lastOffered;
    job.edition = last && areOneEdition(last, job) ? last.edition : (last?.edition ?? 0) + 1;
    if (job.edition !== last?.edition) prepared.lastOffered = { ...job, briefs: { ...job.briefs } };
  }

  private goParallel(): void {
    const { arena } = this.plant;
    this.share.goParallel();
    if (this.job.isInOrder) this.rollCall = new RollCall(this.share);
    this.deferred = this.prepared.hasBlindAtomics ? deferrableAllocations(this.prepared.image.facts, this.resolve) : [];
    for (const { region } of this.deferred) arena.set(region, Region.defersAtomics, 1);
  }

  /** Returns whether all the workers are through. */
  private collect(milliseconds: number): boolean {
    const { helping, helped } = this;
    for (; helping.length > 0; helping.shift()) {
      const answer = helping[0].collect(milliseconds);
      if (answer === undefined) return false;
      if (!answer) continue;
      this.share.kernel.exports.gatherSites(answer.sites);
      this.prepared.siteTables.add(answer.sites);
      if (answer.news) helped.push(answer.news);
    }
    return true;
  }

  private noteEffort(meter: Meter, isFaultless: boolean): void {
    const { prepared, job, plant } = this;
    const perBlock = this.perBlock(meter);
    const total = scaled(perBlock, job.blocks);
    if (isFaultless)
      prepared.forecast = {
        work: perBlock.work,
        milliseconds: perBlock.milliseconds,
        flows: this.share.scheduler.hasFlowed,
      };
    const wanted = plant.crew.wantedFor(job, job.blocks, perBlock);
    plant.crew.noteFinished(total);
    plant.headStart.noteWork(total.milliseconds, prepared.image.facts.serial ? 0 : wanted);
  }

  private pause(own: "polling" | "stuck"): Progress {
    const { share } = this;
    const roll = this.rollCall?.call();
    const state = roll && (!roll.isStuck || share.hasMoved()) ? "polling" : own;
    share.leave();
    this.inspections.leave();
    return {
      state,
      wrote: share.hasWritten() || roll?.wrote === true,
      blocks: share.scheduler.residentBlocks + (roll?.blocks ?? 0),
    };
  }

  private finish(more?: Addendum): LaunchResult {
    const { prepared, job } = this;
    const { log, workspaces, threadNumbers } = this.plant;
    const own = this.share.finish();
    const results = own ? [own, ...this.helped] : this.helped;
    this.inspections.leave();
    workspaces.give(this.workspace);
    threadNumbers.retire(job);
    prepared.siteTables.add(this.share.kernel.sites);
    const incidents = incidentsOf(results);
    if (incidents.length > 0) log.add(incidents, this.circumstances(more));
    if (incidents.length > 0 || !this.meter) prepared.forecast = undefined;
    if (this.meter) this.noteEffort(this.meter, incidents.length === 0);
    this.plant.headStart.noteKernel(prepared, job);
    const printed = results.flatMap(({ output }) => output);
    const result: LaunchResult = {
      death: deathOf(results),
      footprints: [],
      output: printedTo("output", printed),
      errorOutput: printedTo("errors", printed)?.toString(),
      listens: prepared.image.facts.listens,
      releasesNext: prepared.image.facts.releasesNext,
    };
    this.inspections.end(result, results);
    return result;
  }
}
