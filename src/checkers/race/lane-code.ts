/** The generated code that keeps race cells. It settles every ordinary case, and calls out only for a conflict. */

import type { AccessCode } from "../../compiler/hooks.ts";
import { Chunk } from "../../compiler/lower/chunk.ts";
import { CURRENT, laneBit, lastLane, placeOf, STRETCH } from "../../compiler/support/current.ts";
import { LANES, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, unlikely } from "../../wasm/wat.ts";
import { CELL_BYTES, Clash, SPREAD_MASK, Spread, STRENGTH_MASK, STRENGTHS } from "./cell.ts";
import { type CellPlan, cellPlanName, skewed } from "./cell-view.ts";
import { LOST, Outcome } from "./crowd.ts";
import { conflictWith, enlist, judgeCrowd } from "./crowd-code.ts";
import { Anywhere, PrivateGroups, RegionCells, SiteGroup } from "./layout.ts";
import { Ring } from "./member-code.ts";
import { cellOf, isStrong, OrderView, spreadOf, strengthOf, whenOf, whoOf, withoutSpread } from "./order-view.ts";
import { Recall, Recalling, Visit } from "./recall.ts";
import { PATTERN } from "./stripe.ts";

const { worker } = CURRENT;
const WHO_AND_HOW = (BigInt(STRENGTH_MASK | SPREAD_MASK) << 32n) | 0xffff_ffffn;

export const isPrivateShared = (site: I64): I32 => i32.and(SiteGroup.load(site), PrivateGroups.load(worker));

/**
 * No check is needed for a load that no other thread's write can meet, an atomic that meets only its like, a thread's own
 * bytes, or an access that follows a trace.
 */
export function needsRaceCheck({ plan: { space, kind }, site }: AccessCode, region: I64): I32 {
  if (space !== "global")
    return i32.eqz(i32.or(isPrivateShared(site), i32.eq(Recall.state.load(CURRENT.block), Recalling.following)));
  if (kind === "store") return i32.eqz(RegionCells.isPrivate.load(region));
  if (kind === "atomic") return i32.eqz(RegionCells.onlyAtomics.load(region));
  return i32.or(RegionCells.written.load(region), Anywhere.written.load(worker));
}

type Tell = (cell: I64, list: I32, circumstances: I32) => I32;

/** Checks one lane's access at a time. */
class Cells extends OrderView {
  /** Records an access to one cell, by a lane that stands for `lanes`, unless something is against it that `settle` must judge. */
  recordLane(lane: I32, lanes: I32, index: I64, stop: () => void): void {
    const { f, plan } = this;
    const giveUp = (): void => {
      this.leave();
      stop();
    };
    const me = f.let("i32", this.threadNumber(lane));
    const place = f.let("i64", skewed(index));
    const cellIn = (cells: I64): I64 => f.let("i64", i64.load(i64.add(cells, place)));
    const needPrecedent = (cell: I64): void => f.if(i32.eqz(this.hasPrecedent(cell, lanes)), giveUp);
    const needOrder = (cell: I64): void =>
      this.ifConcurrent(cell, me, () =>
        plan.lists && plan.kind !== "store"
          ? f.if(i32.eqz(this.isCompatible(cell)), () => needPrecedent(cell))
          : needPrecedent(cell),
      );
    // Once a thread has made a plain write, every other worker's access to the cell conflicts with that one.
    const hasWritten = (): I32 => i64.eq(i64.and(cellIn(this.writes), WHO_AND_HOW), i64.unsigned(me));
    if (plan.kind === "store" && plan.space === "global") f.if(i32.eqz(hasWritten()), () => this.enter(index));
    else this.enter(index);
    if (plan.cached) f.if(i32.eqz(this.isForgotten(cellIn(this.writes))), giveUp);
    else if (plan.kind === "load") needOrder(cellIn(this.writes));
    else f.if(this.hasReads, () => needOrder(cellIn(this.reads)));
    const pointer = f.let("i64", i64.add(this.ownCells(), place));
    const cell = f.let("i64", i64.load(pointer));
    f.block((done) => {
      this.ifConcurrent(cell, me, () => {
        if (plan.kind === "store") return needPrecedent(cell);
        f.if(i32.eqz(this.mayJoin(cell)), giveUp);
        this.list(pointer, cell, this.warpFirst, this.when, lanes);
        this.update(pointer, cell, this.widened(cell, cell, me));
        done(1);
      });
      if (plan.kind === "atomic") f.if(i32.eqz(i32.or(this.isForgotten(cell), isStrong(whenOf(cell)))), giveUp);
      f.emit(i64.store(pointer, cellOf(me, this.when)));
    });
  }

