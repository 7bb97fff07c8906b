/** The generated code that keeps the claims on stripes, which `stripe.ts` describes. */

import { Chunk } from "../../compiler/lower/chunk.ts";
import { CURRENT, distanceOf, lastLane, placeOf } from "../../compiler/support/current.ts";
import { lock, unlock } from "../../compiler/support/spin-lock.ts";
import { LANES, Worker } from "../../machine/abi.ts";
import { WarpEpochs } from "../../services/order/layout.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, type Operand } from "../../wasm/wat.ts";
import { CELL_BYTES } from "./cell.ts";
import { type CellPlan, CellView, cellPlanName, granuleOf, skewed } from "./cell-view.ts";
import { OldestInFlight, RegionCells } from "./layout.ts";
import { CLAIM, PATTERN, SPILLED, STRIPE } from "./stripe.ts";

const { worker } = CURRENT;

const whoOf = (claim: I64): I32 => i32.load(claim, CLAIM.who);
const whenOf = (claim: I64): I32 => i32.load(claim, CLAIM.when);
const cellsOf = (claim: I64): I32 => i32.load(claim, CLAIM.cells);
const patternOf = (claim: I64): I32 => i32.load16_u(claim, CLAIM.pattern);
const countOf = (head: I64): I32 => i32.load8_u(head, CLAIM.count);
const headOf = (region: I64, stripe: I64): I64 =>
  i64.add(RegionCells.claims.load(region), i64.mul(stripe, CLAIM.bytes));
const stripeOf = (cell: I64): I64 => i64.shr_u(cell, STRIPE.shift);
const lowBits = (count: I32): I32 => i32.shr_u(-1, i32.sub(32, count));

/** Whether other workers may be at the same cells. */
export const isContended = ({ space }: CellPlan): I32 =>
  space === "global" ? Worker.parallel.load(worker) : i32.const(0);

/** A view that finds the cells of any stripe written out, and keeps other workers from them until it leaves. */
export class StripeView extends CellView {
  private readonly entered: I64;

  constructor(
    protected readonly module: ModuleBuilder,
    ...view: ConstructorParameters<typeof CellView>
  ) {
    super(...view);
    this.entered = this.f.let("i64", 0);
  }

  /** `index` is the distance of a cell from the first. */
  enter(index: I64): void {
    const { module, f, plan, region } = this;
    if (plan.space === "cluster") return;
    const stripe = f.let("i64", stripeOf(i64.shr_u(index, Math.log2(CELL_BYTES))));
    const head = f.let("i64", headOf(region, stripe));
    f.if(i64.ne(head, this.entered), () => {
      this.leave();
      f.set(this.entered, head);
      this.lock(head);
      f.rarely(i32.eqz(this.isSpilled(head)), () => {
        f.if(i32.eqz(this.isStale(head)), () => f.emit(spill(module)(region, stripe)));
        this.stamp(head);
        f.emit(i32.store8(head, SPILLED, CLAIM.count));
      });
    });
  }

  leave(): void {
    const { f, plan, entered } = this;
    if (plan.space !== "global") return;
    f.if(i64.ne(entered, 0), () => this.unlock(entered));
    f.set(entered, 0);
  }

  protected lock(head: I64): void {
    if (this.plan.space === "global")
      this.f.if(isContended(this.plan), () => lock(this.module, this.f, head, CLAIM.lock));
  }

  protected unlock(head: I64): void {
    if (this.plan.space === "global") this.f.if(isContended(this.plan), () => unlock(this.f, head, CLAIM.lock));
  }

  protected isSpilled(head: I64): I32 {
    return i32.and(i32.eq(countOf(head), SPILLED), i32.eqz(this.isStale(head)));
  }

  /** The first claim is never older than the rest by a barrier of shared memory, or by a launch. */
  protected isStale(head: I64): I32 {
    if (this.plan.space === "global") return i32.lt_u(whoOf(head), OldestInFlight.load(worker));
    return i32.or(i32.lt_u(whenOf(head), this.lastBarrier), i32.eqz(this.isOfBlock(head)));
  }

