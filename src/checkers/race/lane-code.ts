/** The generated code that keeps race cells. It settles every ordinary case, and calls out only for a conflict. */

import type { AccessCode } from "../../compiler/hooks.ts";
import { Chunk } from "../../compiler/lower/chunk.ts";
import { CURRENT, callOut, laneBit, lastLane, placeOf } from "../../compiler/support/current.ts";
import { LANES, PLANE, Site, Worker } from "../../machine/abi.ts";
import { WarpEpochs } from "../../services/order/layout.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, type Statement } from "../../wasm/wat.ts";
import { Clash, SPREAD_MASK, Spread, STRENGTH_MASK, STRENGTHS, STRONG } from "./cell.ts";
import { type CellPlan, cellPlanName } from "./cell-view.ts";
import { CALLOUTS } from "./judge.ts";
import { Anywhere, PRECEDENTS, Precedent, PrivateGroups, RegionCells, SiteGroup, WarpPrecedents } from "./layout.ts";
import { StripeView } from "./stripe-code.ts";

const { worker } = CURRENT;
const WHO_AND_HOW = (BigInt(STRENGTH_MASK | SPREAD_MASK) << 32n) | 0xffff_ffffn;
const whoOf = (cell: I64): I32 => i32.wrap(cell);
const whenOf = (cell: I64): I32 => i32.wrap(i64.shr_u(cell, 32));
const spreadOf = (cell: I64): I32 => i32.and(whenOf(cell), SPREAD_MASK);
const strengthOf = (when: I32): I32 => i32.and(when, STRENGTH_MASK);
const isStrong = (when: I32): I32 => i32.ne(i32.and(when, STRONG), 0);

/** No check is needed for a load that no other thread's write can meet, an atomic that meets only its like, or a thread's own bytes. */
export function needsRaceCheck({ plan: { space, kind }, site }: AccessCode, region: I64): I32 {
  if (space !== "global") return i32.eqz(i32.and(SiteGroup.load(site), PrivateGroups.load(worker)));
  if (kind === "store") return i32.eqz(RegionCells.isPrivate.load(region));
  if (kind === "atomic") return i32.eqz(RegionCells.onlyAtomics.load(region));
  return i32.or(RegionCells.written.load(region), Anywhere.written.load(worker));
}

/** Checks one lane's access at a time. */
class Cells extends StripeView {
  /** Records one lane's access to one cell, unless something stands against it that `settle` must judge. */
  recordLane(lane: I32, offset: I64, stop: () => void): void {
    const { f, plan } = this;
    const giveUp = (): void => {
      this.leave();
      stop();
    };
    const index = f.let("i64", this.onlyCellOffset(offset));
    const me = f.let("i32", this.threadNumber(lane));
    const cellIn = (cells: I64): I64 => f.let("i64", i64.load(i64.add(cells, index)));
    // Once a thread has made a plain write, every other worker's access to the cell conflicts with that one.
    const hasWritten = (): I32 => i64.eq(i64.and(cellIn(this.writes), WHO_AND_HOW), i64.unsigned(me));
    if (plan.kind === "store" && plan.space === "global") f.if(i32.eqz(hasWritten()), () => this.enter(index));
    else this.enter(index);
    if (plan.cached) f.if(i32.eqz(this.isForgotten(cellIn(this.writes))), giveUp);
    else if (plan.kind === "load") this.ifConflicting(cellIn(this.writes), me, giveUp);
    else f.if(this.hasReads, () => this.ifConflicting(cellIn(this.reads), me, giveUp));
    const pointer = f.let("i64", i64.add(this.ownCells(), index));
    const cell = f.let("i64", i64.load(pointer));
    f.block((done) => {
      this.ifConcurrent(cell, me, () => {
        if (plan.kind === "store") return f.if(i32.eqz(this.hasPrecedent(cell, me)), giveUp);
        f.if(i32.eqz(this.mayJoin(cell)), giveUp);
        this.update(pointer, cell, this.widened(cell, me));
        done(1);
      });
      if (plan.kind === "atomic") f.if(i32.eqz(i32.or(this.isForgotten(cell), isStrong(whenOf(cell)))), giveUp);
      f.emit(i64.store(pointer, this.cellOf(me)));
    });
  }