  /**
   * For a whole warp that comes back to cells which its lanes have written, and which no other thread has read.
   * Its lanes are `step` apart, or else at `Worker.offsets`.
   */
  rewriteOwn(origin: I64, step: I64 | undefined, whenAll: () => void): void {
    const { f } = this;
    f.block((notSo) => {
      const start = f.let("i64", this.onlyCellOffset(origin));
      const cellStep = step && f.let("i64", this.scaleToCells(step));
      const toReads = f.let("i64", i64.sub(this.reads, this.writes));
      const visit = (hasReads: boolean) => (): void =>
        f.count(0, LANES, STRETCH, (first) => {
          const words = f.let("i64", element(worker, first, 4));
          for (let after = 0; after < STRETCH; after++) {
            const distance = i64.signed(i32.load(words, Worker.offsets.offset + 4 * after));
            const index = cellStep ? start : f.let("i64", i64.add(start, this.scaleToCells(distance)));
            const pointer = f.let("i64", i64.add(this.writes, skewed(index)));
            const me = f.let("i64", i64.unsigned(i32.add(this.threadNumber(first), after)));
            notSo(unlikely(i64.ne(i64.and(i64.load(pointer), WHO_AND_HOW), me)));
            if (hasReads) {
              const read = f.let("i64", i64.load(i64.add(pointer, toReads)));
              f.if(i64.ne(i64.and(read, WHO_AND_HOW), me), () => notSo(i32.eqz(this.isForgotten(read))));
            }
            f.emit(i32.store(pointer, this.when, 4));
            if (cellStep) f.set(start, i64.add(start, cellStep));
          }
        });
      f.if(this.hasReads, visit(true), visit(false));
      whenAll();
    });
  }

  /** As `onlyCellOffset`, for a distance that may be negative. */
  private scaleToCells(distance: I64): I64 {
    const { bytes } = this.plan;
    return bytes <= CELL_BYTES
      ? i64.mul(distance, CELL_BYTES / bytes)
      : i64.shr_s(distance, Math.log2(bytes / CELL_BYTES));
  }

  /** Takes from `mask` the leading lanes whose cells already stand for all such reads or atomics, from anywhere. */
  skipCovered(mask: I32, offsetOf: (lane: I32) => I64, whenAll: () => void): void {
    const { f, plan } = this;
    const widest = plan.space === "shared" ? Spread.block : Spread.grid;
    const covering = f.let("i32", i32.or(strengthOf(this.when), widest));
    f.block((stop) => {
      if (plan.kind === "atomic" && plan.space !== "shared") stop(i32.ne(strengthOf(this.when), STRENGTHS.device));
      f.loop((repeatIf) => {
        const place = f.let("i64", skewed(f.let("i64", this.onlyCellOffset(offsetOf(i32.ctz(mask))))));
        const cellIn = (cells: I64): I64 => f.let("i64", i64.load(i64.add(cells, place)));
        const own = cellIn(this.ownCells());
        stop(i32.ne(i32.and(whenOf(own), STRENGTH_MASK | SPREAD_MASK), covering));
        stop(this.isForgotten(own));
        if (plan.lists) stop(i32.ne(i32.load(this.linkOf(i64.add(this.ownCells(), place))), LOST));
        const others = plan.kind === "load" ? this.writes : this.reads;
        f.if(this.hasReads, () => stop(i32.eqz(this.isForgotten(cellIn(others)))));
        f.set(mask, i32.and(mask, i32.sub(mask, 1)));
        repeatIf(mask);
      });
      whenAll();
    });
  }

