/** How fast kernels run: against other tools, on more threads, and on more data. */

import {
  FIRST_LAUNCH_SIZE,
  firstLaunches,
  LAUNCHES_PER_TURN,
  medianOf,
  type Timing,
  timeOnce,
  WARM_ROUNDS,
  WARM_UP_LAUNCHES,
  warmLaunches,
} from "./kernel-timings.ts";
import type { Runner } from "./runner.ts";
import { KERNELS, type KernelName, PORTABLE_KERNELS, programOf, type Settings } from "./settings.ts";
import { atLeast, atMost, figure, geometricMean, megabytes, type Section, seconds, times } from "./tables.ts";

const IMAGE_SCALE = 100;
const LARGE = 10;
const ON_TENSOR_CORES: KernelName[] = ["tensorProduct", "warpgroupProduct"];
const SANITIZER_TOOLS = ["memcheck", "racecheck", "initcheck", "synccheck"];

const perUnit = (timing: Timing): number => timing.seconds / timing.units;
const nanoseconds = (timing: Timing): string => figure(perUnit(timing) * 1e9);
const milliseconds = (time: number): string => `${figure(time * 1e3)} ms`;
const ratio = (slower: Timing, faster: Timing): number => perUnit(slower) / perUnit(faster);
const memoryAllowed = ({ deviceBytes }: Timing): number => 2.5 * deviceBytes + 200e6;
const percent = (share: number): string => `${figure(100 * share)}%`;
const isPortable = (kernel: KernelName): boolean => kernel in PORTABLE_KERNELS;

export async function comparison(runner: Runner, settings: Settings): Promise<Section> {
  const [first, warm] = [await firstLaunches(runner, settings), await warmLaunches(runner, settings)];
  const [slowdowns, warmSlowdowns] = [first, warm].map((all) => all.map((each) => ratio(each.oneThread, each.plain)));
  const portable = warmSlowdowns.filter((_, index) => isPortable(warm[index].kernel));
  const products = slowdowns.filter((_, index) => ON_TENSOR_CORES.includes(first[index].kernel));
  return {
    title: "Kernels",
    method:
      "Time from the launch to the end of the wait for it, on one thread, with every check and with results verified, " +
      "against a `g++ -O2` loop that does the same job in the simplest sequential way. " +
      `A first launch is the median of ${settings.repeats} new processes, with the kernel in the cache and the output fresh ` +
      "from `cudaMalloc`; the loop's output is already in memory. " +
      "A command that has run before gets a head start, and spare cores fault pages in and optimise code whatever `--threads` is. " +
      `A warm one is the mean of ${LAUNCHES_PER_TURN * WARM_ROUNDS} after ${WARM_UP_LAUNCHES}, on 1/${FIRST_LAUNCH_SIZE} of the work.`,
    rows: first.map(({ kernel, plain, oneThread }, index) => ({
      Kernel: KERNELS[kernel].title,
      Work: `${figure(oneThread.units)} ${KERNELS[kernel].unit}`,
      "`g++ -O2`": milliseconds(plain.seconds),
      "First launch": times(slowdowns[index]),
      Warm: times(warmSlowdowns[index]),
    })),
    targets: [
      atMost("First launch against `g++ -O2`, geometric mean", geometricMean(slowdowns), 5, times),
      atMost("First launch against `g++ -O2`, worst kernel", Math.max(...slowdowns), 15, times),
      ...(products.length > 0
        ? [atMost("First launch against `g++ -O2`, worst product on tensor cores", Math.max(...products), 5, times)]
        : []),
      ...(portable.length > 0
        ? [atMost("Warm launches of the first eleven kernels, geometric mean", geometricMean(portable), 4, times)]
        : []),
    ],
  };
}

export async function threads(runner: Runner, settings: Settings): Promise<Section> {
  const results = await firstLaunches(runner, settings);
  const speedUps = results.map(({ oneThread, allCores }) => ratio(oneThread, allCores));
  return {
    title: "Threads",
    method: "The same first launches, with `--threads 1` and with all cores.",
    rows: results.map(({ kernel, oneThread, allCores }, index) => ({
      Kernel: KERNELS[kernel].title,
      "One thread": milliseconds(oneThread.seconds),
      "All cores": milliseconds(allCores.seconds),
      "Speed-up": times(speedUps[index]),
    })),
    targets: [
      atLeast("Sixteen cores against one, geometric mean", geometricMean(speedUps), 6, times),
      atLeast("Sixteen cores against one, worst kernel", Math.min(...speedUps), 2, times),
    ],
  };
}