  protected isOfBlock(claim: I64): I32 {
    return i32.lt_u(i32.sub(whoOf(claim), this.blockFirst), this.blockThreads);
  }

  protected stamp(claim: I64): void {
    this.f.emit(i32.store(claim, this.warpFirst, CLAIM.who), i32.store(claim, this.when, CLAIM.when));
  }
}

function eachClaim(f: FunctionBuilder, region: I64, head: I64, body: (claim: I64) => void): I64 {
  const claim = f.let("i64", head);
  f.count(0, countOf(head), 1, () => {
    body(claim);
    f.set(claim, i64.add(claim, RegionCells.claimStride.load(region)));
  });
  return claim;
}

/** Writes a stripe's claims into its cells. */
const spill = (module: ModuleBuilder): Callable =>
  module.function("stripe.spill", { region: "i64", stripe: "i64" }, undefined, (f, { region, stripe }) => {
    eachClaim(f, region, f.let("i64", headOf(region, stripe)), (claim) => {
      const pattern = f.let("i32", patternOf(claim));
      const reads = f.let("i32", i32.and(pattern, PATTERN.reads));
      const cells = i64.select(reads, RegionCells.reads.load(region), RegionCells.writes.load(region));
      const first = f.let("i64", i64.add(cells, skewed(i64.mul(stripe, STRIPE.cells * CELL_BYTES))));
      const step = f.let("i32", i32.add(i32.and(i32.shr_u(pattern, PATTERN.stepShift), PATTERN.stepMask), 1));
      const behind = f.let("i32", i32.sub(i32.and(pattern, 2 ** PATTERN.stepShift - 1), STRIPE.cells));
      f.if(reads, () => f.emit(RegionCells.hasReads.store(region, 1)));
      f.if(cellsOf(claim), () =>
        f.eachBit(cellsOf(claim), (at) => {
          const lane = f.let("i32", i32.add(at, behind));
          f.if(i32.gt_u(step, 1), () => f.set(lane, i32.div_u(lane, step)));
          const who = i64.unsigned(i32.add(whoOf(claim), lane));
          f.emit(i64.store(element(first, at, CELL_BYTES), i64.or(who, i64.shl(i64.unsigned(whenOf(claim)), 32))));
        }),
      );
    });
  });

class Claims extends StripeView {
  /** Lane 0's cells start `behind` cells before the stripe. Runs `refuse` where only cells can tell, or hold it all. */
  add(stripe: I64, cells: I32, behind: I32, step: Operand<"i32">, refuse: () => void): void {
    const { f, plan, region } = this;
    const head = f.let("i64", headOf(region, stripe));
    const kind = plan.kind === "load" ? PATTERN.reads : 0;
    const pattern = f.let("i32", i32.add(behind, i32.shl(i32.sub(step, 1), PATTERN.stepShift), STRIPE.cells + kind));
    const write = (claim: I64): void => {
      this.stamp(claim);
      f.emit(i32.store(claim, cells, CLAIM.cells), i32.store16(claim, pattern, CLAIM.pattern));
    };
    const stamp = i64.or(i64.unsigned(this.warpFirst), i64.shl(i64.unsigned(this.when), 32));
    const refused = f.let("i32", 1);
    f.block((skip) => {
      if (plan.space === "global") f.if(isContended(plan), () => skip(this.isSpilled(head)));
      this.lock(head);
      f.block((done) => {
        f.if(this.isStale(head), () => {
          write(head);
          f.emit(i32.store8(head, 1, CLAIM.count));
          f.set(refused, 0);
          done(1);
        });
        done(i32.eq(countOf(head), SPILLED));
        const [place, replaced] = [f.let("i64", 0), f.let("i32", 0)];
        const isOfKind = (claim: I64): I32 => i32.eq(i32.and(patternOf(claim), PATTERN.reads), kind);
        const isAlike = (claim: I64): I32 =>
          i32.and(i64.eq(i64.load(claim, CLAIM.who), stamp), i32.eq(patternOf(claim), pattern));
        const next = eachClaim(f, region, head, (claim) =>
          f.if(
            isAlike(claim),
            () => f.set(place, claim),
            () =>
              f.if(i32.and(cellsOf(claim), cells), () => {
                done(i32.eqz(this.follows(claim, pattern)));
                f.set(replaced, i32.or(replaced, isOfKind(claim)));
              }),
          ),
        );
        f.if(i32.or(replaced, i64.eqz(place)), () =>
          eachClaim(f, region, head, (claim) => {
            f.if(isOfKind(claim), () => f.emit(i32.store(claim, i32.and(cellsOf(claim), i32.not(cells)), CLAIM.cells)));
            f.if(i32.and(i32.eqz(cellsOf(claim)), i64.eqz(place)), () => f.set(place, claim));
          }),
        );
        f.if(
          i64.eqz(place),
          () => {
            done(i32.eq(countOf(head), STRIPE.claims));
            f.emit(i32.store8(head, i32.add(countOf(head), 1), CLAIM.count));
            write(next);
          },
          () => {
            const kept = f.let("i32", cellsOf(place));
            write(place);
            f.emit(i32.store(place, i32.or(kept, cells), CLAIM.cells));
          },
        );
        f.set(refused, 0);
      });
      this.unlock(head);
    });
    f.rarely(refused, refuse);
  }

