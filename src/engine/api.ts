import type { Device } from "../devices/device.ts";
import type { LineRuns } from "../findings/coverage.ts";
import type { Dim3, Finding, Location } from "../findings/finding.ts";
import type { Counters, Unchecked } from "../findings/report.ts";
import type { Work } from "../findings/work.ts";
import type { Allocation, DeviceMemory } from "../machine/allocation.ts";
import type { Carving } from "../machine/carving.ts";
import type { Checker } from "./checker.ts";
import type { HeadStart } from "./head-start.ts";
import type { Kin } from "./kinship.ts";
import type { TextureTable } from "./textures/table.ts";

/** What the runtime sees of the virtual GPU. */

export interface Kernel {
  /** Mangled. */
  readonly symbol: string;
  readonly parameters: readonly { offset: number; size: number }[];
  readonly parameterBytes: number;
  /** From `__launch_bounds__`. */
  readonly maxThreads?: number;
  /** From `.reqntid`. */
  readonly requiredBlock: Dim3 | undefined;
  /** The blocks that each one of a launch's grid stands for, where that counts clusters. */
  readonly gridUnit: Dim3 | undefined;
  /** From `__cluster_dims__` and `__launch_bounds__`. */
  readonly cluster: { size?: Dim3; isRequired: boolean; mostBlocks?: number };
  /** These parse the kernel's body. */
  staticSharedBytes(): number;
  localBytes(): number;
  /** The user's lines that its code comes from. */
  lines(): Location[];
  location(): Location | undefined;
}

export interface Program {
  kernel(symbol: string): Kernel | undefined;
  kernelSymbols(): string[];
  /** A `__device__`, `__constant__` or `__managed__` variable, by its mangled name. */
  variable(symbol: string): Allocation | undefined;
  readonly constantBytes: number;
  /** Of all that its compiled kernels depend on. */
  readonly digest: string;
  /** Gives every variable its initial value again, as `cudaDeviceReset` does. */
  reset(): void;
}

/** An array as NumPy describes one. Strides count bytes. */
export interface ArrayView {
  address: number;
  shape: number[];
  strides: number[];
  dtype: string;
  itemBytes: number;
}

/** An argument as the user passed it, which may be several of the kernel's parameters. */
export interface NamedArgument {
  /** Absent where it is simply the parameter at the same position. */
  name?: string;
  array?: ArrayView;
}

/** A launch that has passed the device's limits. */
export interface Launch {
  kernel: Kernel;
  grid: Dim3;
  block: Dim3;
  /** In blocks. It divides the grid. */
  cluster?: Dim3;
  dynamicSharedBytes: number;
  parameters: Uint8Array;
  /** Known for a launch from Python. Findings only take their words from it. */
  arguments?: readonly NamedArgument[];
  /** The regions of the program's own pools. */
  carving?: Carving;
  /** The test that made it, whose findings are kept apart from those of others. */
  test?: string;
  /** How many blocks the device holds at once: those that may wait for each other. */
  residentBlocks: number;
  /** For `setmaxnreg`, the registers that each thread starts with; "fixed" where ptxas has dropped it. */
  pooledRegisters?: number | "fixed";
  cooperative: boolean;
  stackBytes: number;
  heapBytes: number;
  /** Answers the calls that its kernel makes of the device runtime. */
  host?: DeviceHost;
  /** Set for a launch from a kernel, and for one whose kernel may launch others. */
  kin?: Kin;
  /** Whether streams and events order it after a launch that has finished. Left out, it follows them all. */
  follows?(earlier: RunningLaunch): boolean;
  location(): Location | undefined;
}

export type ChildLaunch = Pick<Launch, "kernel" | "grid" | "block" | "dynamicSharedBytes" | "parameters" | "location">;

export interface DeviceHost {
  /** Gives how many blocks the device holds at once, or the error with which it refuses the launch. */
  admit(child: ChildLaunch): { residentBlocks: number } | { error: number };
  attribute(attribute: number): number | undefined;
  readonly ordinal: number;
}

/** The span of an allocation that a launch touched in one way. */
export interface Footprint {
  allocation: Allocation;
  access: "read" | "write" | "atomic";
  /** Volatile and atomic loads expect the memory to change under them. */
  polls?: boolean;
  /** Volatile and atomic stores expect to be read meanwhile. */
  signals?: boolean;
  /** No thread of its block had yet waited for the launch before. */
  early?: boolean;
  /** Offsets of the first byte touched and of the one after the last. */
  start: number;
  end: number;
  /** Bytes accessed, repeats included: fewer than the span proves that it has gaps. */
  bytes: number;
  location(): Location | undefined;
}

