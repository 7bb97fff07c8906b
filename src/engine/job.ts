import { isSameSize } from "../findings/dim3.ts";
import type { Dim3 } from "../findings/finding.ts";
import type { ArenaHandle } from "../machine/arena.ts";
import type { KernelFacts } from "../machine/compiled.ts";
import type { Death } from "./api.ts";
import type { Incident } from "./incidents.ts";
import type { TextureSnapshot } from "./textures/table.ts";

/** What stays the same for every launch on one GPU. Pointers are into the arena. */
export interface Machine {
  slots: number;
  nowhere: number;
  graveyard: number;
  multiprocessors: number;
  lockstep: boolean;
  /** The checkers that are on, by name. */
  checkers: string[];
}

/** The GPU that a worker works for. */
export interface Workplace {
  arena: ArenaHandle;
  machine: Machine;
}

export const SEGMENTS = 16;
/**
 * The words that all workers of a launch share: each segment's claimed batches; a `Halt`; whether the main thread is to
 * do the rest; where blocks wait for each other, how many are resident and whether one has died; those of a roll call; and
 * a lock on its own line.
 */
export const Control = {
  claimed: 0,
  halt: SEGMENTS,
  handsBack: SEGMENTS + 1,
  resident: SEGMENTS + 2,
  died: SEGMENTS + 3,
  roll: SEGMENTS + 4,
  backlogLock: 32,
} as const;
export const HALTS = ["timeout", "interrupted", "deadlock", "hang"] as const;
export type Halt = (typeof HALTS)[number];

export interface KernelImage {
  id: number;
  module: WebAssembly.Module;
  facts: KernelFacts;
}

export type PackedImage = Omit<KernelImage, "facts"> & { facts: Uint8Array };

/** One launch, as each worker that takes part gets it. */
export interface Job {
  launchNumber: number;
  /** The same for launches of a kernel that differ only in their numbers. It is set when workers are called in. */
  edition: number;
  grid: Dim3;
  block: Dim3;
  /** Set where blocks must be started cluster by cluster, if only in clusters of one. */
  cluster: Dim3 | undefined;
  hasClusters: boolean;
  blocks: number;
  blocksPerBatch: number;
  /** Into how many parts the grid is cut. */
  segments: number;
  /** For each warp instruction, by the kernel's last launch; or 0. */
  blocksPerWork: number;
  /** A block may wait for an earlier one, so they start in order, as on hardware. */
  isInOrder: boolean;
  dynamicSharedBytes: number;
  stackBytes: number;
  residentBlocks: number;
  control: number;
  /** The parameters themselves, and their address on the device. */
  parameters: number;
  parametersAddress: number;
  /** The addresses of the variables that its kernel names. */
  symbols: number;
  gridWorkspace: number;
  firstThread: number;
  /** Threads numbered below this are of launches that came before it. */
  oldestThread: number;
  /** Changes when thread numbers start again. */
  era: number;
  /** What each plugin's inspector tells its watch. */
  briefs: Record<string, unknown>;
  registered: { address: number; size: number; region: number }[];
}

export interface Output {
  block: number;
  stream: "output" | "errors";
  bytes: Uint8Array;
}

/** What each plugin's `Watch.finish` gave, where that was anything. */
export type Brought = Record<string, unknown>;

/** What one thread's share of a launch has to tell. */
export interface JobResult {
  death?: { block: number; cause: Death };
  incidents: Incident[];
  brought: Brought;
  output: Output[];
}

/** A worker's site records, and its result unless that is empty. */
export interface Answer {
  sites: number;
  news: JobResult | undefined;
}

/** What the memory of a block depends on. */
export type BlockShape = Pick<Job, "block" | "dynamicSharedBytes" | "stackBytes" | "era">;

/** Tells a worker of a launch, or to get ready for one. `image` is just the id for a kernel that it has had before. */
export type Letter = { image: PackedImage | number } & (
  | { job: Job; textures?: TextureSnapshot }
  | { shape: BlockShape }
);

export const threadsIn = ([x, y, z]: Dim3): number => x * y * z;
export const warpsIn = (block: Dim3): number => Math.ceil(threadsIn(block) / 32);

/** Each warp takes 32 numbers, however few of its lanes exist. */
export const threadNumbersOf = ({ blocks, block }: Pick<Job, "blocks" | "block">): number =>
  blocks * warpsIn(block) * 32;

export const positionIn = (linear: number, [x, y]: Dim3): Dim3 => [
  linear % x,
  Math.floor(linear / x) % y,
  Math.floor(linear / (x * y)),
];

export const haveLikeBlocks = (a: BlockShape, b: BlockShape): boolean =>
  isSameSize(a.block, b.block) &&
  a.dynamicSharedBytes === b.dynamicSharedBytes &&
  a.stackBytes === b.stackBytes &&
  a.era === b.era;

/** Whether they differ at most in their numbers and their parameters' values, as a loop's launches do. */
export const areAlike = (a: Job, b: Job): boolean =>
  haveLikeBlocks(a, b) &&
  isSameSize(a.grid, b.grid) &&
  a.control === b.control &&
  a.gridWorkspace === b.gridWorkspace &&
  !a.cluster &&
  !b.cluster;

/** Whether a worker that has the one job needs only the other's numbers. */
export function areOneEdition(a: Job, b: Job): boolean {
  if (!areAlike(a, b) || a.residentBlocks !== b.residentBlocks || a.registered.length + b.registered.length > 0)
    return false;
  for (const plugin in a.briefs) if (a.briefs[plugin] !== b.briefs[plugin]) return false;
  for (const plugin in b.briefs) if (a.briefs[plugin] !== b.briefs[plugin]) return false;
  return true;
}
