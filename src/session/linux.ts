import { constants } from "node:os";
import koffi from "koffi";
import { libc } from "../machine/libc.ts";

/** System call numbers on x86-64. */
export const Syscall = {
  close: 3,
  mmap: 9,
  mprotect: 10,
  munmap: 11,
  ftruncate: 77,
  futex: 202,
  processRead: 310,
  processWrite: 311,
} as const;

export const Mapping = { shared: 0x1, private: 0x2, fixed: 0x10, anonymous: 0x20, noReserve: 0x4000 } as const;

const native = libc.func("long syscall(long, long, long, long, long, long, long)");

const memfdCreate = libc.func("int memfd_create(const char *, unsigned int)");
const CLOSE_ON_EXEC = 1;

export const createMemoryFile = (name: string): number => memfdCreate(name, CLOSE_ON_EXEC);

export const signalName = (number: number): string =>
  Object.entries(constants.signals).find(([, value]) => value === number)?.[0] ?? `signal ${number}`;

/** Returns the negated `errno` on failure, as the kernel does. */
export function syscall(number: number, a = 0, b = 0, c = 0, d = 0, e = 0, f = 0): number {
  const result: number = native(number, a, b, c, d, e, f);
  return result === -1 ? -koffi.errno() : result;
}

/** Makes a blocking call on another thread, so that the event loop turns meanwhile. */
export function syscallInBackground(number: number, a: number, b: number, c: number, d: number): Promise<void> {
  return new Promise((resolve) => native.async(number, a, b, c, d, 0, 0, () => resolve()));
}

/** This process's memory at an address. */
export const bytesAt = (address: number, length: number): Buffer => Buffer.from(koffi.view(BigInt(address), length));
