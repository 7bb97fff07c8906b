/** The records, codes and address formats that generated code shares with the virtual GPU. Checkers extend the records. */
import { struct } from "../wasm/struct.ts";
import type { ValueType } from "../wasm/wat.ts";

export const MAX_WORKERS = 56;
export const LANES = 32;
/** The bytes of one 32-bit register across a warp. */
export const PLANE = LANES * 4;

/** The WebAssembly memory proper holds only these tables; its size bounds an instruction's static offset. */
export const MEMORY_PAGES = 2048;
export const TABLES = {
  /** Sixteen vectors: entry n has all ones in the lanes that n has bits for. */
  laneMasks: 0,
  /** The words 0 to 31. */
  laneIds: 256,
} as const;

/** A global address names its allocation by its slot. */
export const GLOBAL_SLOT = { shift: 26, count: 2 ** 21 } as const;

/**
 * A shared address is 32 bits: the variable's number, then an offset from the middle of its range. A matrix descriptor
 * keeps it modulo `described`, so the variables that could hold a matrix start at offsets that tell them apart.
 */
export const SHARED_ADDRESS = {
  shift: 22,
  middle: 2 ** 21,
  described: 2 ** 18,
  smallestMatrix: 128,
  variables: 1023,
  window: 0x5100n << 32n,
} as const;

/** An address in another block of the cluster has that block's rank, plus one, above the variable's number. */
export const CLUSTER = { rankShift: 27, mostBlocks: 16, mostVariables: 31, barrier: 63 } as const;

/**
 * A local address describes its own object: a tag, the size, the word at which it is stored, and an offset. That starts
 * beyond the middle of its range by an amount that the word decides, so that a round index does not reach another object.
 */
export const LOCAL_ADDRESS = {
  tag: 6,
  tagShift: 60,
  sizeShift: 41,
  sizeMask: 2 ** 19 - 1,
  wordShift: 24,
  wordMask: 2 ** 17 - 1,
  offsetMask: 2 ** 24 - 1,
  middle: 2 ** 23,
  scatter: 0x9d000,
  scatterMask: 0x3ff000,
} as const;

/** Lets a checker clear what it keeps for one lane's local memory a vector at a time, without reaching the next's. */
export const LOCAL_PADDING = 64;

export const sharedAddressOf = (variable: number): number =>
  (variable + 1) * 2 ** SHARED_ADDRESS.shift + SHARED_ADDRESS.middle;

export const functionAddressOf = (index: number): bigint => 0x7f00_0000n + BigInt(index) * 16n;

/** The four warps that issue a `wgmma` together. Their barriers are numbered after those of PTX. */
export const WARPGROUP = { warps: 4, threads: 4 * LANES, firstBarrier: 16 } as const;

/** Why a strand is not running. */
export const Status = {
  ready: 0,
  done: 1,
  /** At a barrier for the whole block, which generated code can release by itself. */
  blockBarrier: 2,
  /** At a named, counted or reducing barrier. */
  barrier: 3,
  /** Waiting for other lanes of its warp. */
  meeting: 4,
  /** Out of fuel. */
  paused: 5,
  polling: 6,
  /** At a trap, an unsupported instruction or the end of the stack. */
  stopped: 7,
} as const;

/** An allocation, a shared variable, or the local memory of a warp. */
export const Region = struct({
  start: "i64",
  /** Zero once freed. */
  size: "i64",
  data: "i64",
  /** The host writes to it unseen. */
  hostVisible: "i32",
  /** Several workers run this launch, and only blind atomics reach the region, so they may wait in a backlog. */
  defersAtomics: "i32",
});

/** One memory instruction or barrier, on one worker. */
export const Site = struct({ index: "i32" });

/** Requests under a lease are tallied by their offset modulo this, on which their cost may depend. */
export const LEASE_ALIGNMENTS = 32;

