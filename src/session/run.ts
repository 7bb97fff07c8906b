import { availableParallelism } from "node:os";
import { stopYoungHeapGrowing } from "../cache/v8-flags.ts";
import type { Device } from "../devices/index.ts";
import { HeadStart } from "../engine/head-start.ts";
import type { Finding } from "../findings/finding.ts";
import { PARTIAL } from "../findings/partial.ts";
import type { Report, Unchecked } from "../findings/report.ts";
import { CHECKERS, type Checker } from "../findings/rule-ids.ts";
import type { Text } from "../findings/text.ts";
import type { Work } from "../findings/work.ts";
import { runtimeTooOld, wrongProcessor } from "../runtime/host-messages.ts";
import { shortName } from "../text/demangle.ts";
import { readTextFile } from "../text/read-file.ts";
import { build } from "../toolchain/build.ts";
import { chooseCode } from "../toolchain/device-code.ts";
import { inspectExecutable } from "../toolchain/executable.ts";
import { missingToolkit } from "../toolchain/missing-toolkit.ts";
import { findToolkit } from "../toolchain/toolkit.ts";
import { withNamedAdvice } from "./advice.ts";
import type { Execution } from "./execute.ts";
import { Focus } from "./focus.ts";
import { hasRoom } from "./limits.ts";
import * as say from "./messages.ts";
import { withRelativePaths } from "./paths.ts";
import { withOtherDevices } from "./portability.ts";
import type { Stdio } from "./program.ts";
import { served } from "./served.ts";
import { sourceFindings, withSourceFindings } from "./source-findings.ts";
import type { Target } from "./target.ts";
import { errorWording, type Reader } from "./test-errors.ts";

const DEFAULT_TIMEOUT_SECONDS = 60;
const OLD_RUNTIME = /^libcudart\.so\.(\d|1[01])\b/;

export interface RunOptions {
  program: Target;
  args?: readonly string[];
  /** The program runs on the first; its launches are also held against the others. */
  devices: readonly Device[];
  /** How many devices the program finds. */
  gpus?: number;
  checks?: readonly Checker[];
  /** Patterns for the names of the kernels to check. The others get bounds checks alone. */
  kernels?: readonly string[];
  threads?: number;
  /** Counts the runs of each line. */
  coverage?: boolean;
  /** For each launch; 0 for none. */
  timeoutSeconds?: number;
  /** Those of this process, unless given. */
  stdio?: Stdio;
  /** What fails a test under pytest, and in which language it says so. */
  reader?: Reader;
  /** Aborting stops the program; the report has the findings so far. */
  signal?: AbortSignal;
  /** The program has ended, or could not be built. */
  onEnded?(): void;
  /** Gets what the kernels wrote, which is recorded only for it. */
  onWork?(work: Work): void;
  /** What is being waited for, or nothing while the program has the terminal. */
  onProgress?(step: Text | undefined): void;
}

interface Prepared {
  /** Absent when there is nothing that can run; the findings say why. */
  executable?: string;
  findings: Finding[];
  standIn?: boolean;
  release?: number;
  unchecked?: Unchecked[];
}

async function prepare({ program, devices, signal, onProgress }: RunOptions): Promise<Prepared> {
  if (process.platform !== "linux") return { findings: [missingToolkit()] };
  if (process.arch !== "x64")
    return { findings: [{ rule: "unsupported", severity: "error", ...wrongProcessor(process.arch) }] };
  if ("executable" in program) {
    const { findings, needed, release } = inspectExecutable(program.executable);
    const oldRuntime = needed.find((name) => OLD_RUNTIME.test(name));
    if (oldRuntime) findings.push({ rule: "unsupported", severity: "error", ...runtimeTooOld(oldRuntime) });
    return findings.length > 0 ? { findings } : { ...program, findings, release };
  }
  const toolkit = findToolkit();
  if (!toolkit) return { findings: [missingToolkit()] };
  return build({
    ...program,
    device: devices[0],
    toolkit,
    served,
    signal,
    onCompile() {
      // The GPU does this too, but only once early workers have started. A build leaves them time enough.
      stopYoungHeapGrowing();
      onProgress?.(say.compiling);
    },
  });
}

