/** How fast kernels run: against other tools, on more threads, and on more data. */

import { kernelTimings, LARGE, LAUNCHES_PER_TURN, type Timing, timeOnce, WARM_UP_LAUNCHES } from "./kernel-timings.ts";
import type { Runner } from "./runner.ts";
import { KERNELS, type Settings } from "./settings.ts";
import { atLeast, atMost, figure, geometricMean, megabytes, type Section, seconds, times } from "./tables.ts";

const IMAGE_SCALE = 100;

const nanoseconds = ({ secondsPerUnit }: Timing): string => figure(secondsPerUnit * 1e9);
const ratio = (slower: Timing, faster: Timing): number => slower.secondsPerUnit / faster.secondsPerUnit;
const memoryAllowed = ({ deviceBytes }: Timing): number => 5 * deviceBytes + 300e6;
const percent = (share: number): string => `${figure(100 * share)}%`;

export async function comparison(runner: Runner, settings: Settings): Promise<Section> {
  const results = await kernelTimings(runner, settings);
  const slowdowns = results.map(({ oneThread, plain }) => ratio(oneThread, plain));
  return {
    title: "Kernels",
    method:
      "Nanoseconds per unit of work on one thread, from the launch to the end of the wait for it, with results verified. " +
      "The `g++ -O2` loop does the same job on the same data in the simplest sequential way. " +
      `Each figure is the mean of ${LAUNCHES_PER_TURN * settings.repeats} launches, after ${WARM_UP_LAUNCHES} to warm up; ` +
      "the first of those has its own column. The programs of this table and the next two stay running side by side " +
      `and take turns of ${LAUNCHES_PER_TURN} launches, so that changes in the machine's speed fall on all alike.`,
    rows: results.map(({ kernel, plain, memoryChecks, oneThread }) => ({
      Kernel: KERNELS[kernel].title,
      Work: `${figure(oneThread.units)} ${KERNELS[kernel].unit}`,
      "First launch": figure((oneThread.firstSeconds * 1e9) / oneThread.units),
      "`g++ -O2`": nanoseconds(plain),
      "Memory checks": nanoseconds(memoryChecks),
      "Every check": nanoseconds(oneThread),
      "Against `g++`": times(ratio(oneThread, plain)),
    })),
    targets: [
      atMost("Every check against `g++ -O2`, geometric mean", geometricMean(slowdowns), 15, times),
      atMost("Every check against `g++ -O2`, worst kernel", Math.max(...slowdowns), 60, times),
    ],
  };
}

export async function threads(runner: Runner, settings: Settings): Promise<Section> {
  const results = await kernelTimings(runner, settings);
  const speedUps = results.map(({ oneThread, twoThreads }) => ratio(oneThread, twoThreads));
  const ceilings = results.map(({ oneThread, sideBySide }) => 2 * ratio(oneThread, sideBySide));
  return {
    title: "Threads",
    method:
      "Nanoseconds per unit of the same work, with every check. The last column is the speed-up of two separate " +
      "one-thread runs at once, which is about all that the machine's second core can give. " +
      `Its geometric mean is ${times(geometricMean(ceilings))}.`,
    rows: results.map(({ kernel, oneThread, twoThreads }, index) => ({
      Kernel: KERNELS[kernel].title,
      "One thread": nanoseconds(oneThread),
      "Two threads": nanoseconds(twoThreads),
      "Speed-up": times(speedUps[index]),
      "Two processes": times(ceilings[index]),
    })),
    targets: [atLeast("Two threads against one, geometric mean", geometricMean(speedUps), 1.7, times)],
  };
}

export async function growth(runner: Runner, settings: Settings): Promise<Section> {
  const results = await kernelTimings(runner, settings);
  const factors = results.map(({ large, oneThread }) => LARGE * ratio(large, oneThread));
  const fullest = Math.max(...results.map(({ large, largePeakBytes }) => largePeakBytes / memoryAllowed(large)));
  return {
    title: "Ten times the size",
    method:
      `The mean of ${settings.repeats} launches after a first, on one thread, with every check. Peak memory is the resident ` +
      "size of drywarp's process, device memory included; 5 times the device memory plus 300 MB is allowed.",
    rows: results.map(({ kernel, large, largePeakBytes }, index) => ({
      Kernel: KERNELS[kernel].title,
      Time: seconds(large.secondsPerUnit * large.units),
      Growth: times(factors[index]),
      "Device memory": megabytes(large.deviceBytes),
      "Peak memory": megabytes(largePeakBytes),
      Allowed: megabytes(memoryAllowed(large)),
    })),
    targets: [
      atMost("Time for ten times the size, worst kernel", Math.max(...factors), 12, times),
      atMost("Peak memory as a share of that allowed, worst kernel", fullest, 1, percent),
    ],
  };
}

export async function simulator(runner: Runner, settings: Settings): Promise<Section> {
  const { scale, oclgrindShare } = settings;
  const results = [];
  for (const { kernel, memoryChecks, oneThread } of await kernelTimings(runner, settings)) {
    const simulated = (...flags: string[]): Promise<Timing> =>
      timeOnce(runner.oclgrind(kernel, scale * oclgrindShare, flags));
    const [plain, checking] = [await simulated(), await simulated("--data-races", "--uninitialized")];
    results.push({ kernel, plain, checking, plainGain: ratio(plain, memoryChecks), gain: ratio(checking, oneThread) });
  }
  const plainGain = geometricMean(results.map((result) => result.plainGain));
  const gain = geometricMean(results.map((result) => result.gain));
  return {
    title: "Oclgrind",
    method:
      `Nanoseconds per unit of work on one thread. Oclgrind runs the same kernel source once, on ${percent(oclgrindShare)} ` +
      "of the work; checking means `--data-races --uninitialized`. The gains are those of drywarp's figures in the first " +
      "table. OpenCL 1.2 has no shuffle, so both of its reductions use local memory.",
    rows: results.map((result) => ({
      Kernel: KERNELS[result.kernel].title,
      Oclgrind: nanoseconds(result.plain),
      "Checking Oclgrind": nanoseconds(result.checking),
      "Gain, memory checks": times(result.plainGain),
      "Gain, every check": times(result.gain),
    })),
    targets: [
      atLeast("Memory checks, speed against plain Oclgrind, geometric mean", plainGain, 100, times),
      atLeast("Every check, speed against checking Oclgrind, geometric mean", gain, 300, times),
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
        Time: seconds(timing.firstSeconds),
        "Device memory": megabytes(timing.deviceBytes),
        "Peak memory": megabytes(peakBytes),
      },
    ],
    targets: [atMost("Peak memory for the image of FFTs", peakBytes, memoryAllowed(timing), megabytes)],
  };
}
