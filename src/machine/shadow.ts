import type { Rows, StoredInfinity } from "./allocation.ts";
import type { Backed } from "./memory.ts";

/** What a checker keeps beside each allocation, and how it hears of what the host does to memory. */
export interface Shadow {
  /** `take` gives zeroed memory that is freed with the allocation. */
  allocate(allocation: Backed, take: (bytes: number) => number): void;
  /** The start and the length of what a launch touches if it writes all of the allocation, which is fresh. */
  hotRange?(allocation: Backed): [pointer: number, bytes: number];
  pitch?(allocation: Backed, rows: Rows): void;
  carve?(allocation: Backed): void;
  write?(allocation: Backed, offset: number, length: number): void;
  copy?(to: Backed, toOffset: number, from: Backed, fromOffset: number, length: number): void;
  /** As in `DeviceMemory`. */
  uninitialised?(allocation: Backed, offset: number, length: number): { first: number; count: number } | undefined;
  unsetRuns?(allocation: Backed, offset: number, length: number): Iterable<[number, number]>;
  markUnset?(allocation: Backed, offset: number, length: number): void;
  markInfinity?(allocation: Backed, infinity: StoredInfinity): void;
  infinityIn?(allocation: Backed): StoredInfinity | undefined;
}
