/** What compiling a kernel gives. It is plain data, so that it can be cached and sent to workers. */
import type { Location } from "../findings/finding.ts";

export type Space = "global" | "shared" | "local" | "generic";
export type AccessKind = "load" | "store" | "atomic";
export type Scope = "block" | "cluster" | "device";

/** Where a pointer comes from: a kernel parameter at an offset, a variable by number, or somewhere unknown. */
export type Root =
  `parameter ${number}` | `variable ${number}` | `shared ${number}` | "parameters" | "local" | "unknown";

/** The one object that a pointer comes from. Offsets count from the kernel's parameters or the function's locals. */
export type Home =
  | { space: "global"; root: Root }
  | { space: "shared"; variable: number }
  | { space: "local" | "parameter"; offset: number; bytes: number };

export interface AccessFacts {
  kind: AccessKind;
  space: Space;
  elementBytes: number;
  elements: number;
  volatile: boolean;
  /** It reads constant memory or parameters, which no kernel writes and no counter counts. */
  constant?: boolean;
  /** It reads through the cache for data that the kernel does not write, as `__ldg` does. */
  cached?: boolean;
  /** Set for a strong access: the threads with whose strong accesses it does not race. */
  scope?: Scope;
  acquires: boolean;
  releases: boolean;
  /** An atomic's operation and type, such as ["add", "f32"]. */
  operation?: [name: string, type: string];
  returnsOld?: boolean;
  /** For an atomic whose result nobody uses, a number from 1 that stands for its operation in this kernel. */
  blind?: number;
  /** It is blind, and like all such atomics of its kernel it adds 32-bit integers, which can be done in any order. */
  sums?: boolean;
  /** For an access that carries out an asynchronous operation, the site of its `issue`. */
  issue?: number;
  /** It is to an mbarrier's word, and leaves ordering to the `async` step beside it. */
  mbarrier?: boolean;
  /** All four warps of a warpgroup make this same load, which hardware makes once. */
  byWarpgroup?: boolean;
  /** Empty when nothing is known. */
  roots: Root[];
  home?: Home;
  /** It loads the address of a function that is then called. */
  loadsCallee?: boolean;
}

export const bytesOf = (access: AccessFacts): number => access.elementBytes * access.elements;

/** PTX treats volatile as relaxed. */
export const isStrong = ({ volatile, scope }: AccessFacts): boolean => volatile || scope !== undefined;

export const mayReadFlag = (access: AccessFacts): boolean =>
  isStrong(access) && !access.mbarrier && (access.kind === "load" || access.returnsOld === true);

/** Whether it is a read through which another block or launch, or the host, can reach a block that waits. */
export const hearsOutside = ({ access }: SiteFacts): boolean =>
  access !== undefined && mayReadFlag(access) && access.space !== "shared";

/** Whether other blocks may learn of it, or be learned of by it, without a race. */
export const isStrongInGlobal = (access: AccessFacts): boolean =>
  isStrong(access) && !access.mbarrier && mayBeIn(access, "global");

export const mayAlias = (a: AccessFacts, b: AccessFacts): boolean =>
  a.roots.length === 0 || b.roots.length === 0 || a.roots.some((root) => b.roots.includes(root));

export const mayBeIn = ({ space }: AccessFacts, wanted: "global" | "shared"): boolean =>
  space === wanted || space === "generic";

/**
 * What an asynchronous instruction does, with the inputs of its node. An mbarrier is given by its shared address.
 * - `issue` starts a copy or a product, whose own accesses follow at once, with the registers that a product reads;
 * - `complete` comes after those, with a product's accumulators or the mbarrier, if any, that counts a copy's bytes;
 * - `commit` closes a group of the thread's operations;
 * - `wait` (number of groups) waits until no more than the latest so many groups are pending;
 * - `track` (mbarrier) makes the current phase wait for the thread's copies so far;
 * - `fence` orders ordinary accesses with bulk copies and products, or registers with products.
 */
const OPERATION_STEPS = ["issue", "complete", "commit", "wait", "track", "fence"] as const;
/**
 * These follow the access to the mbarrier's word, and take the mbarrier first: `init` (count), `arrive` and `drop`
 * (arrivals, bytes to expect), `expect` and `deliver` (bytes), and `test` (whether the phase is over).
 */
export const MBARRIER_STEPS = ["init", "arrive", "drop", "expect", "deliver", "test"] as const;
/** The two halves of a tensor map's proxy fence, and a tensor copy's use of a map. The last two take its address in two words. */
export const MAP_STEPS = ["releaseMap", "acquireMap", "useMap"] as const;
/** `resize` (count, whether it is an `inc`) sets the registers of each thread of the warp. */
export const ASYNC_STEPS = [...OPERATION_STEPS, ...MBARRIER_STEPS, ...MAP_STEPS, "resize"] as const;
/** `cp.async`, `cp.async.bulk` and `wgmma` form their groups apart. */
export const ASYNC_QUEUES = ["copy", "bulk", "mma"] as const;
export type AsyncQueue = (typeof ASYNC_QUEUES)[number];