  /** Takes from `mask` the leading lanes whose cells already stand for all such reads or atomics, from anywhere. */
  skipCovered(mask: I32, offsetOf: (lane: I32) => I64, whenAll: () => void): void {
    const { f, plan } = this;
    const widest = plan.space === "shared" ? Spread.block : Spread.grid;
    const covering = f.let("i32", i32.or(strengthOf(this.when), widest));
    f.block((stop) => {
      if (plan.kind === "atomic" && plan.space !== "shared") stop(i32.ne(strengthOf(this.when), STRENGTHS.device));
      f.loop((repeatIf) => {
        const index = f.let("i64", this.onlyCellOffset(offsetOf(i32.ctz(mask))));
        const cellIn = (cells: I64): I64 => f.let("i64", i64.load(i64.add(cells, index)));
        const own = cellIn(this.ownCells());
        stop(i32.ne(i32.and(whenOf(own), STRENGTH_MASK | SPREAD_MASK), covering));
        stop(this.isForgotten(own));
        const others = plan.kind === "load" ? this.writes : this.reads;
        f.if(this.hasReads, () => stop(i32.eqz(this.isForgotten(cellIn(others)))));
        f.set(mask, i32.and(mask, i32.sub(mask, 1)));
        repeatIf(mask);
      });
      whenAll();
    });
  }

  /** Judges one cell in full, and updates it. */
  settle(lane: I32, offset: I64, silent: I32, conflict: (cell: I64, circumstances: I32) => Statement): void {
    const { f, plan } = this;
    const index = f.let("i64", this.cellOffset(offset));
    const me = f.let("i32", this.threadNumber(lane));
    const [writePointer, readPointer] = [this.writes, this.reads].map((cells) => f.let("i64", i64.add(cells, index)));
    this.enter(index);
    const written = f.let("i64", i64.load(writePointer));
    const read = f.let("i64", 0);
    f.if(this.hasReads, () => f.set(read, i64.load(readPointer)));
    const [afterWrite, afterRead] = [written, read].map((cell) => this.isOrdered(cell, me, lane));
    const writeAgrees = plan.cached ? this.isForgotten(written) : i32.or(afterWrite, this.isCompatible(written));
    const writeClashes = f.let("i32", i32.eqz(writeAgrees));
    const readClashes = f.let("i32", plan.kind === "load" ? 0 : i32.eqz(i32.or(afterRead, this.isCompatible(read))));
    const sameValue = (excused: I32): I32 => i32.select(excused, Clash.sameValue, 0);
    const harmless = plan.kind === "load" ? this.isAmongWriters(written, me) : silent;
    const report = (): void => {
      this.leave();
      const tell = (cell: I64, circumstances: I32): void => {
        const emit = (): void => f.emit(conflict(cell, circumstances));
        if (plan.cached) emit();
        else f.if(i32.eqz(this.hasPrecedent(cell, me)), emit);
      };
      f.if(writeClashes, () => tell(written, i32.or(Clash.withWrite, sameValue(harmless))));
      f.if(readClashes, () => tell(read, sameValue(i32.and(silent, i32.eqz(this.isForgotten(written))))));
    };

    const mine = this.cellOf(me);
    const strong = f.let("i32", isStrong(this.when));
    if (plan.kind === "load") {
      // A plain read conflicts with more than a strong one does, so of the two it is the one kept.
      const replaces = i32.or(afterRead, i32.gt_u(isStrong(whenOf(read)), strong));
      const kept = i64.select(i32.eq(isStrong(whenOf(read)), strong), this.widened(read, me), read);
      this.update(readPointer, read, i64.select(replaces, mine, kept));
      return report();
    }
    f.if(readClashes, () => f.emit(i64.store(readPointer, 0)));
    // The next atomic may not be ordered after a plain write, so that moves to the cell of reads, where atomics look too.
    const outlasts = i32.and(strong, i32.eqz(i32.or(isStrong(whenOf(written)), this.isForgotten(written))));
    const joins = i32.and(i32.eqz(afterWrite), i32.eq(isStrong(whenOf(written)), strong), i32.or(strong, silent));
    f.if(outlasts, () => {
      f.emit(i64.store(readPointer, written), RegionCells.hasReads.store(this.region, 1));
    });
    this.update(writePointer, written, i64.select(joins, this.widened(written, me), mine));
    report();
  }