  /** Whether each lane comes after the claim's access to its cell. */
  private follows(claim: I64, pattern: I32): I32 {
    const sameLanes = i32.eqz(i32.and(i32.xor(patternOf(claim), pattern), PATTERN.reads - 1));
    const inWarp = i32.or(sameLanes, i32.lt_u(whenOf(claim), WarpEpochs.lastSync.load(this.warp)));
    const byBarrier = i32.and(this.isOfBlock(claim), i32.lt_u(whenOf(claim), this.lastBarrier));
    const isOrdered = i32.or(i32.and(i32.eq(whoOf(claim), this.warpFirst), inWarp), byBarrier);
    return this.plan.cached ? i32.and(isOrdered, i32.ne(i32.and(patternOf(claim), PATTERN.reads), 0)) : isOrdered;
  }
}

const LANES_AT = { site: "i64", mask: "i32", region: "i64", offset: "i64" } as const;

/** The first of the lanes is at `offset`, and each lane is one value after the last. Returns those that are left. */
export const claimRow = (module: ModuleBuilder, plan: CellPlan): Callable<"i32"> =>
  module.function(`claim.row.${cellPlanName(plan)}`, LANES_AT, "i32", (f, { site, mask, region, offset }) => {
    const claims = new Claims(module, f, plan, site, region);
    f.if(i32.eqz(claims.isOneCell()), () => f.return(mask));
    const cell = f.let("i64", i64.shr_u(offset, Math.log2(plan.bytes)));
    const stripe = f.let("i64", stripeOf(cell));
    const at = f.let("i32", i32.and(i32.wrap(cell), STRIPE.cells - 1));
    const left = f.let("i32", 0);
    const [behind, first] = [f.let("i32", i32.sub(i32.ctz(mask), at)), f.let("i32", i32.ctz(mask))];
    const cells = f.let("i32", i32.shl(i32.shr_u(mask, first), at));
    const lanes = f.let("i32", i32.shl(i32.shr_u(cells, at), first));
    f.loop((repeatIf) => {
      claims.add(stripe, cells, behind, 1, () => f.set(left, i32.or(left, lanes)));
      f.set(mask, i32.xor(mask, lanes));
      f.if(i32.eqz(mask), () => f.return(left));
      f.set(stripe, i64.add(stripe, 1));
      f.set(behind, i32.add(behind, STRIPE.cells));
      f.set(lanes, mask);
      f.set(cells, i32.shr_u(mask, behind));
      repeatIf(1);
    });
  });