  /** Judges one cell in full, and updates it. */
  settle(lane: I32, offset: I64, silent: I32, tell: Tell): void {
    const { f, plan } = this;
    const index = f.let("i64", this.cellOffset(offset));
    const me = f.let("i32", this.threadNumber(lane));
    const [writePointer, readPointer] = [this.writes, this.reads].map((cells) =>
      f.let("i64", i64.add(cells, skewed(index))),
    );
    this.enter(index);
    const written = f.let("i64", i64.load(writePointer));
    const read = f.let("i64", 0);
    f.if(this.hasReads, () => f.set(read, i64.load(readPointer)));
    const [writers, readers] = [this.listOf(writePointer, written), this.listOf(readPointer, read)];
    const [afterWrite, afterRead] = [written, read].map((cell) => this.isOrdered(cell, me, lane));
    const writeAgrees = plan.cached ? this.isForgotten(written) : i32.or(afterWrite, this.isCompatible(written));
    const writeClashes = f.let("i32", i32.eqz(writeAgrees));
    const sameValue = (excused: I32): I32 => i32.select(excused, Clash.sameValue, 0);
    const harmless = plan.kind === "load" ? this.isAmongWriters(written, me) : silent;
    const reportWrite = (): void => {
      this.leave();
      f.if(writeClashes, () => f.let("i32", tell(written, writers, i32.or(Clash.withWrite, sameValue(harmless)))));
    };

    const mine = f.let("i64", cellOf(me, this.when));
    const replace = (pointer: I64, cell: I64) => (): void => this.update(pointer, cell, mine);
    if (plan.kind === "load") {
      f.if(afterRead, replace(readPointer, read), () => this.join(readPointer, read, mine));
      return reportWrite();
    }
    const strong = f.let("i32", isStrong(this.when));
    const readClashes = f.let("i32", i32.eqz(i32.or(afterRead, this.isCompatible(read))));
    // The next atomic may not be ordered after plain reads, or after a plain write, which moves to the cell of reads.
    const readsOutlast = f.let(
      "i32",
      plan.lists && !plan.mbarrier ? i32.and(strong, i32.eqz(strengthOf(whenOf(read)))) : 0,
    );
    const outlasts = f.let(
      "i32",
      i32.and(strong, i32.eqz(i32.or(isStrong(whenOf(written)), this.isForgotten(written)))),
    );
    const joins = i32.and(i32.eqz(afterWrite), i32.eq(isStrong(whenOf(written)), strong), i32.or(strong, silent));
    f.if(i32.and(readClashes, i32.eqz(readsOutlast)), () => f.emit(i64.store(readPointer, 0)));
    f.if(outlasts, () => {
      f.emit(i64.store(readPointer, written), RegionCells.hasReads.store(this.region, 1));
      if (plan.lists) f.emit(i32.store(this.linkOf(readPointer), writers));
    });
    f.if(joins, () => this.join(writePointer, written, mine), replace(writePointer, written));
    reportWrite();
    // A cell names the weakest of its crowd.
    const arePolls = plan.signals ? i32.ne(strengthOf(whenOf(read)), STRENGTHS.plain) : i32.const(0);
    f.if(i32.and(readClashes, i32.eqz(arePolls)), () => {
      const outcome = f.let("i32", tell(read, readers, sameValue(i32.and(silent, i32.eqz(this.isForgotten(written))))));
      f.if(i32.and(readsOutlast, i32.eqz(outlasts), outcome, Outcome.recorded), () =>
        f.emit(i64.store(readPointer, 0)),
      );
    });
  }

  /** Makes a concurrent cell stand for this access too. A weaker access conflicts with more, so that is the one named. */
  private join(pointer: I64, cell: I64, mine: I64): void {
    const { f } = this;
    const [own, theirs] = [this.when, whenOf(cell)].map(this.plan.lists ? strengthOf : isStrong);
    const isWeaker = f.let("i32", i32.lt_u(own, theirs));
    const [named, other] = [i64.select(isWeaker, mine, cell), i64.select(isWeaker, withoutSpread(cell), mine)].map(
      (each) => f.let("i64", each),
    );
    this.list(pointer, cell, i32.and(whoOf(other), ~31), whenOf(other), laneBit(whoOf(other)));
    const widened = this.widened(named, cell, whoOf(mine));
    this.update(pointer, cell, this.plan.lists ? widened : i64.select(i32.eq(own, theirs), widened, named));
  }

