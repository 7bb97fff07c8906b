import { readdirSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import { setFlagsFromString } from "node:v8";

/** What undoes the other flags that a flag changes. */
const IMPLIED: Partial<Record<string, string>> = { "--liftoff-only": "--wasm-tier-up --wasm-dynamic-tiering" };

const changed = new Set<string>();

/** Optimising the grammar's huge lexer takes longer than a whole check, and the process would wait for it. */
export const stopOptimisingWasm = (): void => setV8Flag("--liftoff-only");

const COSTLY_PHASES = ["inlining", "inline-array-builtins", "loop-peeling", "escape", "load-elimination"];
const THREADS = "/proc/self/task";
const BACKGROUND_NICENESS = 5;

/** For a short command: V8's optimiser skips its costly phases, and its four threads give way to the main one. */
export function hurryOptimiser(): void {
  for (const phase of COSTLY_PHASES) setV8Flag(`--no-turbo-${phase}`);
  const niceness = Math.min(constants.priority.PRIORITY_LOW, getPriority() + BACKGROUND_NICENESS);
  try {
    for (const thread of readdirSync(THREADS).map(Number)) if (thread !== process.pid) setPriority(thread, niceness);
  } catch {
    // Only Linux lists threads there, and a sandbox may refuse.
  }
}

/** V8 would answer a few long-lived objects with 32 MB for young ones on each thread, which saves a run no time. */
export const stopYoungHeapGrowing = (): void =>
  setV8Flag("--semi-space-growth-factor=1", "--semi-space-growth-factor=2");

/** For a run that keeps many small objects: V8 would answer that with ever more room for garbage. */
export const keepHeapSmall = (): void => setV8Flag("--heap-growing-percent=20", "--heap-growing-percent=0");

const oppositeOf = (flag: string): string =>
  `${flag.startsWith("--no-") ? flag.replace("no-", "") : flag.replace("--", "--no-")} ${IMPLIED[flag] ?? ""}`;

/** Throws a switch of V8's until the process ends. It goes back then, since bytecode serves only under the flags that it was saved with. */
export function setV8Flag(flag: string, undoing = oppositeOf(flag)): void {
  if (changed.has(flag)) return;
  changed.add(flag);
  setFlagsFromString(flag);
  process.prependOnceListener("exit", () => setFlagsFromString(undoing));
}
