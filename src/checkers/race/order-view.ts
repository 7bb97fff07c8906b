import { CURRENT } from "../../compiler/support/current.ts";
import { LANES, PLANE, Worker } from "../../machine/abi.ts";
import { EPOCH } from "../../services/order/epochs.ts";
import { WarpEpochs } from "../../services/order/layout.ts";
import { hashOf } from "../../wasm/hashing.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { SPREAD_MASK, Spread, STRENGTH_MASK, STRENGTHS, STRONG } from "./cell.ts";
import { HasPrecedents, PRECEDENTS, Precedent, WarpPrecedents } from "./layout.ts";
import { Recall } from "./recall.ts";
import { StripeView } from "./stripe-code.ts";

const SPREAD_BITS = BigInt(SPREAD_MASK) << 32n;

export const cellOf = (who: I32, when: I32): I64 => i64.or(i64.unsigned(who), i64.shl(i64.unsigned(when), 32));
export const whoOf = (cell: I64): I32 => i32.wrap(cell);
export const whenOf = (cell: I64): I32 => i32.wrap(i64.shr_u(cell, 32));
export const spreadOf = (cell: I64): I32 => i32.and(whenOf(cell), SPREAD_MASK);
export const withoutSpread = (cell: I64): I64 => i64.and(cell, ~SPREAD_BITS);
export const strengthOf = (when: I32): I32 => i32.and(when, STRENGTH_MASK);
export const isStrong = (when: I32): I32 => i32.ne(i32.and(when, STRONG), 0);

/** Tells whether the accesses that a cell stands for come before one of the running warp. */
export class OrderView extends StripeView {
  protected inBlock(cell: I64): I32 {
    return i32.lt_u(i32.sub(whoOf(cell), this.blockFirst), this.blockThreads);
  }

  protected onlyInWarp(cell: I64): I32 {
    return i32.and(i32.lt_u(i32.sub(whoOf(cell), this.warpFirst), LANES), i32.le_u(spreadOf(cell), Spread.warp));
  }

  protected isForgotten(cell: I64): I32 {
    return i32.or(...this.reasonsToForget(cell));
  }

  /** Runs `then` unless the cell is this thread's own, or a barrier, a sync of its whole warp or the start of the launch has followed it. */
  protected ifConcurrent(cell: I64, me: I32, then: () => void): void {
    this.f.block((ordered) => {
      for (const reason of this.reasonsToForget(cell)) ordered(reason);
      ordered(i64.eq(i64.and(cell, SPREAD_BITS | 0xffff_ffffn), i64.unsigned(me)));
      if (this.plan.space !== "shared")
        ordered(i32.and(this.onlyInBlock(cell), i32.lt_u(whenOf(cell), this.lastBarrier)));
      ordered(i32.and(this.onlyInWarp(cell), i32.lt_u(whenOf(cell), WarpEpochs.lastSync.load(this.warp))));
      then();
    });
  }

  /** The lanes of the cell's warp whose accesses at that time are known to come before all these lanes. */
  protected precedingLanes(cell: I64, lanes: I32): I32 {
    const { other, entry } = this.precedentFor(cell);
    const applies = i32.and(
      i32.eq(Precedent.warp.load(entry), other),
      i32.le_u(whenOf(cell), Precedent.bound.load(entry)),
      i32.eq(i32.and(Precedent.mine.load(entry), lanes), lanes),
    );
    return i32.select(applies, Precedent.theirs.load(entry), 0);
  }

  /** As `precedents.ts` does. */
  protected setPrecedent(cell: I64, theirs: I32, mine: I32): void {
    this.f.if(this.inBlock(cell), () => this.f.emit(Recall.mayLearn.store(CURRENT.block, 0)));
    const { other, entry } = this.precedentFor(cell);
    this.f.emit(
      Precedent.warp.store(entry, other),
      Precedent.bound.store(entry, i32.or(whenOf(cell), EPOCH - 1)),
      Precedent.theirs.store(entry, theirs),
      Precedent.mine.store(entry, mine),
      HasPrecedents.store(this.warp, 1),
    );
  }

  /** Only kernels that list their crowds have precedents, and each is of one warp. */
  protected hasPrecedent(cell: I64, lanes: I32): I32 {
    if (!this.plan.lists) return i32.const(0);
    return i32.and(i32.shr_u(this.precedingLanes(cell, lanes), whoOf(cell)), i32.eqz(spreadOf(cell)));
  }

  /** Also knows partial warp syncs, and that before sm_70 a warp's instructions run in order. */
  protected isOrdered(cell: I64, me: I32, lane: I32): I32 {
    const { f, warp } = this;
    const ordered = f.let("i32", 1);
    this.ifConcurrent(cell, me, () => f.set(ordered, 0));
    f.if(i32.and(i32.eqz(ordered), this.onlyInWarp(cell)), () => {
      const [when, other] = [f.let("i32", whenOf(cell)), i32.sub(whoOf(cell), this.warpFirst)];
      const pair = i32.load(element(element(warp, lane, PLANE), other, 4), WarpEpochs.pairs.offset);
      const hasPairs = i32.ne(WarpEpochs.lastPartialSync.load(warp), 0);
      const byPair = i32.and(hasPairs, i32.eqz(spreadOf(cell)), i32.lt_u(when, pair));
      const inLockstep = i32.and(Worker.lockstep.load(CURRENT.worker), i32.ne(i32.and(when, ~SPREAD_MASK), this.when));
      f.set(ordered, i32.or(byPair, inLockstep));
    });
    return ordered;
  }

  protected isCompatible(cell: I64): I32 {
    const [theirs, mine] = [strengthOf(whenOf(cell)), strengthOf(this.when)];
    const bothStrong = isStrong(i32.and(theirs, mine));
    if (this.plan.mbarrier) return bothStrong;
    const reach = i32.or(i32.eq(i32.and(theirs, mine), STRENGTHS.device), this.onlyInBlock(cell));
    const isFlag = this.plan.polls
      ? i32.and(i32.eqz(bothStrong), i32.ne(theirs, STRENGTHS.plain), i32.eqz(spreadOf(cell)))
      : 0;
    return i32.or(i32.and(bothStrong, reach), isFlag);
  }

  protected distanceTo(cell: I64, me: I32): I32 {
    const sameWarp = i32.lt_u(i32.xor(whoOf(cell), me), LANES);
    return i32.select(sameWarp, Spread.warp, i32.select(this.inBlock(cell), Spread.block, Spread.grid));
  }

  private precedentFor(cell: I64): { other: I32; entry: I64 } {
    const other = this.f.let("i32", i32.shr_u(whoOf(cell), 5));
    const table = WarpPrecedents.address(this.warp);
    const entry = this.f.let("i64", element(table, hashOf(other, PRECEDENTS.bits), PRECEDENTS.bytes));
    return { other, entry };
  }

  private onlyInBlock(cell: I64): I32 {
    return i32.and(this.inBlock(cell), i32.ne(spreadOf(cell), Spread.grid));
  }

  /** Any one of these orders the cell before every access that is still to come. */
  private reasonsToForget(cell: I64): I32[] {
    if (this.plan.space !== "shared") return [i32.lt_u(whoOf(cell), this.launchFirst)];
    return [i32.lt_u(whenOf(cell), this.lastBarrier), i32.eqz(this.inBlock(cell))];
  }
}
