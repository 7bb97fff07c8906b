import { readFileSync } from "node:fs";
import { UsageError } from "../findings/usage-error.ts";
import { DEVICE_RANGE } from "../machine/allocation.ts";
import { ARENA_BYTES } from "../machine/ledger.ts";
import * as say from "./process-messages.ts";

/** Each counts addresses that are only reserved. The names are those of /proc/self/limits. */
const LIMITS = [
  { name: "address space", flag: "-v", needed: DEVICE_RANGE.end },
  { name: "data size", flag: "-d", needed: 2 * ARENA_BYTES },
  { name: "file size", flag: "-f", needed: ARENA_BYTES },
];

function tooLow(): { flag: string; bytes: number } | undefined {
  const limits = readFileSync("/proc/self/limits", "latin1");
  for (const { name, flag, needed } of LIMITS) {
    const bytes = Number(new RegExp(`^Max ${name} +(\\d+)`, "m").exec(limits)?.[1]);
    if (bytes < needed) return { flag, bytes };
  }
  return undefined;
}

/** Where there is none, starting a worker can abort the process. */
export const hasRoom = (): boolean => process.platform === "linux" && !tooLow();

/** Names a `ulimit` under which the virtual GPU cannot start, before it makes something else fail. */
export function requireRoom(): void {
  const limit = tooLow();
  if (limit) throw new UsageError(say.limited(limit.flag, limit.bytes), say.liftLimit(limit.flag));
}
