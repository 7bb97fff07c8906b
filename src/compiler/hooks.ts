/**
 * Where a checker adds code to a kernel. Hooks run at compile time, so a checker that is off costs nothing. Each is
 * called for all checkers in turn.
 */
import type { AccessFacts, SharedVariable, SiteFacts, Space, Variant } from "../machine/compiled.ts";
import type { FunctionBuilder, ModuleBuilder } from "../wasm/builder.ts";
import type { Expr, I32, I64 } from "../wasm/wat.ts";
import type { Polling } from "./analysis/polling.ts";
import type { BasicBlock, IrFunction, Node, NodeOf, Terminator } from "./ir.ts";
import type { Chunk } from "./lower/chunk.ts";
import type { FunctionContext } from "./lower/context.ts";
import type { Values } from "./lower/values.ts";
import type { Quad } from "./operations/operation.ts";
import type { AccessPlan } from "./support/access-plan.ts";

/** A kernel after the compiler's own analyses. A checker reads it, and keeps its conclusions to itself. */
export interface KernelView {
  module: ModuleBuilder;
  variant: Variant;
  /** The kernel's own first. */
  functions: IrFunction[];
  sites: SiteFacts[];
  shared: SharedVariable[];
  polling: Polling;
  /** As in `KernelFacts`. */
  synchronises: boolean;
  reachesPeers: boolean;
  /** Some kernel of its program launches others. */
  mayBeChild: boolean;
  /** A computation has no site, unless a checker needs to speak of it. */
  addSite(fn: IrFunction, node: Node): number;
}

export type Instrumenter = (kernel: KernelView) => CodeHooks;

export interface CodeHooks {
  /** Plain data that the checker needs at run time. It is asked for last, and cached with the kernel. */
  facts?(): unknown;
  /** All blocks of a launch must run on the main thread. */
  serial?(): boolean;
  /** It lets only one worker at a time make a fence or a strong access to global memory, so that those order the host's threads too. */
  sequences?(): boolean;
  /** For the lanes of an access that lie in one space. Undefined leaves them unchecked. */
  access?(site: number, facts: AccessFacts, space: Exclude<Space, "generic">): AccessHooks | undefined;
  function?(context: FunctionContext): FunctionHooks;
  /** On the main thread: moves what belongs to the launch from a worker's table of site records into its own. */
  gatherSites?(f: FunctionBuilder, theirs: I64): void;
  blockStart?(f: FunctionBuilder, block: I64): void;
  warpStart?(f: FunctionBuilder, warp: I64): void;
  /** All living threads wait at one plain barrier. `handBack` leaves it to the engine, which calls `Watch.barrier`. */
  beforeBarrier?(f: FunctionBuilder, site: I64, someExited: I32, handBack: () => void): void;
  barrier?(f: FunctionBuilder, block: I64): void;
  /** Of the `active` lanes, `lanes` come to a `*_sync` instruction with a mask of `members`. It may go untold if all 32 do and are named. */
  meeting?(f: FunctionBuilder, site: I32, lanes: I32, members: I32, active: I32): void;
  /** They have all met, at an instruction that orders memory. */
  warpSync?(f: FunctionBuilder, warp: I64, lanes: I32): void;
  /** `lanes` have shuffled from lanes that took no part. */
  absentSource?(f: FunctionBuilder, site: I32, lanes: I32): void;
}

export interface FunctionHooks {
  entry?(): void;
  /** Before the node is lowered. */
  node?(node: Node, values: Values): void;
  /** Just before an access other than a uniform load. `values.flush` costs little or nothing here. */
  operandsReady?(node: NodeOf<"access">, values: Values): void;
  /** After a computation that is the same in all lanes, unless it is on linear values. */
  scalarResult?(node: Node, inputs: Expr[], outputs: Expr[]): void;
  /** After one inside the fused loop. Its values stay readable until `chunkEnd`, and inactive lanes hold anything. */
  vectorResult?(node: Node, chunk: Chunk, inputs: Quad[], outputs: Quad[]): void;
  chunkEnd?(chunk: Chunk): void;
  /** After a routine of the tensor cores, whose inputs are still in the staging planes. */
  matrixResult?(node: NodeOf<"matrix">, planes: I64): void;
  /** After the last node of a basic block. */
  blockEnd?(terminator: Terminator, values: Values): void;
  /** Some lanes leave the kernel, at the end of this block. */
  exit?(from: BasicBlock): void;
}