  /** Leaves an unchanged cell alone, so that workers do not fight over its cache line. */
  private update(pointer: I64, before: I64, value: I64): void {
    const after = this.f.let("i64", value);
    this.f.if(i64.ne(after, before), () => this.f.emit(i64.store(pointer, after)));
  }

  private cellOf(me: I32): I64 {
    return i64.or(i64.unsigned(me), i64.shl(i64.unsigned(this.when), 32));
  }

  private inBlock(cell: I64): I32 {
    return i32.lt_u(i32.sub(whoOf(cell), this.blockFirst), this.blockThreads);
  }

  private onlyInBlock(cell: I64): I32 {
    return i32.and(this.inBlock(cell), i32.ne(spreadOf(cell), Spread.grid));
  }

  /** Any one of these orders the cell before every access that is still to come. */
  private reasonsToForget(cell: I64): I32[] {
    if (this.plan.space !== "shared") return [i32.lt_u(whoOf(cell), this.launchFirst)];
    return [i32.lt_u(whenOf(cell), this.lastBarrier), i32.eqz(this.inBlock(cell))];
  }

  private isForgotten(cell: I64): I32 {
    return i32.or(...this.reasonsToForget(cell));
  }

  /** Runs `then` unless the cell is this thread's own, or a barrier, a sync of its whole warp or the start of the launch has followed it. */
  private ifConcurrent(cell: I64, me: I32, then: () => void): void {
    this.f.block((ordered) => {
      for (const reason of this.reasonsToForget(cell)) ordered(reason);
      ordered(i64.eq(i64.and(cell, (BigInt(SPREAD_MASK) << 32n) | 0xffff_ffffn), i64.unsigned(me)));
      if (this.plan.space !== "shared")
        ordered(i32.and(this.onlyInBlock(cell), i32.lt_u(whenOf(cell), this.lastBarrier)));
      const inWarp = i32.and(
        i32.lt_u(i32.sub(whoOf(cell), this.warpFirst), LANES),
        i32.le_u(spreadOf(cell), Spread.warp),
      );
      ordered(i32.and(inWarp, i32.lt_u(whenOf(cell), WarpEpochs.lastSync.load(this.warp))));
      then();
    });
  }

  private ifConflicting(cell: I64, me: I32, then: () => void): void {
    this.ifConcurrent(cell, me, () => this.f.if(i32.eqz(this.hasPrecedent(cell, me)), then));
  }

  private hasPrecedent(cell: I64, me: I32): I32 {
    const other = this.f.let("i32", i32.shr_u(whoOf(cell), 5));
    const entry = this.f.let(
      "i64",
      element(WarpPrecedents.address(this.warp), i32.and(other, PRECEDENTS.count - 1), PRECEDENTS.bytes),
    );
    return i32.and(
      i32.eq(Precedent.warp.load(entry), other),
      i32.lt_u(whenOf(cell), Precedent.bound.load(entry)),
      i32.shr_u(Precedent.theirs.load(entry), whoOf(cell)),
      i32.shr_u(Precedent.mine.load(entry), me),
    );
  }