export async function sanitizer(runner: Runner, settings: Settings): Promise<Section> {
  const results = await firstLaunches(runner, settings);
  const sums = new Map<KernelName, number>();
  for (const source of new Set(settings.kernels.map(programOf))) {
    const kernels = settings.kernels.filter((kernel) => programOf(kernel) === source);
    for (const tool of SANITIZER_TOOLS) {
      const program = runner.sanitizer(tool, kernels, FIRST_LAUNCH_SIZE * settings.scale);
      for (const kernel of kernels) {
        sums.set(kernel, (sums.get(kernel) ?? 0) + (await program.launch()));
        await program.verify();
      }
      await program.close();
    }
  }
  const shares = results.map(({ kernel, allCores }) => allCores.seconds / (sums.get(kernel) ?? 0));
  return {
    title: "compute-sanitizer",
    method: `The same first launches on a real GPU, once under each of ${SANITIZER_TOOLS.join(", ")}, and summed.`,
    rows: results.map(({ kernel, allCores }, index) => ({
      Kernel: KERNELS[kernel].title,
      "Four tools": milliseconds(sums.get(kernel) ?? 0),
      "drywarp, all cores": milliseconds(allCores.seconds),
      Share: times(shares[index]),
    })),
    targets: [atMost("All cores against the four tools, geometric mean", geometricMean(shares), 0.5, times)],
  };
}

export async function growth(runner: Runner, { kernels, scale, repeats }: Settings): Promise<Section> {
  const results = [];
  for (const kernel of kernels) {
    const launch = (size: number): Promise<Timing> => timeOnce(runner.cuda(kernel, size, { threads: 1 }));
    await launch(scale / LARGE);
    const turns: { usual: Timing; large: Timing; peakBytes: number }[] = [];
    for (let turn = 0; turn < repeats; turn++)
      turns.push({ usual: await launch(scale), large: await launch(LARGE * scale), peakBytes: runner.peakBytes() });
    const [usual, large] = (["usual", "large"] as const).map((size) => medianOf(turns.map((each) => each[size])));
    const peakBytes = Math.max(...turns.map((each) => each.peakBytes));
    results.push({ kernel, large, factor: LARGE * ratio(large, usual), peakBytes });
  }
  const fullest = Math.max(...results.map(({ large, peakBytes }) => peakBytes / memoryAllowed(large)));
  return {
    title: "Ten times the size",
    method:
      `A first launch on ten times the work of a warm one, against one on that work; medians of ${repeats}, one thread, every check. ` +
      "Peak memory is the largest resident size of drywarp's process in those runs, device memory included.",
    rows: results.map(({ kernel, large, factor, peakBytes }) => ({
      Kernel: KERNELS[kernel].title,
      Time: seconds(large.seconds),
      Growth: times(factor),
      "Device memory": megabytes(large.deviceBytes),
      "Peak memory": megabytes(peakBytes),
    })),
    targets: [
      atMost("Time for ten times the size, worst kernel", Math.max(...results.map(({ factor }) => factor)), 12, times),
      atMost("Peak memory as a share of 2.5 times the data plus 200 MB, worst kernel", fullest, 1, percent),
    ],
  };
}

export async function simulator(runner: Runner, settings: Settings): Promise<Section> {
  const { scale, oclgrindShare, kernels } = settings;
  const results = [];
  for (const { kernel, oneThread } of await firstLaunches(runner, {
    ...settings,
    kernels: kernels.filter(isPortable),
  })) {
    const checking = await timeOnce(
      runner.oclgrind(kernel, scale * oclgrindShare, ["--data-races", "--uninitialized"]),
    );
    results.push({ kernel, checking, oneThread, gain: ratio(checking, oneThread) });
  }
  return {
    title: "Oclgrind",
    method:
      "Nanoseconds per unit of work in a first launch on one thread. Oclgrind runs the same kernel source with " +
      `\`--data-races --uninitialized\`, on ${percent(oclgrindShare / FIRST_LAUNCH_SIZE)} of the work. ` +
      "OpenCL 1.2 has no shuffle, so both of its reductions use local memory.",
    rows: results.map(({ kernel, checking, oneThread, gain }) => ({
      Kernel: KERNELS[kernel].title,
      Oclgrind: nanoseconds(checking),
      drywarp: nanoseconds(oneThread),
      Gain: times(gain),
    })),
    targets: [
      atLeast("Speed against Oclgrind, geometric mean", geometricMean(results.map(({ gain }) => gain)), 300, times),
    ],
  };
}

export async function image(runner: Runner, { scale }: Settings): Promise<Section> {
  const timing = await timeOnce(runner.cuda("pixelFft", IMAGE_SCALE * scale, {}));
  const peakBytes = runner.peakBytes();
  return {
    title: "An image of 256-point FFTs",
    method: "One launch, compilation included, with every check and all cores. 640 × 480 is 307,200 pixels.",
    rows: [
      {
        Pixels: timing.units.toLocaleString("en-US"),
        Time: seconds(timing.seconds),
        "Device memory": megabytes(timing.deviceBytes),
        "Peak memory": megabytes(peakBytes),
      },
    ],
    targets: [atMost("Peak memory for the image of FFTs", peakBytes, memoryAllowed(timing), megabytes)],
  };
}
