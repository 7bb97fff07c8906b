/** What a checker is. The engine is handed a list of them, and knows none by name. */

import type { Instrumenter } from "../compiler/hooks.ts";
import type { Finding } from "../findings/finding.ts";
import type { Unchecked } from "../findings/report.ts";
import type { Checker as CheckName } from "../findings/rule-ids.ts";
import type { Work } from "../findings/work.ts";
import type { Callout } from "../machine/abi.ts";
import type { Arena } from "../machine/arena.ts";
import type { KernelFacts, Root } from "../machine/compiled.ts";
import type { AddressSpace, Backed } from "../machine/memory.ts";
import type { Shadow } from "../machine/shadow.ts";
import type { ValueType } from "../wasm/wat.ts";
import type { Gpu, Launch, LaunchResult, RunningLaunch } from "./api.ts";
import type { IncidentKinds } from "./describe/kinds.ts";
import type { Scene } from "./describe/scene.ts";
import type { Execution, LoadedKernel } from "./execution.ts";
import type { Moved } from "./family.ts";
import type { Job } from "./job.ts";
import type { KernelStore, PreparedKernel } from "./kernel-store.ts";
import type { Kin } from "./kinship.ts";
import type { Furnishing, ResidentBlock } from "./resident-block.ts";

/** A checker, or a service that several checkers use. */
export interface Plugin {
  /** Its facts, its briefs and its workers' results go by this name. */
  name: string;
  needs?: Plugin[];
  /** Loaded on demand, since a run from the cache compiles nothing. */
  code(): Promise<{ instrument: Instrumenter }>;
  /** For kernels that are left unchecked: keeps its records true for the others. Without this it takes no part in them. */
  upkeep?: Plugin["code"];
  callouts?: Record<string, Handled>;
  watch?: Watch;
  inspect?(premises: Premises): Inspector;
  incidents?: IncidentKinds;
}

export interface Checker extends Plugin {
  /** The word of `--checks` that turns it on, unless a flag of its own does. */
  check: CheckName | "coverage" | "work";
  /** Its part in `LaunchResult.footprints`. They are recorded whenever a checker that reads them is on. */
  footprints?: "records" | "reads";
}

/** What a plugin does on each thread that runs blocks. It keeps its state in `Execution.own`. */
export interface Watch {
  /** Fills its fields of a kernel's site records. */
  markSites?(arena: Arena, kernel: LoadedKernel): void;
  /** Fills its fields of a new block's records. */
  furnish?(block: Furnishing): void;
  /** The thread takes up a launch, and puts it down, perhaps for another. */
  enter?(run: Execution): void;
  leave?(run: Execution): void;
  /** Takes what belongs to this launch out of the thread's site records. A worker that is through leaves that to `CodeHooks.gatherSites`. */
  takeSites?(run: Execution): void;
  /** Plain data for `Inspection.end`. */
  finish?(run: Execution): unknown;
  /** A service has used the values in memory, for one lane. */
  read?(run: Execution, site: number, lane: number, region: number, offset: number, length: number): void;
  /** The running block has ended, and no fault has killed the kernel. */
  blockEnd?(run: Execution): void;
  /** In such a kernel, generated code may go on from block to block without calling `blockEnd`. */
  ignoresBlockEnds?(facts: KernelFacts): boolean;
  /** These blocks are about to be given up, because they wait for ever. Returns whether it has recorded why. */
  stuck?(run: Execution, blocks: ResidentBlock[]): boolean;
  /** A service has written memory. */
  wrote?(run: Execution, region: number, offset: number, length: number): void;
  /** The engine is about to release these strands from a barrier of the whole block. */
  barrier?(run: Execution, waiting: number[]): void;
  /** For a barrier with a thread count. */
  arrive?(run: Execution, barrier: number, warp: number): void;
  depart?(run: Execution, barrier: number, warps: Set<number>): void;
  /** Lanes of the running block arrive at their cluster's barrier; all have; a warp passes it; a block ends. */
  clusterArrive?(run: Execution, warp: number, lanes: number, releases: boolean): void;
  clusterOpen?(run: Execution): void;
  clusterPass?(run: Execution, warp: number): void;
  clusterExit?(run: Execution, block: ResidentBlock): void;
  /** A lane of the running warp has queued a launch, a copy or a fill. */
  queued?(run: Execution, lane: number, kin: Kin): void;
  /** A strand waits for lanes that will never come, and is about to go on without them. */
  brokenMeeting?(run: Execution, strand: number): void;
}

export interface Premises {
  arena: Arena;
  memory: AddressSpace;
  store: KernelStore;
}

/** What a plugin does on the main thread, over the life of one GPU. */
export interface Inspector {
  shadow?: Shadow;
  begin?(launch: LaunchView): Inspection | undefined;
  /** A copy or a fill that a kernel queued has been made. */
  moved?(kin: Kin, moved: Moved[]): void;
  /** Thread numbers start again, so those that it has stored mean nothing. */
  forgetThreads?(): void;
  /** Those that come from no incident. */
  findings?(): Finding[];
  unchecked?(): Unchecked[];
  lineRuns?: Gpu["lineRuns"];
  counters?: Gpu["counters"];
  work?: Work;
}

export interface LaunchView {
  running: RunningLaunch;
  launch: Launch;
  job: Job;
  prepared: PreparedKernel;
  /** The live allocation that a root points into. */
  resolve(root: Root): Backed | undefined;
  /** For a finding that comes from no incident. */
  scene(): Scene;
}

export interface Inspection {
  /** Around each stretch in which this launch alone runs. */
  enter?(): void;
  leave?(): void;
  /** Whether no more workers may be called in. */
  needsOneThread?(): boolean;
  /** Gets what `Watch.finish` gave on each thread, where that was anything. */
  end?(brought: unknown[]): Partial<LaunchResult> | undefined;
  /** The same, once every plugin has added to the result. */
  review?(result: LaunchResult, brought: unknown[]): void;
}

export interface Handled extends Callout<ValueType | undefined> {
  handle(run: Execution, ...operands: number[]): unknown;
}

type Unnamed = Omit<Handled, "namespace" | "field">;
type Named<Given> = Omit<Handled, "gives"> &
  Callout<Given extends { gives: infer T extends ValueType } ? T : undefined>;

/** Functions that a plugin's generated code may call, by `callOut`. */
export function defineCallouts<Given extends Record<string, Unnamed>>(
  namespace: string,
  callouts: Given,
): { [Name in keyof Given]: Named<Given[Name]> } {
  const named = Object.entries(callouts).map(([field, callout]) => [field, { namespace, field, ...callout }]);
  return Object.fromEntries(named);
}

/** The order in which hooks are called: each service follows the first checker that needs it. */
export const withServices = (checkers: readonly Checker[]): Plugin[] => [
  ...new Set(checkers.flatMap((checker) => [checker, ...(checker.needs ?? [])])),
];
