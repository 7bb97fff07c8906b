import { type Callouts, LANES, Worker } from "../machine/abi.ts";
import type { Arena, Pool } from "../machine/arena.ts";
import { guardImports } from "../machine/ledger.ts";
import type { Field } from "../wasm/struct.ts";
import type { Plugin } from "./checker.ts";
import { Faults, registeredRegion } from "./faults.ts";
import { areAlike, Control, type Job, type KernelImage, type Machine, warpsIn } from "./job.ts";
import { KernelInstance } from "./kernel-instance.ts";
import { localLaneBytes } from "./resident-block.ts";
import { Share } from "./share.ts";
import type { TextureTable } from "./textures/table.ts";
import { type Heap, ServiceCall } from "./warp-call.ts";

/** Runs kernels on the calling thread. */
export class Executor {
  readonly worker: number;
  private readonly pool: Pool;
  private readonly kernels = new Map<number, KernelInstance>();
  private current: Share | undefined;

  constructor(
    readonly arena: Arena,
    readonly machine: Machine,
    private readonly index: number,
    private readonly plugins: Plugin[],
    private readonly textures: TextureTable,
    private readonly heap?: Heap,
  ) {
    this.pool = arena.workerPool(index);
    this.worker = this.pool.take(Worker.byteLength);
    for (const name of ["slots", "nowhere", "multiprocessors", "lockstep"] as const) {
      this.set(Worker[name], machine[name]);
    }
  }

  begin(kernel: KernelInstance, job: Job): Share {
    return new Share(this.arena, this.worker, this.machine, kernel, job, this.index);
  }

  /** Makes it the share that generated code and callouts work for. */
  enter(share: Share): void {
    const { kernel } = share;
    const { job } = share.run;
    if (this.current?.kernel !== kernel || !areAlike(this.current.run.job, job)) this.describe(kernel, job);
    this.set(Worker.firstThread, job.oldestThread);
    this.set(Worker.launchNumber, job.launchNumber);
    this.current = share;
    share.enter();
  }

  private describe(kernel: KernelInstance, job: Job): void {
    this.set(Worker.backlogLock, job.control + Control.backlogLock * 4);
    this.set(Worker.parameters, job.parameters);
    this.set(Worker.parametersAddress, job.parametersAddress);
    this.set(Worker.sites, kernel.sites);
    this.set(Worker.symbols, job.symbols);
    this.set(Worker.sharedVariables, kernel.facts.shared.length);
    this.set(Worker.localLaneBytes, localLaneBytes(kernel.image, job));
    this.set(
      Worker.totalSharedBytes,
      kernel.facts.shared.reduce((sum, { bytes = 0 }) => sum + bytes, job.dynamicSharedBytes),
    );
    this.set(Worker.blockThreads, warpsIn(job.block) * LANES);
    this.set(Worker.stackLimit, job.stackBytes);
    this.set(Worker.gridWorkspace, job.gridWorkspace);
    this.set(Worker.dynamicSharedBytes, job.dynamicSharedBytes);
    for (let axis = 0; axis < 3; axis++) {
      this.arena.setWord(this.worker + Worker.blockSize.offset + axis * 4, job.block[axis]);
      this.arena.setWord(this.worker + Worker.gridSize.offset + axis * 4, job.grid[axis]);
      this.arena.setWord(this.worker + Worker.clusterSize.offset + axis * 4, job.cluster?.[axis] ?? 1);
    }
    this.arena.setWord(this.worker + Worker.clusterSize.offset + 12, Number(job.hasClusters));
  }

  private set(field: Field, value: number | boolean): void {
    this.arena.set(this.worker, field, Number(value));
  }

  private get share(): Share {
    if (!this.current) throw new Error("no launch is running");
    return this.current;
  }

  instanceOf(image: KernelImage | number): KernelInstance {
    const id = typeof image === "number" ? image : image.id;
    const known = this.kernels.get(id);
    if (known) return known;
    if (typeof image === "number") throw new Error(`kernel ${id} was never sent`);
    const kernel = new KernelInstance(this.arena, this.pool, image, this.imports(), this.plugins);
    this.kernels.set(id, kernel);
    return kernel;
  }

  private imports(): Record<string, object> {
    const { memory, start } = this.arena.handle;
    const ofPlugins = this.plugins.map(({ name, callouts = {} }) => {
      const bound = Object.values(callouts).map(({ field, handle }) => [
        field,
        (...operands: number[]) => handle(this.share.run, ...operands),
      ]);
      return [name, Object.fromEntries(bound)];
    });
    const gpu = { ...this.callouts, memory, worker: BigInt(this.worker) };
    return { ...Object.fromEntries(ofPlugins), gpu, debug: guardImports(start) };
  }

  private readonly callouts: Callouts = {
    fault: (site, lanes, low, high) => this.share.run.own(Faults).record(site, lanes, low, high),
    registered: (address) => registeredRegion(this.share.run, address),
    service: (site, mask) => {
      const { run, kernel } = this.share;
      kernel.services[site]?.(new ServiceCall(run, site, mask, this.textures), this.heap);
    },
  };
}
