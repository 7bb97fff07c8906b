/** What the runtime sees of the address space. Addresses are the program's own 64-bit pointers, as numbers. */
import type { Location } from "../findings/finding.ts";
import type { Text } from "../findings/text.ts";

/**
 * Every allocation but a registered one lies in this range, which the host process must keep clear. It starts above
 * where Linux puts libraries under `ulimit -s unlimited`, and ends below AddressSanitizer's heap.
 */
export const DEVICE_RANGE = { start: 0x1600_0000_0000, end: 0x5000_0000_0000 } as const;

export type AllocationKind =
  "device" | "managed" | "pinned" | "registered" | "array" | "variable" | "constant" | "heap";

/** Where an allocation comes from. Lines of host code are slow to find, so they are asked for only to report. */
export interface Origin {
  /** "cudaMalloc". */
  call: string;
  location(): Location | undefined;
  /** The user's name for it, where known. */
  name?(): string | undefined;
}

/** A pitched allocation has `count` rows of `width` bytes, which start `pitch` bytes apart. */
export interface Rows {
  pitch: number;
  width: number;
  count: number;
}

export interface Allocation {
  readonly kind: AllocationKind;
  readonly address: number;
  readonly size: number;
  readonly origin: Origin;
  readonly rows?: Rows;
  /** Set once freed. */
  readonly freedBy?: Origin;
  /** For memory that the host maps too: where the page holding `address` lies in `DeviceMemory.sharedFile`. */
  readonly fileOffset?: number;
}

/** An infinity that was computed from finite numbers and stored, as plain data. */
export interface StoredInfinity {
  /** Of its upper two bytes, in which `exponent` has the bits that are set for as long as it is not finite. */
  offset: number;
  exponent: number;
  location: Location | undefined;
  /** What was computed there, and what may prevent that. */
  birth: Text;
  remedy: Text;
}

export interface DeviceMemory {
  /** A memfd, to be inherited by the host process. */
  readonly sharedFile: number;
  /** Commits lazily and reads as zeros. */
  allocate(kind: AllocationKind, size: number, origin: Origin): Allocation;
  /** Backs a range of the host's own addresses with whole pages of the shared file, which the host then maps over it. */
  register(address: number, size: number, origin: Origin): Allocation;
  free(allocation: Allocation, origin: Origin): void;
  /** Makes it count as freed, but keeps its address for `revive`, after which all its bytes are unset. */
  suspend(allocation: Allocation, origin: Origin): void;
  revive(allocation: Allocation): void;
  /** The allocation, live or freed, that an address lies in or near. The caller checks the bounds. */
  find(address: number): Allocation | undefined;
  live(): Iterable<Allocation>;
  /** The bytes themselves, at most 1 GiB at a time. Writing through it leaves `markInitialised` to the caller. */
  view(allocation: Allocation, offset: number, length: number): Uint8Array;
  /** Where they lie in this process, for system calls. */
  nativeAddress(allocation: Allocation, offset: number): number;
  markPitched(allocation: Allocation, rows: Rows): void;
  /** From now on, launches may bring a `Carving` that divides it. */
  markCarved(allocation: Allocation): void;
  markInitialised(allocation: Allocation, offset: number, length: number): void;
  /** The first and the number of bytes in the range that nothing has written. */
  uninitialised(allocation: Allocation, offset: number, length: number): { first: number; count: number } | undefined;
  /** Their runs, as start and end. */
  unsetRuns(allocation: Allocation, offset: number, length: number): Iterable<[number, number]>;
  markUnset(allocation: Allocation, offset: number, length: number): void;
  /** One is remembered for each allocation, while it is there, if NaNs are checked. */
  markInfinity(allocation: Allocation, infinity: StoredInfinity): void;
  infinityIn(allocation: Allocation): StoredInfinity | undefined;
  fill(allocation: Allocation, offset: number, length: number, byte: number): void;
  /** Carries along which bytes are initialised. */
  copy(to: Allocation, toOffset: number, from: Allocation, fromOffset: number, length: number): void;
}
