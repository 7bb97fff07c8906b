/** Times one kernel in several ways by turns, so that a machine whose speed varies slows them all alike. */

import type { Runner } from "./runner.ts";
import type { KernelName, Settings } from "./settings.ts";
import { mean } from "./tables.ts";
import type { TimedProgram, Workload } from "./timed-program.ts";

export const LARGE = 10;
/** In these, the kernel is compiled and optimised, pages are touched and workers start. */
export const WARM_UP_LAUNCHES = 4;
/** At the usual size, where one launch is too short to time alone. */
export const LAUNCHES_PER_TURN = 5;

export interface Timing extends Workload {
  firstSeconds: number;
  secondsPerUnit: number;
}

export interface KernelTimings {
  kernel: KernelName;
  plain: Timing;
  memoryChecks: Timing;
  oneThread: Timing;
  twoThreads: Timing;
  /** Each of two one-thread runs at once. They share nothing, so this shows what a second core is worth here. */
  sideBySide: Timing;
  large: Timing;
  largePeakBytes: number;
}

class Contender {
  private firstSeconds = Number.NaN;
  private readonly seconds: number[] = [];

  constructor(readonly program: TimedProgram) {}

  async warmUp(launches: number): Promise<void> {
    this.firstSeconds = await this.program.launch();
    await this.launchUntimed(launches - 1);
  }

  async launchUntimed(launches: number): Promise<void> {
    for (let launch = 0; launch < launches; launch++) await this.program.launch();
  }

  async takeTurn(launches: number): Promise<void> {
    for (let launch = 0; launch < launches; launch++) this.seconds.push(await this.program.launch());
  }

  async finish(): Promise<Timing> {
    const workload = await this.program.finish();
    return { ...workload, firstSeconds: this.firstSeconds, secondsPerUnit: mean(this.seconds) / workload.units };
  }
}

async function timeKernel(runner: Runner, { scale, repeats }: Settings, kernel: KernelName): Promise<KernelTimings> {
  const contenders: Contender[] = [];
  const enter = async (program: TimedProgram, warmUp = WARM_UP_LAUNCHES): Promise<Contender> => {
    const contender = new Contender(program);
    contenders.push(contender);
    await contender.warmUp(warmUp);
    return contender;
  };
  try {
    const plain = await enter(runner.plain(kernel, scale));
    const memoryChecks = await enter(runner.cuda(kernel, scale, { threads: 1, checks: "memory" }));
    const oneThread = await enter(runner.cuda(kernel, scale, { threads: 1 }));
    const twoThreads = await enter(runner.cuda(kernel, scale, { threads: 2 }));
    const twin = await enter(runner.cuda(kernel, scale, { threads: 1 }));
    const large = await enter(runner.cuda(kernel, LARGE * scale, { threads: 1 }), 1);
    for (let round = 0; round < repeats; round++) {
      for (const contender of [plain, memoryChecks, twoThreads, oneThread]) await contender.takeTurn(LAUNCHES_PER_TURN);
      await Promise.all([twin.takeTurn(LAUNCHES_PER_TURN), oneThread.launchUntimed(LAUNCHES_PER_TURN)]);
      await large.takeTurn(1);
    }
    return {
      kernel,
      plain: await plain.finish(),
      memoryChecks: await memoryChecks.finish(),
      oneThread: await oneThread.finish(),
      twoThreads: await twoThreads.finish(),
      sideBySide: await twin.finish(),
      large: await large.finish(),
      largePeakBytes: runner.peakBytes(),
    };
  } finally {
    for (const { program } of contenders) program.abandon();
  }
}

let measured: KernelTimings[] | undefined;

/** Measured once, and shared by the sections. */
export async function kernelTimings(runner: Runner, settings: Settings): Promise<KernelTimings[]> {
  if (measured) return measured;
  const timings: KernelTimings[] = [];
  for (const kernel of settings.kernels) timings.push(await timeKernel(runner, settings, kernel));
  measured = timings;
  return timings;
}

export async function timeOnce(program: TimedProgram): Promise<Timing> {
  const seconds = await program.launch();
  const workload = await program.finish();
  return { ...workload, firstSeconds: seconds, secondsPerUnit: seconds / workload.units };
}