/** What `compiler/support/lease.ts` describes. Offsets and indexes are those of lane 0. */
export const Lease = Site.extend("lease", {
  tallies: LEASE_ALIGNMENTS * 8,
  start: "i64",
  region: "i64",
  /** How many offsets are allowed, from the least: 0 for no lease. */
  offsets: "i64",
  lowest: "i64",
  highest: "i64",
  leastIndex: "i32",
  indexRange: "i32",
  leastOffset: "i64",
  x: "i32",
  y: "i32",
  scale: "i64",
  misses: "i32",
});

export const BACKLOG_ENTRIES = 512;
/** A worker's part of the sums that blind atomics make: each is a pointer and an amount. */
export const SUMS = { count: 4096, bytes: 16 } as const;

/** One warp's blind atomic, still to be performed. Each lane's is at `start` plus its offset. */
export const DeferredAtomic = struct({ start: "i64", mask: "i32", blind: "i32", offsets: PLANE, operands: 2 * PLANE });

export const MATRIX_SCRATCH = 96 * 1024;

/** The state of one operating-system thread. */
export const Worker = struct({
  fuel: "i32",
  spent: "i64",
  /** Threads numbered below this belong to earlier launches. */
  firstThread: "i32",
  /** How many thread numbers a block takes. */
  blockThreads: "i32",
  lockstep: "i32",
  parallel: "i32",
  /** Grows when memory changes, in kernels that poll. Once it differs from what was last seen, it need grow no more. */
  changes: "i32",
  changesSeen: "i32",
  localLaneBytes: "i32",
  stackLimit: "i32",
  sharedVariables: "i32",
  clock: "i64",
  block: "i64",
  warp: "i64",
  strand: "i64",
  sites: "i64",
  symbols: "i64",
  /** The parameters themselves, and their address on the device. */
  parameters: "i64",
  parametersAddress: "i64",
  slots: "i64",
  /** A region of no bytes. */
  nowhere: "i64",
  /** For an access with a home: that object's address, and the size of a parameter. */
  home: "i64",
  homeBytes: "i64",
  gridWorkspace: "i64",
  /** A word that all workers share, held by the one that is clearing its backlog. */
  backlogLock: "i64",
  backlogLength: "i32",
  /** A checker has judged the next atomic by what memory holds now, so it may not wait in the backlog. */
  hurried: "i32",
  dynamicSharedBytes: "i32",
  totalSharedBytes: "i32",
  multiprocessors: "i32",
  launchNumber: "i32",
  blockSize: 16,
  gridSize: 16,
  /** One in each direction for a launch without clusters, after which a word says whether it has them. */
  clusterSize: 16,
  /** Takes what is read only to bring it into the processor's cache. */
  touched: "i32",
  /** The way that the lanes of the last access with a stride of whole kibibytes were visited. */
  wentBack: "i32",
  value: 64,
  planes: 8 * PLANE,
  offsets: PLANE,
  addresses: 2 * PLANE,
  sums: SUMS.count * SUMS.bytes,
  backlog: BACKLOG_ENTRIES * DeferredAtomic.byteLength,
  matrices: MATRIX_SCRATCH,
});

export const MAX_STRANDS = 1024;

export const Block = struct({
  id: 16,
  linearId: "i32",
  firstThread: "i32",
  /** The engine keeps some state for it, which must be dropped before the next block starts here. */
  attended: "i32",
  strandCount: "i32",
  warpCount: "i32",
  /** A region of no bytes, then one for each shared variable. */
  sharedRegions: "i64",
  /** By rank, the `sharedRegions` of the blocks of its cluster, and 0 for no block. */
  peers: CLUSTER.mostBlocks * 8,
  strands: MAX_STRANDS * 8,
});

export const Warp = struct({
  index: "i32",
  firstThread: "i32",
  /** The lanes that exist, and those of them that have not exited. */
  launched: "i32",
  alive: "i32",
  local: "i64",
  threadIds: 3 * PLANE,
});

