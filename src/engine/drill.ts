/**
 * A thread's first launch spends milliseconds in JavaScript that has never run, as long as sixteen cores take for a large
 * kernel. So while a program sets itself up, a harmless kernel goes the same way, under inspectors of its own.
 */
import { setTimeout } from "node:timers/promises";
import type { Launch } from "./api.ts";
import type { Plugin } from "./checker.ts";
import { FindingLog } from "./describe/finding-log.ts";
import { HeadStart } from "./head-start.ts";
import { inspectorsOf } from "./inspections.ts";
import { KernelStore } from "./kernel-store.ts";
import { LoadedProgram, type ProgramKernel } from "./program.ts";
import { runAlone } from "./run-alone.ts";
import { LaunchInFlight, type Plant } from "./running-launch.ts";

const THREADS = 256;
const ROUNDS = { alone: 2, together: 6 };
const PAUSE_MS = 2;

/** `if (i < count) { word = from[threadIdx.x]; if (writes) to[i] = word; }`, and `writes` is never set. */
const PTX = `.version 8.0
.target sm_50
.address_size 64
.visible .entry drill(.param .u64 from, .param .u64 to, .param .u32 count, .param .u32 writes) {
  .reg .pred %p;
  .reg .b32 %thread, %threads, %i, %word, %limit;
  .reg .b64 %start, %offset, %address;
  mov.u32 %thread, %tid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %i, %ctaid.x;
  mad.lo.s32 %i, %i, %threads, %thread;
  ld.param.u32 %limit, [count];
  setp.ge.s32 %p, %i, %limit;
  @%p ret;
  ld.param.u64 %start, [from];
  mul.wide.u32 %offset, %thread, 4;
  add.s64 %address, %start, %offset;
  ld.global.u32 %word, [%address];
  ld.param.u32 %limit, [writes];
  setp.eq.u32 %p, %limit, 0;
  @%p ret;
  ld.param.u64 %start, [to];
  mul.wide.u32 %offset, %i, 4;
  add.s64 %address, %start, %offset;
  st.global.u32 [%address], %word;
  ret;
}`;

/** Long enough to be offered to every worker, and on memory that the GPU has anyway, so that no address changes. */
function launchFor({ workspaces, crew, memory }: Plant): Launch {
  const workspace = workspaces.take();
  workspaces.give(workspace);
  const blocks = THREADS + 12 * crew.mustered ** 2;
  const words = [workspace.parameters.address, workspace.grid.address, blocks * THREADS].map(BigInt);
  return {
    kernel: new LoadedProgram([PTX], memory, () => false).kernel("drill") as ProgramKernel,
    grid: [blocks, 1, 1],
    block: [THREADS, 1, 1],
    dynamicSharedBytes: 0,
    parameters: new Uint8Array(BigUint64Array.from(words).buffer),
    residentBlocks: 1,
    cooperative: false,
    stackBytes: 0,
    heapBytes: 0,
    location: () => undefined,
  };
}

export class Drill {
  private isCalledOff = false;
  private round: Promise<unknown> | undefined;

  constructor(
    private readonly real: Plant,
    private readonly plugins: Plugin[],
    private readonly nextLaunchNumber: () => number,
  ) {}

  async hold(): Promise<void> {
    const { real, plugins } = this;
    const { arena, memory, crew } = real;
    const options = {
      ...real.options,
      checksKernel: undefined,
      onProgress: undefined,
      signal: undefined,
      timeoutSeconds: 0,
    };
    const store = new KernelStore(plugins, memory, options);
    const inspectors = inspectorsOf(plugins, { arena, memory, store });
    const plant = { ...real, options, inspectors, log: new FindingLog(plugins), headStart: new HeadStart(1) };
    const launch = launchFor(plant);
    const prepared = await store.get(launch.kernel as ProgramKernel, launch.block);
    const run = (): ReturnType<typeof runAlone> =>
      runAlone(new LaunchInFlight(plant, launch, prepared, this.nextLaunchNumber()));
    if (!crew.isReady) await this.repeat(run, ROUNDS.alone);
    while (!this.isCalledOff && !crew.isReady) await setTimeout(PAUSE_MS, undefined, { ref: false });
    await this.repeat(run, ROUNDS.together);
  }

  private async repeat(run: () => unknown, rounds: number): Promise<void> {
    for (let done = 0; done < rounds && !this.isCalledOff; done++) {
      this.round = Promise.resolve(run());
      await this.round;
    }
    this.round = undefined;
  }

  /** Gives the round that is under way. */
  callOff(): Promise<unknown> | undefined {
    this.isCalledOff = true;
    return this.round;
  }
}
