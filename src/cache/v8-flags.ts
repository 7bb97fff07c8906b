import { setFlagsFromString } from "node:v8";

/** What undoes the other flags that a flag changes. */
const IMPLIED: Partial<Record<string, string>> = { "--liftoff-only": "--wasm-tier-up --wasm-dynamic-tiering" };

const changed = new Set<string>();

/** Optimising the grammar's huge lexer takes longer than a whole check, and the process would wait for it. */
export const stopOptimisingWasm = (): void => setV8Flag("--liftoff-only");

/** For a run that keeps many small objects: V8 would answer that with ever more room for garbage. */
export function keepHeapSmall(): void {
  setV8Flag("--semi-space-growth-factor=1", "--semi-space-growth-factor=2");
  setV8Flag("--heap-growing-percent=20", "--heap-growing-percent=0");
}

const oppositeOf = (flag: string): string =>
  `${flag.startsWith("--no-") ? flag.replace("no-", "") : flag.replace("--", "--no-")} ${IMPLIED[flag] ?? ""}`;

/** Throws a switch of V8's until the process ends. It goes back then, since bytecode serves only under the flags that it was saved with. */
export function setV8Flag(flag: string, undoing = oppositeOf(flag)): void {
  if (changed.has(flag)) return;
  changed.add(flag);
  setFlagsFromString(flag);
  process.prependOnceListener("exit", () => setFlagsFromString(undoing));
}