/** The same for an unbroken row of lanes that are `step` cells apart, and may each take several. */
const claimComb = (module: ModuleBuilder, plan: CellPlan): Callable<"i32"> =>
  module.function(`claim.comb.${cellPlanName(plan)}`, { ...LANES_AT, step: "i32" }, "i32", (f, operands) => {
    const { site, mask, region, offset, step } = operands;
    const claims = new Claims(module, f, plan, site, region);
    const width = f.let("i32", i32.shr_u(plan.bytes, claims.granule));
    const [teeth, covered] = [f.let("i32", 1), f.let("i32", step)];
    f.loop((repeatIf) => {
      f.set(teeth, i32.or(teeth, i32.shl(teeth, covered)));
      f.set(covered, i32.shl(covered, 1));
      repeatIf(i32.lt_u(covered, STRIPE.cells));
    });
    const comb = f.let("i32", i32.mul(teeth, lowBits(width)));
    const cell = f.let("i64", i64.shr_u(offset, i64.unsigned(claims.granule)));
    // A thread's cells are counted from a multiple of the step, so that its accesses to each of them share a pattern.
    const phase = f.let("i32", i32.rem_u(i32.wrap(cell), step));
    const left = f.let("i32", 0);
    f.loop((repeatIf) => {
      const [first, at] = [f.let("i32", i32.ctz(mask)), f.let("i32", i32.and(i32.wrap(cell), STRIPE.cells - 1))];
      const fitting = f.let("i32", i32.popcnt(i32.shl(teeth, at)));
      const lanes = f.let("i32", i32.and(mask, i32.shl(lowBits(fitting), first)));
      const length = f.let("i32", i32.mul(i32.popcnt(lanes), step));
      const cells = f.let("i32", i32.shl(i32.and(comb, lowBits(i32.add(i32.sub(length, step), width))), at));
      const behind = i32.sub(i32.add(i32.mul(first, step), phase), at);
      claims.add(stripeOf(cell), cells, behind, step, () => f.set(left, i32.or(left, lanes)));
      f.set(cell, i64.add(cell, i64.unsigned(length)));
      f.set(mask, i32.xor(mask, lanes));
      repeatIf(mask);
    });
    f.return(left);
  });

/** For lanes at `origin` plus the words of `Worker.offsets`, which may turn out to be evenly spaced. */
export const claimLanes = (module: ModuleBuilder, plan: CellPlan): Callable<"i32"> =>
  module.function(`claim.lanes.${cellPlanName(plan)}`, LANES_AT, "i32", (f, { site, mask, region, offset: origin }) => {
    const giveUpIf = (condition: I32): void => f.if(condition, () => f.return(mask));
    const [first, last] = [f.let("i32", i32.ctz(mask)), f.let("i32", lastLane(mask))];
    const span = f.let("i32", i32.sub(distanceOf(last), distanceOf(first)));
    giveUpIf(i32.gt_u(span, (LANES - 1) * PATTERN.longestStep * plan.bytes));
    const granule = f.let("i32", granuleOf(plan, region));
    giveUpIf(i32.gt_u(granule, Math.log2(plan.bytes)));
    const [gap, gaps] = [f.let("i32", plan.bytes), f.let("i32", i32.sub(last, first))];
    f.if(i32.ne(span, i32.mul(gaps, plan.bytes)), () => f.set(gap, i32.div_u(span, gaps)));
    const step = f.let("i32", i32.shr_u(gap, granule));
    giveUpIf(i32.or(i32.lt_u(gap, plan.bytes), i32.gt_u(step, PATTERN.longestStep)));
    const isRow = f.let("i32", i32.and(i32.eq(step, 1), i32.eq(gap, plan.bytes)));
    giveUpIf(i32.eqz(i32.or(isRow, i32.eq(i32.popcnt(mask), i32.add(gaps, 1)))));
    const apart = f.let("v128", i32x4.splat(gap));
    const start = f.let("v128", i32x4.splat(i32.sub(distanceOf(first), i32.mul(first, gap))));
    const astray = f.let("i32", 0);
    Chunk.each(f, mask, LANES, (chunk) => {
      const [offsets] = chunk.load(worker, Worker.offsets.offset, "b32");
      chunk.gather(astray, i32x4.ne(offsets, i32x4.add(start, i32x4.mul(chunk.laneIds(), apart))));
    });
    giveUpIf(i32.and(astray, mask));
    const offset = f.let("i64", placeOf(origin, first));
    f.if(isRow, () => f.return(claimRow(module, plan)(site, mask, region, offset)));
    f.return(claimComb(module, plan)(site, mask, region, offset, step));
  });
