import { basename } from "node:path";
import type { Gpu, GpuOptions } from "../engine/api.ts";
import type { Checker } from "../engine/checker.ts";
import { createGpu } from "../engine/gpu.ts";
import type { Finding } from "../findings/finding.ts";
import { PARTIAL } from "../findings/partial.ts";
import type { KernelSummary, Report, SourceReader, Unchecked } from "../findings/report.ts";
import type { Text } from "../findings/text.ts";
import type { Work } from "../findings/work.ts";
import * as say from "../runtime/host-messages.ts";
import { LaunchLog } from "../runtime/launch-log.ts";
import { Ledger } from "../runtime/ledger.ts";
import type { SchedulerEvents } from "../runtime/order/flights.ts";
import { after, type Pending } from "../runtime/pending.ts";
import { Dialects } from "../runtime/python/dialects.ts";
import type { Settings } from "../runtime/runtime.ts";
import { HostLines } from "../toolchain/host-lines.ts";
import { isUserFile } from "../toolchain/user-files.ts";
import { checkersFor } from "./checkers.ts";
import { whatRan } from "./coverage.ts";
import { ctestResults } from "./ctest.ts";
import { jitDebugging } from "./jit-debugging.ts";
import { requireRoom } from "./limits.ts";
import { Mailbox } from "./mailbox.ts";
import { Notes } from "./notes.ts";
import { type Command, type Exit, RunningProgram } from "./program.ts";
import { Server } from "./server.ts";
import { Suites } from "./suites.ts";
import { joinUnsetReads } from "./unset-causes.ts";
import { Watch, type WatchOptions } from "./watch.ts";

/** Signals that end a program through no fault of its own. */
const NO_CRASH = ["SIGINT", "SIGTERM", "SIGHUP", "SIGPIPE"];

const AFTER_LOST_WORK: Text = {
  en: "work that a failed launch left undone, and later reads of uninitialized memory",
  zh: "因启动失败而没有完成的工作，以及此后对未初始化内存的读取",
};

export interface ExecuteOptions extends Pick<GpuOptions, "headStart" | "checksKernel" | "signal" | "onProgress"> {
  program: Command;
  settings: Settings;
  readSource: SourceReader;
  coverage?: boolean;
  onWork?(work: Work): void;
  onIdle?: SchedulerEvents["onIdle"];
  onWaiting?: WatchOptions["onWaiting"];
}

export interface Execution {
  exit: Exit;
  findings: Finding[];
  unchecked: Unchecked[];
  /** Why drywarp ended the program, if it did. */
  partial?: Text;
  kernels: KernelSummary[];
  reach: Pick<Report, "neverLaunched" | "coverage">;
  tests: Report["tests"];
  launches: LaunchLog;
  /** The program ended by itself, and all the work that it asked for ran. */
  isComplete: boolean;
}

async function supervise(
  gpu: Gpu,
  { mailbox, notes }: { mailbox: Mailbox; notes: Notes },
  options: ExecuteOptions,
  cancel: AbortController,
): Promise<Execution> {
  const { settings, readSource, signal, onIdle, onWaiting } = options;
  const [ledger, launches, dialects] = [new Ledger(), new LaunchLog(), new Dialects()];
  const program = new RunningProgram(options.program, [mailbox.file, gpu.memory.sharedFile, notes.file]);
  const errors: unknown[] = [];
  const broke = (error: unknown): void => {
    errors.push(error);
    program.kill();
  };
  const server = new Server({
    gpu,
    settings,
    ledger,
    launches,
    dialects,
    broke,
    onIdle,
    mailbox,
    lines: new HostLines(isUserFile),
    readSource,
  });
  // A running kernel ends the program itself once it has stopped, with all its output so far.
  const interrupt = (): void => {
    cancel.abort();
    after(server.scheduler.interrupt(), program.kill);
  };
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();
  const watch = new Watch({
    program,
    timeoutSeconds: settings.timeoutSeconds,
    memoryCap: process.constrainedMemory(),
    usesCuda: (pid) => server.serves(pid),
    stop: interrupt,
    onWaiting,
  });

  await gpu.anticipate();
  const serving = server.serve();
  // Work that the program did not wait for is still checked, unless a signal ended it.
  const finishWork = (ending: Exit): Pending<Exit> =>
    ending.signal
      ? ending
      : server.scheduler.drain(
          () => true,
          () => ending,
        );
  const exit = await program.exit.then(finishWork).finally(async () => {
    signal?.removeEventListener("abort", interrupt);
    watch.close();
    server.close();
    cancel.abort();
    await Promise.all([serving, server.scheduler.interrupt()]);
  });
  if (errors.length > 0) throw errors[0];

  const wasStopped = signal?.aborted || watch.hasStopped || server.runtimes.some((runtime) => runtime.stopped);
  const succeeded = exit.exitCode === 0 && !watch.hasStopped;
  const noted = notes.read();
  const processes = server.runtimes.map(({ tests }) => tests);
  const suites = new Suites(processes, ctestResults(noted.ctest), basename(options.program.executable));
  for (const runtime of server.runtimes) {
    const test = suites.jobOf(runtime.tests);
    runtime.conclude(test ? test.outcome !== "failed" : succeeded, test !== undefined);
  }
  for (const finding of [...noted.findings, ...watch.findings]) ledger.add(finding);
  const findings = joinUnsetReads([...gpu.findings(), ...ledger.findings()]);
  const work = gpu.work();
  if (work) options.onWork?.(work);
  const lostWork = server.runtimes.some((runtime) => runtime.lostWork);
  const isExplained = server.runtimes.some((runtime) => runtime.hasCrashed);
  if (exit.signal && !wasStopped && !isExplained && !NO_CRASH.includes(exit.signal)) {
    findings.push({ rule: "host-crash", severity: "error", ...say.crash(exit.signal) });
  }
  if (settings.checks.has("access")) findings.push(...launches.occupancyFindings(settings.device));
  return {
    exit: wasStopped && exit.signal ? { exitCode: null } : exit,
    findings: findings.flatMap(dialects.translate).map(suites.attribute),
    tests: suites.results.length > 0 ? suites.results : undefined,
    unchecked: [
      ...gpu.unchecked(),
      ...ledger.unchecked(),
      ...dialects.unchecked(findings),
      ...noted.unchecked,
      ...watch.unchecked,
      ...(lostWork ? [{ what: AFTER_LOST_WORK, count: 1 }] : []),
    ],
    partial: wasStopped ? PARTIAL.stopped : undefined,
    kernels: launches.summaries(gpu, settings.device),
    reach: whatRan(gpu, launches.launched(), options.coverage === true),
    launches,
    isComplete: succeeded && !lostWork,
  };
}

/** Runs a built program to its end on a virtual GPU. */
export async function execute(options: ExecuteOptions): Promise<Execution> {
  const { settings, headStart, readSource, onProgress } = options;
  requireRoom();
  const cancel = new AbortController();
  const checks = new Set<Checker["check"]>(settings.checks);
  if (options.coverage) checks.add("coverage");
  if (options.onWork) checks.add("work");
  const gpu = createGpu({
    device: settings.device,
    checkers: checkersFor(checks),
    checksKernel: options.checksKernel,
    headStart,
    timeoutSeconds: settings.timeoutSeconds,
    isUserFile,
    readSource,
    cachesKernels: true,
    debug: jitDebugging(),
    signal: cancel.signal,
    onProgress,
  });
  const [mailbox, notes] = [new Mailbox(), new Notes()];
  try {
    return await supervise(gpu, { mailbox, notes }, options, cancel);
  } finally {
    mailbox.close();
    notes.close();
    await gpu.close();
  }
}