/** Why a kernel died. Hardware would return the like-named sticky error; the last four have none and end the run. */
export type Death =
  | "illegal-address"
  | "misaligned-address"
  | "illegal-instruction"
  | "assert"
  | "trap"
  | "hang"
  | "deadlock"
  | "unsupported"
  | "interrupted";

export interface LaunchResult {
  death?: Death;
  /** Device printf, for the program's standard output. */
  output?: Uint8Array;
  /** Failed assertions as CUDA words them, for its standard error. */
  errorOutput?: string;
  /** Filled when the `sync` checker is on. */
  footprints: Footprint[];
  /** Its kernel may wait for what others write. */
  listens?: boolean;
  /** It may let a dependent launch start before it has ended. */
  releasesNext?: boolean;
  /** Launches beside it with which it shook hands by release and acquire and had no unordered conflict. */
  synchronisedWith?: ReadonlySet<RunningLaunch>;
}

/**
 * `polling`: it reads what others may write and gives them a turn, but may yet end by itself.
 * `stuck`: it is proven to repeat itself until someone else writes memory.
 * `wrote`: it changed memory in this advance. `blocks`: how many it keeps resident.
 */
export type Progress =
  { state: "finished"; result: LaunchResult } | { state: "polling" | "stuck"; wrote: boolean; blocks: number };

export type Addendum = Partial<Pick<Finding, "related" | "notes" | "fixes">>;

/** Any number may be in flight, but while one's `advance` is pending nothing else may use the GPU. */
export interface RunningLaunch {
  /** A short stretch returns at once; a long one lets the event loop turn. Only this counts towards the time limit. */
  advance(): Progress | Promise<Progress>;
  /**
   * Ends it unfinished: by `deadlock` when it is stuck and nothing else can move, by `hang` when it has been kept
   * waiting for too long. Both make a finding, to which `more` is added.
   */
  abandon(cause: "deadlock" | "hang" | "interrupted", more?: Addendum): LaunchResult;
}

export interface GpuOptions {
  device: Device;
  /** Has the worker threads, which the GPU stops when it closes. Without it, there is one thread. */
  headStart?: HeadStart;
  checkers: readonly Checker[];
  /** The other kernels get bounds checks alone. */
  checksKernel?(symbol: string): boolean;
  /** Per launch; 0 for none. */
  timeoutSeconds: number;
  /** False for toolkit and system headers, whose lines are never blamed. */
  isUserFile(path: string): boolean;
  /** The text of a user's file, from which findings take the names of parameters and arrays. */
  readSource?(path: string): string | undefined;
  /** Compiled kernels are kept in the cache. */
  cachesKernels?: boolean;
  /** Verifies the IR, and bounds-checks the accesses of generated code itself. Several times slower. */
  debug?: { onCode?(symbol: string, text: string): void };
  signal?: AbortSignal;
  onProgress?(kernel: Kernel, blocksDone: number, blocks: number): void;
}

export interface Gpu {
  readonly memory: DeviceMemory;
  readonly textures: TextureTable;
  /** Readies the kernels that the program launched when it last ran, and the code that launches them. For a moment with nothing else to do. */
  anticipate(): Promise<void>;
  /** The symbols of those kernels. */
  readonly expected: readonly string[];
  /** Links the modules into one program and allocates its variables. Throws `PtxSyntaxError`. */
  load(modules: readonly string[]): Program;
  /** Readies a launch, compiling its kernel if need be, and runs none of it. */
  start(launch: Launch): RunningLaunch | Promise<RunningLaunch>;
  /** Runs a launch to its end, with nothing beside it. */
  launch(launch: Launch): LaunchResult | Promise<LaunchResult>;
  /** Everything found inside kernels so far, `uncoalesced-access` and `bank-conflict` included. */
  findings(): Finding[];
  /** The faults of one test's launches, or of those outside any. */
  findingsOf(test: string | undefined): Finding[];
  /** The kernels of all programs loaded so far that have lines of the user's. */
  userKernels(): Kernel[];
  /** For the kernels that have run, when coverage is on. */
  lineRuns(): LineRuns[];
  /** What the checkers have excused. */
  unchecked(): Unchecked[];
  /** Totals over all launches, when the `access` checker is on. */
  counters(kernel: Kernel): { total: Counters; lines: { location: Location; counters: Counters }[] } | undefined;
  /** What kernels have written so far, when the `work` checker is on. */
  work(): Work | undefined;
  close(): Promise<void>;
}