  /** Also knows partial warp syncs, and that before sm_70 a warp's instructions run in order. */
  private isOrdered(cell: I64, me: I32, lane: I32): I32 {
    const { f, warp } = this;
    const ordered = f.let("i32", 1);
    this.ifConcurrent(cell, me, () => f.set(ordered, 0));
    const other = f.let("i32", i32.sub(whoOf(cell), this.warpFirst));
    f.if(i32.and(i32.eqz(ordered), i32.lt_u(other, 32), i32.le_u(spreadOf(cell), Spread.warp)), () => {
      const when = f.let("i32", whenOf(cell));
      const pair = i32.load(element(element(warp, lane, PLANE), other, 4), WarpEpochs.pairs.offset);
      const byPair = i32.and(i32.ne(WarpEpochs.lastPartialSync.load(warp), 0), i32.lt_u(when, pair));
      const inLockstep = i32.and(Worker.lockstep.load(worker), i32.ne(i32.and(when, ~SPREAD_MASK), this.when));
      f.set(ordered, i32.or(byPair, inLockstep));
    });
    return ordered;
  }

  private isCompatible(cell: I64): I32 {
    const [theirs, mine] = [strengthOf(whenOf(cell)), strengthOf(this.when)];
    const bothStrong = isStrong(i32.and(theirs, mine));
    return i32.and(bothStrong, i32.or(i32.eq(i32.and(theirs, mine), STRENGTHS.device), this.onlyInBlock(cell)));
  }

  private distanceTo(cell: I64, me: I32): I32 {
    const sameWarp = i32.lt_u(i32.xor(whoOf(cell), me), 32);
    return i32.select(sameWarp, Spread.warp, i32.select(this.inBlock(cell), Spread.block, Spread.grid));
  }

  /** Whether the cell stands for plain writes of one value, by threads all around this one. */
  private isAmongWriters(cell: I64, me: I32): I32 {
    return i32.and(i32.eqz(isStrong(whenOf(cell))), i32.ge_u(spreadOf(cell), this.distanceTo(cell, me)));
  }

  /** Whether a concurrent cell of reads or atomics can stand for this one too. No warp sync may have come between. */
  private mayJoin(cell: I64): I32 {
    const { warp } = this;
    const when = whenOf(cell);
    const inWarp = i32.and(i32.lt_u(i32.sub(whoOf(cell), this.warpFirst), 32), i32.le_u(spreadOf(cell), Spread.warp));
    const earlier = i32.or(i32.lt_u(when, WarpEpochs.now.load(warp)), Worker.lockstep.load(worker));
    return i32.and(
      i32.eq(strengthOf(when), strengthOf(this.when)),
      i32.eqz(i32.and(inWarp, earlier, i32.ne(i32.and(when, ~SPREAD_MASK), this.when))),
      this.plan.kind === "atomic" ? this.isCompatible(cell) : 1,
    );
  }

  private widened(cell: I64, me: I32): I64 {
    const { f } = this;
    const apart = f.let("i32", this.distanceTo(cell, me));
    const widest = f.let("i32", i32.max(apart, spreadOf(cell)));
    return i64.or(i64.and(cell, ~(BigInt(SPREAD_MASK) << 32n)), i64.shl(i64.unsigned(widest), 32));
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
    const recorded = kind === "load" ? withoutRepeats(f, mask) : mask;
    f.eachBit(recorded, (lane) =>
      cells.recordLane(lane, offsetOf(lane), () => f.return(i32.and(mask, i32.sub(0, laneBit(lane))))),
    );
    cells.leave();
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
    f.if(i32.eqz(cells.isOneCell()), giveUp);
    cells.skipCovered(
      f.let("i32", 1),
      () => offset,
      () => f.return(i32.const(1)),
    );
    for (const lane of [i32.ctz(mask), lastLane(mask)]) cells.recordLane(lane, offset, giveUp);
    cells.leave();
    f.return(i32.const(1));
  });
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
      const place = [Site.index.load(site), cells.threadNumber(lane), i64.toNumber(region), i64.toNumber(offset)];
      const conflict = callOut(module, CALLOUTS.conflict);
      cells.settle(lane, offset, silent, (cell, circumstances) =>
        conflict(...place, whoOf(cell), whenOf(cell), circumstances),
      );
      f.set(offset, i64.add(offset, i64.unsigned(i32.shl(1, cells.granule))));
      repeatIf(i64.lt_u(offset, end));
    });
  });
}
