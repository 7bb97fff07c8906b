/** Times a kernel in several ways by turns, so that a machine whose speed varies slows them all alike. */

import type { Runner } from "./runner.ts";
import type { KernelName, Settings } from "./settings.ts";
import { mean, median } from "./tables.ts";
import type { TimedProgram, Workload } from "./timed-program.ts";

/** Against the size of warm launches. It makes the triad one of 16 million elements. */
export const FIRST_LAUNCH_SIZE = 4;
/** In these, the kernel is compiled and optimised, pages are touched and workers start. */
export const WARM_UP_LAUNCHES = 4;
export const WARM_ROUNDS = 12;
/** One warm launch is too short to time alone. */
export const LAUNCHES_PER_TURN = 5;
const TINY = 0.01;

export interface Timing extends Workload {
  seconds: number;
}

export async function timeOnce(program: TimedProgram): Promise<Timing> {
  const seconds = await program.launch();
  return { ...(await program.finish()), seconds };
}

export const medianOf = (timings: Timing[]): Timing => ({
  ...timings[0],
  seconds: median(timings.map(({ seconds }) => seconds)),
});

/** Each kernel is measured once, for all the sections that ask. */
function shared<Result>(measure: (runner: Runner, settings: Settings, kernel: KernelName) => Promise<Result>) {
  const known = new Map<KernelName, Result & { kernel: KernelName }>();
  return async (runner: Runner, settings: Settings): Promise<(Result & { kernel: KernelName })[]> => {
    const results = [];
    for (const kernel of settings.kernels) {
      const result = known.get(kernel) ?? { ...(await measure(runner, settings, kernel)), kernel };
      known.set(kernel, result);
      results.push(result);
    }
    return results;
  };
}

export const firstLaunches = shared(async (runner, { scale, repeats }, kernel) => {
  const size = FIRST_LAUNCH_SIZE * scale;
  // This leaves the kernel in the cache. CUB picks other kernels for a small problem.
  await timeOnce(runner.cuda(kernel, kernel === "cubSort" ? size / 10 : TINY, {}));
  const rounds: Timing[][] = [];
  for (let round = 0; round < repeats; round++) {
    rounds.push([
      await timeOnce(runner.plain(kernel, size)),
      await timeOnce(runner.cuda(kernel, size, { threads: 1 })),
      await timeOnce(runner.cuda(kernel, size, {})),
    ]);
  }
  const [plain, oneThread, allCores] = rounds[0].map((_, way) => medianOf(rounds.map((round) => round[way])));
  return { plain, oneThread, allCores };
});

export const warmLaunches = shared(async (runner, { scale }, kernel) => {
  const programs = [runner.plain(kernel, scale), runner.cuda(kernel, scale, { threads: 1 })];
  const seconds = programs.map((): number[] => []);
  try {
    for (const program of programs) for (let launch = 0; launch < WARM_UP_LAUNCHES; launch++) await program.launch();
    for (let round = 0; round < WARM_ROUNDS; round++) {
      for (const [way, program] of programs.entries())
        for (let launch = 0; launch < LAUNCHES_PER_TURN; launch++) seconds[way].push(await program.launch());
    }
    const [plain, oneThread] = await Promise.all(
      programs.map(async (program, way) => ({ ...(await program.finish()), seconds: mean(seconds[way]) })),
    );
    return { plain, oneThread };
  } finally {
    for (const program of programs) program.abandon();
  }
});