  private linkOf(pointer: I64): I64 {
    const links = i64.add(this.reads, i64.sub(this.reads, this.writes));
    return i64.add(links, i64.shr_u(i64.sub(pointer, this.writes), 1));
  }

  private listOf(pointer: I64, cell: I64): I32 {
    if (!this.plan.lists) return i32.const(0);
    const head = this.f.let("i32", 0);
    this.f.if(spreadOf(cell), () => this.f.set(head, i32.load(this.linkOf(pointer))));
    return head;
  }

  private list(pointer: I64, cell: I64, warp: I32, when: I32, lanes: I32): void {
    if (!this.plan.lists) return;
    this.f.emit(
      i32.store(
        this.linkOf(pointer),
        enlist(this.module, new Ring(this.plan.space))(this.listOf(pointer, cell), warp, when, lanes),
      ),
    );
  }

  /** Leaves an unchanged cell alone, so that workers do not fight over its cache line. */
  private update(pointer: I64, before: I64, value: I64): void {
    const after = this.f.let("i64", value);
    this.f.if(i64.ne(after, before), () => this.f.emit(i64.store(pointer, after)));
  }

  /** Whether the cell stands for plain writes of one value, by threads all around this one. */
  private isAmongWriters(cell: I64, me: I32): I32 {
    return i32.and(i32.eqz(isStrong(whenOf(cell))), i32.ge_u(spreadOf(cell), this.distanceTo(cell, me)));
  }

  /** Whether a concurrent cell of reads or atomics can stand for this one too, and is not just earlier in lockstep. */
  private mayJoin(cell: I64): I32 {
    const when = whenOf(cell);
    const inLockstep = i32.and(
      Worker.lockstep.load(worker),
      this.onlyInWarp(cell),
      i32.ne(i32.and(when, ~SPREAD_MASK), this.when),
    );
    return i32.and(
      i32.eq(strengthOf(when), strengthOf(this.when)),
      i32.eqz(inLockstep),
      this.plan.kind === "atomic" ? this.isCompatible(cell) : 1,
    );
  }

  /** `named`, with a spread that takes in the cell's threads and this one. */
  private widened(named: I64, cell: I64, me: I32): I64 {
    const { f } = this;
    const apart = f.let("i32", this.distanceTo(cell, me));
    const widest = f.let("i32", i32.max(apart, spreadOf(cell)));
    return i64.or(withoutSpread(named), i64.shl(i64.unsigned(widest), 32));
  }
}

/** Of neighbouring lanes that load one address, the first two stand for all. */
function withoutRepeats(f: FunctionBuilder, mask: I32): I32 {
  const repeats = f.let("i32", 0);
  Chunk.each(f, mask, LANES, (chunk) => {
    const [own, before] = [0, -4].map((at) => chunk.load(worker, Worker.offsets.offset + at, "b32")[0]);
    chunk.gather(repeats, i32x4.eq(own, before));
  });
  f.set(repeats, i32.and(repeats, mask, i32.shl(mask, 1)));
  return f.let("i32", i32.and(mask, i32.not(i32.and(repeats, i32.shl(repeats, 1)))));
}

/** Records lanes in order up to the first that must be settled, and returns that one and those after it. */
export function recordLanes(module: ModuleBuilder, plan: CellPlan): Callable<"i32"> {
  const { kind } = plan;
  const parameters = { site: "i64", mask: "i32", region: "i64", origin: "i64" } as const;
  return module.function(`record.${cellPlanName(plan)}`, parameters, "i32", (f, { site, mask, region, origin }) => {
    const cells = new Cells(module, f, plan, site, region);
    f.if(i32.eqz(cells.isOneCell()), () => f.return(mask));
    const offsetOf = (lane: I32): I64 => placeOf(origin, lane);
    if (kind !== "store") cells.skipCovered(mask, offsetOf, () => f.return(mask));
    if (kind === "store" && plan.space === "global")
      f.if(i32.eq(mask, -1), () => cells.rewriteOwn(origin, undefined, () => f.return(i32.const(0))));
    const recorded = kind === "load" && !plan.lists ? withoutRepeats(f, mask) : mask;
    f.eachBit(recorded, (lane) =>
      cells.recordLane(lane, laneBit(lane), f.let("i64", cells.onlyCellOffset(offsetOf(lane))), () =>
        f.return(i32.and(mask, i32.sub(0, laneBit(lane)))),
      ),
    );
    cells.leave();
    f.return(i32.const(0));
  });
}