export const STAGING_PLANES = 64;

/**
 * Lanes of a warp that are scheduled together. A warp is one strand until some of its lanes must wait for others.
 * Its call frames follow it in memory.
 */
export const Strand = struct({
  status: "i32",
  lanes: "i32",
  /** Where it stopped, and with which lanes. */
  site: "i32",
  waiting: "i32",
  barrierId: "i32",
  barrierThreads: "i32",
  /** The lanes that its waiting lanes name; after a meeting, those that came and their votes. */
  members: "i32",
  arrived: "i32",
  ballot: "i32",
  reduction: "i32",
  /** Turns of polling loops since it last gave way. */
  polls: "i32",
  warp: "i64",
  laneMembers: PLANE,
  sourceLanes: PLANE,
  staging: STAGING_PLANES * PLANE,
  results: STAGING_PLANES * PLANE,
});

/** A return address, aligned. Real frames are larger, so a stack that these overflow does overflow. */
export const LEAST_FRAME_BYTES = 16;

export const NO_BLOCK = 0x7fff_ffff;

/** One call. Arguments and results follow the header, then registers. */
export const Frame = struct({
  block: "i32",
  mask: "i32",
  /** The earliest block at which lanes are parked, or `NO_BLOCK`. */
  nextParked: "i32",
  parkedCount: "i32",
  returned: "i32",
  /** While it is suspended in a call: the distance to the callee's frame. */
  callee: "i32",
  callSite: "i32",
  /** Only in a recursive call: which function runs here, and the distance back to the caller's frame. */
  function: "i32",
  caller: "i32",
  localBase: "i32",
  stackUsed: "i32",
  /** Pairs of block and mask, latest block first. */
  parked: LANES * 8,
});

/** What generated code calls out to. Sites go by index; regions, offsets and frames as `f64`s. */
export interface Callouts {
  /**
   * The first of `lanes` accesses an address outside every region, or a misaligned one. The others' addresses name
   * the same object, and differ as `Worker.offsets` do. Returns those that it found faulty.
   */
  fault(site: number, lanes: number, addressLow: number, addressHigh: number): number;
  /** The region of registered host memory that holds an address, or the one of no bytes. */
  registered(address: number): number;
  service(site: number, mask: number): void;
}

/** A function that generated code imports. */
export interface Callout<Gives extends ValueType | undefined = undefined> {
  namespace: string;
  field: string;
  takes: ValueType[];
  gives?: Gives;
}

export const CALLOUTS = {
  fault: { namespace: "gpu", field: "fault", takes: ["i32", "i32", "i32", "i32"], gives: "i32" },
  registered: { namespace: "gpu", field: "registered", takes: ["f64"], gives: "f64" },
  service: { namespace: "gpu", field: "service", takes: ["i32", "i32"] },
} satisfies Record<keyof Callouts, Callout<ValueType>>;

export interface KernelExports {
  /** Readies the warps of the block with this number, in a launch whose threads are numbered from `firstThread`. */
  prepare(block: number, linearId: number, firstThread: number): void;
  /** Prepares and runs blocks in turn, until `end`, until `work` is spent, or until one is attended or not done. */
  start(block: number, linearId: number, end: number, firstThread: number, work: number): number;
  /** Runs the ready strands. Returns 1 when the block is done, 0 when it needs the scheduler. */
  resume(block: number): number;
  /** Tells the checkers' code of a barrier that the engine releases. */
  passBarrier(block: number): void;
  /** The same for a meeting of some lanes of a warp. */
  syncLanes(warp: number, lanes: number): void;
  /** Brings the checkers' counts up to date. Only until then may regions be taken to stay as they are. */
  endLeases(): void;
  /** Takes over what a worker that is through has left in its site records. */
  gatherSites(sites: number): void;
  /** Only in a kernel with blind atomics. Unless `urgent`, it does nothing while another worker is at it. */
  clearBacklog?(urgent: 0 | 1): void;
}
