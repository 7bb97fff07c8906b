import type { AccessPlan } from "../../compiler/support/access-plan.ts";
import { CURRENT } from "../../compiler/support/current.ts";
import { Block, Warp, Worker } from "../../machine/abi.ts";
import { BlockEpochs, WarpEpochs } from "../../services/order/layout.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { SKEW } from "./cell.ts";
import { Anywhere, RegionCells, SiteTag } from "./layout.ts";

const { worker } = CURRENT;

export interface CellPlan extends Pick<AccessPlan, "kind" | "bytes"> {
  /** `cluster`: shared memory that other blocks can reach, whose cells are kept as global memory's are, and cleared when a block starts. */
  space: AccessPlan["space"] | "cluster";
  /** A load that may not follow any write of its launch, whatever lies between. */
  cached: boolean;
  /** Its kernel lists crowds. */
  lists: boolean;
  /** It keeps a journal, in which generated code can look for order. */
  journals: boolean;
  /** A read that a loop waits on, which that journal remembers. */
  polls: boolean;
  /** A volatile store, in a kernel whose only volatile or strong reads are of that kind. It cannot race with them. */
  signals: boolean;
  /** It is to an mbarrier, whose accesses all reach the cluster, but for its initialisation. */
  mbarrier: boolean;
}

const FLAGS = ["cached", "lists", "journals", "mbarrier", "polls", "signals"] as const;

export const cellPlanName = (plan: CellPlan): string =>
  [plan.kind, plan.space, plan.bytes, ...FLAGS.filter((flag) => plan[flag])].join(".");

export function granuleOf({ space }: CellPlan, region: I64): I32 {
  const own = RegionCells.granule.load(region);
  return space === "global" ? i32.min(own, Anywhere.granule.load(worker)) : own;
}

/** Where a cell lies in its plane, given its `cellOffset`. Those of one stripe are side by side. */
export const skewed = (index: I64): I64 => i64.add(index, i64.shl(i64.shr_u(index, SKEW.pageShift), SKEW.lineShift));

/** The race cells of one region, as the running warp sees them from one site. */
export class CellView {
  readonly granule: I32;
  protected readonly warp: I64;
  protected readonly when: I32;
  protected readonly warpFirst: I32;
  protected readonly blockFirst: I32;
  protected readonly blockThreads: I32;
  protected readonly launchFirst: I32;
  protected readonly lastBarrier: I32;
  protected readonly writes: I64;
  protected readonly reads: I64;
  protected readonly hasReads: I32;

  constructor(
    protected readonly f: FunctionBuilder,
    protected readonly plan: CellPlan,
    site: I64,
    protected readonly region: I64,
  ) {
    const block = f.let("i64", CURRENT.block);
    this.warp = f.let("i64", CURRENT.warp);
    this.when = f.let("i32", i32.or(WarpEpochs.now.load(this.warp), SiteTag.load(site)));
    this.warpFirst = f.let("i32", Warp.firstThread.load(this.warp));
    this.blockFirst = f.let("i32", Block.firstThread.load(block));
    this.blockThreads = f.let("i32", Worker.blockThreads.load(worker));
    this.launchFirst = f.let("i32", Worker.firstThread.load(worker));
    this.lastBarrier = f.let("i32", BlockEpochs.lastBarrier.load(block));
    this.writes = f.let("i64", RegionCells.writes.load(region));
    this.reads = f.let("i64", RegionCells.reads.load(region));
    this.granule = f.let("i32", granuleOf(plan, region));
    if (plan.kind === "load")
      f.if(i32.eqz(RegionCells.hasReads.load(region)), () => f.emit(RegionCells.hasReads.store(region, 1)));
    this.hasReads = plan.kind === "load" ? i32.const(1) : RegionCells.hasReads.load(region);
    f.emit(WarpEpochs.accessedSinceSync.store(this.warp, 1));
  }

  /** Whether an access takes exactly one cell, as all do unless sizes are mixed. */
  isOneCell(): I32 {
    return i32.eq(this.granule, Math.log2(this.plan.bytes));
  }

  threadNumber(lane: I32): I32 {
    return i32.add(this.warpFirst, lane);
  }

  protected ownCells(): I64 {
    return this.plan.kind === "load" ? this.reads : this.writes;
  }

  cellOffset(offset: I64): I64 {
    return i64.shl(i64.shr_u(offset, i64.unsigned(this.granule)), 3);
  }

  /** The same, where `isOneCell` holds. */
  onlyCellOffset(offset: I64): I64 {
    return i64.shl(i64.shr_u(offset, Math.log2(this.plan.bytes)), 3);
  }
}