export interface AsyncFacts {
  step: (typeof ASYNC_STEPS)[number];
  queue?: AsyncQueue;
  /** A wait that frees the sources, but says nothing of the destinations. */
  sourceOnly: boolean;
  /** For `complete`, the site of its `issue`. */
  issue?: number;
  /** For a fence that serves only one. */
  space?: "global" | "shared";
}

/** A cluster's barrier is split in two, and a `relaxed` arrival publishes only what fences have. */
export type BarrierMode =
  "sync" | "arrive" | "popc" | "and" | "or" | "clusterArrive" | "clusterArriveRelaxed" | "clusterWait";

/** A place in the code that the virtual GPU may have to speak of. */
export interface SiteFacts {
  /** The PTX opcode with its modifiers. */
  instruction: string;
  /** The innermost line that is the user's own. */
  location?: Location;
  /** The user's lines that it was inlined into. */
  callers: Location[];
  /** The instruction itself is from a toolkit or system header. */
  inLibrary?: boolean;
  access?: AccessFacts;
  barrier?: { aligned: boolean; mode: BarrierMode };
  /** Lanes meet only at instructions of one kind. */
  meeting?: { kind: string; stagedPlanes: number; ordersMemory: boolean };
  service?: { modifiers: string[]; inputs: number; outputs: number };
  fence?: { scope: Scope; acquires: boolean; releases: boolean };
  async?: AsyncFacts;
  /** The end of a loop that only a change in memory can end. */
  onlyWaits?: boolean;
  stop?: { reason: "trap" | "bad-call" } | { reason: "unsupported"; what: string };
  callee?: string;
}

export interface SharedVariable {
  name: string;
  address: number;
  /** Absent for dynamic shared memory. */
  bytes?: number;
  align: number;
  /** Sorts a function's own as they are declared, and then the module's. */
  rank: number;
  /** The driver fills it before the block starts. */
  preset?: boolean;
}

/** A register that is live where lanes wait, as it lies in the frame. */
export interface LiveSlot {
  offset: number;
  holds: "word" | "long" | "laneBits" | "plane" | "doublePlane";
}

/** A number that is known, or lies in the frame. */
export type FrameTerm = number | LiveSlot;

/** A register's value: `origin + scale · base`. */
export interface FrameValue {
  origin: FrameTerm;
  scale: FrameTerm;
  base: FrameTerm;
}

/** A loop of the kernel's own function, from block `header` to block `latch`. */
export interface LoopFacts {
  header: number;
  latch: number;
  /** For one that ends when a counter, stepped by a fixed amount, gets to a fixed bound. */
  count?: {
    counter: FrameValue;
    bound: FrameValue;
    unsigned: boolean;
    /** The counter has 32 bits, and is widened to be compared. */
    narrow: boolean;
    /** For a loop that ends only on equality: its step, and what is added to the counter before it is compared. */
    exact?: { step: number; offset: number };
  };
}

export interface KernelFacts {
  symbol: string;
  sites: SiteFacts[];
  /** What each checker and service has noted for itself. */
  plugins: Record<string, unknown>;
  /** The program's variables whose addresses it needs, in the order of its symbol table. */
  symbols: number[];
  shared: SharedVariable[];
  /** For the kernel's own function: its slots, and which of them are live at each block that follows a wait. */
  slots: LiveSlot[];
  liveAfterWait: Record<number, number[]>;
  /** Outer ones first. */
  loops: LoopFacts[];
  /** All frames and local variables on one path of calls, and the largest frame that can recur. */
  frameBytes: number;
  localBytes: number;
  recursiveFrameBytes: number;
  /** It may wait for another thread's write. */
  listens: boolean;
  /** It may wait for another block's. */
  waitsForBlocks: boolean;
  /** It orders accesses by fences, acquires and releases or named barriers. */
  synchronises: boolean;
  /** It makes addresses in the shared memory of other blocks. */
  reachesPeers: boolean;
  /** It may let a dependent launch start before it has ended. */
  releasesNext: boolean;
  /** Its blocks must all run on the main thread. */
  serial: boolean;
}

export interface CompiledKernel {
  facts: KernelFacts;
  wasm: Uint8Array;
}

/** Everything besides the PTX that the generated code depends on. */
export interface Variant {
  /** How many neighbouring lanes share `threadIdx.y`: 4, 8, 16 or 32. */
  rowLanes: number;
  /** `threadIdx` is affine in the lane when warps hold whole rows, and when the block is one line of any length. */
  block: "rows" | "line" | "irregular";
  /** The checkers and services that add code, by name and in order. */
  plugins: string[];
  /** They add their checks, and not only their upkeep. */
  checked: boolean;
  fusedMultiplyAdd: boolean;
  /** The IR is verified, and generated code checks its own accesses against the ledger. */
  debug: boolean;
}