/** The helper function that is being written, which serves all accesses with one plan. */
export interface AccessCode {
  module: ModuleBuilder;
  f: FunctionBuilder;
  plan: AccessPlan;
  /** The site's record. */
  site: I64;
}

/** The bytes of a region that a warp touches, from `low` up to `end`. `bytes` counts repeats and leaves out gaps. */
export interface Span {
  region: I64;
  low: I64;
  end: I64;
  bytes: I64;
}

/** Lane n accesses the region at `origin` plus word n of `Worker.offsets`. */
export interface LaneGroup {
  mask: I32;
  region: I64;
  origin: I64;
}

export interface UniformGroup extends LaneGroup {
  /** Reads the value now, and not after all hooks. */
  load(): void;
}

export interface AffineGroup extends LaneGroup {
  /** The bytes from column to column and from row to row. */
  stepX: I64;
  stepY: I64;
  /** It is known already that the warp is one row of neighbouring values. */
  dense: boolean;
  /** `Worker.offsets` is filled only by this. */
  spellOut(): void;
}

export interface ScatteredGroup extends LaneGroup {
  first: I32;
  firstOffset: I64;
  /** Whether lane n's offset is the first's plus n values. */
  contiguous: I32;
}

/** Lanes `first` and the `count - 1` after it access neighbouring values, `bytes` in all. */
export interface Run {
  region: I64;
  offset: I64;
  first: I32;
  count: I32;
  bytes: I64;
  /** As in `AccessHooks.lanes`. */
  planes: I64;
}

export interface Interleaving extends LaneGroup {
  perform(lanes: I32): void;
  /** For a store: whether a lane's would leave memory as it is. */
  changesNothing(lane: I32, offset: I64): I32;
}

type GiveUpIf = (condition: I32) => void;

/**
 * Hooks see only lanes that are in bounds. A request is announced by `request`, `span` and one of `uniform`, `affine`
 * and `scattered`. All but a uniform load then try the fast ways, and if any checker gives up, go to `lanes`; so
 * what a `try` hook does must be harmless to do again.
 */
export interface AccessHooks {
  /** Equal for hooks that emit equal code for equal plans. */
  key: string;
  /** No fast way is tried. */
  laneByLane?: boolean;
  /** A load that `tryCopy` gives up may still pass `tryRun`. */
  recordsLoads?: boolean;
  /** Zero where the `try` hooks, `lanes` and `interleave` would do nothing, so that they may be skipped. */
  busy?(code: AccessCode, region: I64): I32;
  /** With this, it hears no `request` or `affine` under a site's lease. Any `span` comes once, at the lease's end. */
  lease?: {
    allows?(code: AccessCode, region: I64): I32;
    /** So many requests were like this one, at offsets that are equal modulo `LEASE_ALIGNMENTS`. */
    repeated?(code: AccessCode, group: AffineGroup, times: I64): void;
  };
  request?(code: AccessCode): void;
  span?(code: AccessCode, span: Span): void;
  /** A load of one address, `origin`, by all lanes. */
  uniform?(code: AccessCode, group: UniformGroup): void;
  affine?(code: AccessCode, group: AffineGroup): void;
  scattered?(code: AccessCode, group: ScatteredGroup): void;
  /** Each row of the warp loads one address. A row may have no lanes. */
  tryBroadcast?(code: AccessCode, region: I64, rows: { offset: I64; lanes: I32 }[], giveUpIf: GiveUpIf): void;
  /** Each row loads `bytes` from its start, and nothing is recorded. */
  tryCopy?(code: AccessCode, region: I64, starts: I64[], bytes: I64, giveUpIf: GiveUpIf): void;
  /** All lanes, each `step` bytes after the last and with whole words. A checker without this gives up while it is `busy`. */
  tryStrided?(code: AccessCode, region: I64, origin: I64, step: I64, giveUpIf: GiveUpIf): void;
  tryRun?(code: AccessCode, run: Run, giveUp: () => void): void;
  /** Before any of the lanes is performed. `planes` has the operands of a store or an atomic. */
  lanes?(code: AccessCode, group: LaneGroup, planes: I64): void;
  /** For a checker that must see each lane's effect before it checks the next. It performs them all; only one may. */
  interleave?(code: AccessCode, group: Interleaving): void;
}
