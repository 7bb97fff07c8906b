import { CURRENT } from "../../compiler/support/current.ts";
import { LANES, Worker } from "../../machine/abi.ts";
import { WarpEpochs } from "../../services/order/layout.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, type V128, v128 } from "../../wasm/wat.ts";
import { CELL_BYTES, SKEW, SPREAD_MASK, Spread, STRENGTH_MASK } from "./cell.ts";
import { type CellPlan, cellPlanName, skewed } from "./cell-view.ts";
import { StripeView } from "./stripe-code.ts";

const { splat } = i32x4;

/** Four cells, with their words sorted into two vectors. */
interface Four {
  who: V128;
  when: V128;
}

const spreadOf = ({ when }: Four): V128 => v128.and(when, splat(SPREAD_MASK));

/** What `lane-code.ts` does for one lane, for neighbouring lanes on neighbouring cells, four at a time, on one worker. */
class CellRun extends StripeView {
  record(first: I32, count: I32, offset: I64, giveUp: () => void): void {
    const { f, plan } = this;
    const index = f.let("i64", this.onlyCellOffset(offset));
    const last = f.let("i64", element(index, i32.sub(count, 1), CELL_BYTES));
    f.if(i64.ge_u(i64.xor(index, last), 2 ** SKEW.pageShift), giveUp);
    this.enter(index);
    this.enter(last);
    f.set(index, skewed(index));
    const me = f.let("v128", i32x4.add(splat(this.threadNumber(first)), i32x4.const(0, 1, 2, 3)));
    const mine = { who: me, when: f.let("v128", splat(this.when)) };
    f.count(0, count, 4, () => {
      const at = (cells: I64): I64 => f.let("i64", i64.add(cells, index));
      const refuseConcurrent = (cells: I64): void =>
        f.if(v128.any_true(this.concurrent(this.load(at(cells)), me)), giveUp);
      if (plan.cached) f.if(v128.any_true(i32x4.ge_u(this.load(at(this.writes)).who, splat(this.launchFirst))), giveUp);
      else refuseConcurrent(this.writes);
      if (plan.kind === "load") this.recordReads(at(this.reads), mine, giveUp);
      else {
        f.if(this.hasReads, () => refuseConcurrent(this.reads));
        this.store(at(this.writes), mine);
      }
      f.set(index, i64.add(index, 32));
      f.set(me, i32x4.add(me, splat(4)));
    });
  }

  /** A cell of concurrent reads keeps its thread, and is widened to take in this one. */
  private recordReads(pointer: I64, mine: Four, giveUp: () => void): void {
    const { f } = this;
    const old = this.load(pointer);
    const concurrent = f.let("v128", this.concurrent(old, mine.who));
    const join = (): void => {
      const inWarp = f.let("v128", i32x4.lt_u(i32x4.sub(old.who, splat(this.warpFirst)), splat(LANES)));
      f.if(v128.any_true(v128.and(concurrent, this.cannotJoin(old, inWarp))), giveUp);
      // A true lane is -1, and each step nearer is one less.
      const distance = i32x4.add(splat(Spread.grid), v128.not(this.elsewhere(old)), inWarp);
      const widened = i32x4.max_u(old.when, v128.or(v128.and(old.when, splat(~SPREAD_MASK)), distance));
      const who = f.let("v128", v128.bitselect(old.who, mine.who, concurrent));
      const when = f.let("v128", v128.bitselect(widened, mine.when, concurrent));
      const changes = v128.or(v128.xor(who, old.who), v128.xor(when, old.when));
      f.if(v128.any_true(changes), () => this.store(pointer, { who, when }));
    };
    f.if(v128.any_true(concurrent), this.plan.lists ? giveUp : join, () => this.store(pointer, mine));
  }

  private cannotJoin(cells: Four, inWarp: V128): V128 {
    const differences = this.f.let("v128", v128.xor(cells.when, splat(this.when)));
    const differsIn = (bits: number): V128 => i32x4.ne(v128.and(differences, splat(bits)), v128.zero);
    const lockstep = splat(i32.sub(0, Worker.lockstep.load(CURRENT.worker)));
    const earlier = v128.or(i32x4.lt_u(cells.when, splat(WarpEpochs.now.load(this.warp))), lockstep);
    const onlyInWarp = v128.and(inWarp, i32x4.le_u(spreadOf(cells), splat(Spread.warp)));
    return v128.or(differsIn(STRENGTH_MASK), v128.and(onlyInWarp, earlier, differsIn(~SPREAD_MASK)));
  }

  private concurrent(cells: Four, me: V128): V128 {
    const { who, when } = cells;
    const spread = this.f.let("v128", spreadOf(cells));
    const isMine = i32x4.eq(v128.or(v128.xor(who, me), spread), v128.zero);
    const sinceBarrier = i32x4.ge_u(when, splat(this.lastBarrier));
    const remembered =
      this.plan.space === "shared"
        ? v128.andnot(sinceBarrier, this.elsewhere(cells))
        : v128.and(
            i32x4.ge_u(who, splat(this.launchFirst)),
            v128.or(this.elsewhere(cells), sinceBarrier, i32x4.eq(spread, splat(Spread.grid))),
          );
    return v128.andnot(remembered, isMine);
  }

  private elsewhere({ who }: Four): V128 {
    return i32x4.ge_u(i32x4.sub(who, splat(this.blockFirst)), splat(this.blockThreads));
  }

  private load(pointer: I64): Four {
    const [low, high] = [0, 16].map((at) => this.f.let("v128", v128.load(pointer, at)));
    return {
      who: this.f.let("v128", i32x4.shuffle(low, high, [0, 2, 4, 6])),
      when: this.f.let("v128", i32x4.shuffle(low, high, [1, 3, 5, 7])),
    };
  }

  private store(pointer: I64, { who, when }: Four): void {
    this.f.emit(
      v128.store(pointer, i32x4.shuffle(who, when, [0, 4, 1, 5])),
      v128.store(pointer, i32x4.shuffle(who, when, [2, 6, 3, 7]), 16),
    );
  }
}

/** Returns 0 if the lanes must go one by one. */
export function recordRun(module: ModuleBuilder, plan: CellPlan): Callable<"i32"> {
  const parameters = { site: "i64", region: "i64", offset: "i64", first: "i32", count: "i32" } as const;
  return module.function(
    `record.run.${cellPlanName(plan)}`,
    parameters,
    "i32",
    (f, { site, region, offset, first, count }) => {
      const cells = new CellRun(module, f, plan, site, region);
      const giveUp = (): void => f.return(i32.const(0));
      f.if(i32.eqz(cells.isOneCell()), giveUp);
      cells.record(first, count, offset, giveUp);
      f.return(i32.const(1));
    },
  );
}