async function start(
  executable: string,
  { standIn, release }: Prepared,
  options: RunOptions,
  headStart: HeadStart,
): Promise<Execution> {
  const { devices, checks = CHECKERS, signal, onProgress } = options;
  const [{ shimFor }, { execute }] = await Promise.all([import("./unknown-imports.ts"), import("./execute.ts")]);
  const shim = await shimFor(executable, () => findToolkit()?.hostCompiler ?? process.env.CC ?? "cc", signal);
  onProgress?.(undefined);
  const focus = options.kernels?.length ? new Focus(options.kernels) : undefined;
  const execution = await execute({
    program: {
      executable,
      args: options.args ?? [],
      stdio: options.stdio ?? ["inherit", "inherit", "inherit"],
      shim,
    },
    settings: {
      device: devices[0],
      deviceCount: options.gpus ?? 1,
      checks: new Set(checks),
      timeoutSeconds: options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
      release: () => release ?? findToolkit()?.release,
      chooseCode: (code) => chooseCode(code, devices[0], standIn),
      wordErrors: errorWording(options.reader),
    },
    checksKernel: focus?.includes,
    headStart,
    readSource: readTextFile,
    coverage: options.coverage,
    signal,
    onProgress:
      onProgress && ((kernel, done, blocks) => onProgress(say.running(shortName(kernel.symbol), done, blocks))),
    onWork: options.onWork,
    onWaiting: onProgress,
    onIdle: onProgress && (() => onProgress(undefined)),
  });
  return { ...execution, partial: execution.partial ?? focus?.missed() };
}

/** Sources count by their names, so that it outlasts an edit. */
function headStartFor({ program, args, checks, kernels, coverage, onWork, threads }: RunOptions): HeadStart {
  const identity = JSON.stringify([process.cwd(), program, args, checks, kernels, coverage, onWork !== undefined]);
  return new HeadStart(threads ?? availableParallelism(), hasRoom() ? identity : undefined);
}

async function buildAndRun(options: RunOptions, headStart: HeadStart): Promise<Omit<Report, "command" | "device">> {
  const { program, devices, checks = CHECKERS, signal } = options;
  const prepared = await prepare(options);
  const { executable } = prepared;
  const execution = executable ? await start(executable, prepared, options, headStart) : undefined;
  options.onEnded?.();
  const across = devices.length > 1 ? execution?.launches.portability(devices) : undefined;

  let findings = [...prepared.findings, ...(execution?.findings ?? [])];
  if (across) findings = withOtherDevices(findings, across.findings, devices[0].id);
  if ("sources" in program && checks.includes("source") && !signal?.aborted) {
    const [observed, kernels] = [execution?.launches.samples() ?? [], execution?.launches.kernels() ?? []];
    const proven = await sourceFindings({ ...program, devices, observed, kernels, executable });
    findings = withSourceFindings(findings, proven, execution?.isComplete ? devices[0] : undefined);
  }
  if (!signal?.aborted) findings = await withNamedAdvice(findings, "sources" in program ? program.sources : []);
  if (!execution) return { findings, kernels: [], partial: PARTIAL.notStarted };
  const { partial, exit, kernels, tests } = execution;
  const unchecked = [...(prepared.unchecked ?? []), ...execution.unchecked];
  return {
    findings,
    unchecked,
    partial,
    program: exit,
    kernels,
    tests,
    ...execution.reach,
    portability: across?.portability,
  };
}

/** Builds a program if need be, runs it on a virtual GPU, and reports all that was found. */
export async function run(options: RunOptions): Promise<Report> {
  const { devices, signal, onProgress } = options;
  const heading = { command: "run", device: devices[0].id } as const;
  const headStart = headStartFor(options);
  try {
    return withRelativePaths({ ...heading, ...(await buildAndRun(options, headStart)) });
  } catch (error) {
    if (signal?.aborted && error === signal.reason) return { ...heading, findings: [] };
    throw error;
  } finally {
    onProgress?.(undefined);
    await headStart.crew.stop();
  }
}