/** Records a whole warp's store, too far apart for claims, if each lane comes back to a cell of its own. Returns whether it has. */
export function recordRewrite(module: ModuleBuilder, plan: CellPlan): Callable<"i32"> {
  const parameters = { site: "i64", region: "i64", origin: "i64", step: "i64" } as const;
  return module.function(`rewrite.${cellPlanName(plan)}`, parameters, "i32", (f, { site, region, origin, step }) => {
    f.if(i64.le_u(step, PATTERN.longestStep * plan.bytes), () => f.return(i32.const(0)));
    const cells = new Cells(module, f, plan, site, region);
    f.if(cells.isOneCell(), () => cells.rewriteOwn(origin, step, () => f.return(i32.const(1))));
    f.return(i32.const(0));
  });
}

/**
 * Records a load of one address, and returns 0 if it must be settled. The first and the last lane stand for all:
 * only one of the two can be the thread that last wrote.
 */
export function recordBroadcast(module: ModuleBuilder, plan: CellPlan): Callable<"i32"> {
  const parameters = { site: "i64", mask: "i32", region: "i64", offset: "i64" } as const;
  return module.function(`broadcast.${cellPlanName(plan)}`, parameters, "i32", (f, { site, mask, region, offset }) => {
    const cells = new Cells(module, f, plan, site, region);
    const giveUp = (): void => f.return(i32.const(0));
    f.if(i32.gt_u(cells.granule, Math.log2(plan.bytes)), giveUp);
    f.if(cells.isOneCell(), () =>
      cells.skipCovered(
        f.let("i32", 1),
        () => offset,
        () => f.return(i32.const(1)),
      ),
    );
    const first = f.let("i64", cells.cellOffset(offset));
    f.count(0, i32.shr_u(plan.bytes, cells.granule), 1, (cell) => {
      const index = f.let("i64", element(first, cell, CELL_BYTES));
      for (const lane of [i32.ctz(mask), lastLane(mask)]) cells.recordLane(lane, mask, index, giveUp);
    });
    cells.leave();
    f.return(i32.const(1));
  });
}

function strikeFromTrace(f: FunctionBuilder): void {
  const { block } = CURRENT;
  f.if(i32.eq(Recall.state.load(block), Recalling.learning), () =>
    f.emit(Visit.site.store(Recall.last.load(block), 0), Recall.state.store(block, Recalling.off)),
  );
}

/** Settles every cell of one lane's access. */
export function settleAccess(module: ModuleBuilder, plan: CellPlan): Callable {
  const { bytes } = plan;
  const parameters = { site: "i64", lane: "i32", region: "i64", offset: "i64", silent: "i32" } as const;
  return module.function(`settle.${cellPlanName(plan)}`, parameters, undefined, (f, operands) => {
    const { site, lane, region, offset, silent } = operands;
    const cells = new Cells(module, f, plan, site, region);
    // An access narrower than the analysis foresaw would make its neighbours look like conflicts.
    f.if(i32.gt_u(cells.granule, Math.log2(bytes)), () => f.return());
    const end = f.let("i64", i64.add(offset, bytes));
    f.loop((repeatIf) => {
      cells.settle(lane, offset, silent, (cell, list, circumstances) => {
        if (plan.space === "shared") strikeFromTrace(f);
        return plan.lists && !plan.cached
          ? judgeCrowd(module, plan)(site, lane, region, offset, cell, list, circumstances)
          : conflictWith(module, site, cells.threadNumber(lane), region, offset, cell, circumstances);
      });
      f.set(offset, i64.add(offset, i64.unsigned(i32.shl(1, cells.granule))));
      repeatIf(i64.lt_u(offset, end));
    });
  });
}
