/** Where the lanes of an affine access lie, and how one that is known to be in bounds is performed. */
import { LANES, Region, Worker } from "../../machine/abi.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { isConstant, overreaching } from "../../wasm/expression.ts";
import { type I32, type I64, i32, i32x4, i64, lanesHolding, v128 } from "../../wasm/wat.ts";
import type { AccessCode, AccessHooks } from "../hooks.ts";
import { Chunk } from "../lower/chunk.ts";
import {
  type AccessPlan,
  elementIndexes,
  leaveIfBusy,
  loadElement,
  mayBeIdle,
  moveLane,
  planeOffset,
  registerBytes,
  registerType,
  wants,
} from "./access-plan.ts";
import { CURRENT, isOneRun, lastLane } from "./current.ts";
import { laneAccess, mayRun, performRun, runAccess } from "./lane-access.ts";
import { fetchAhead, moveRun, moveWideLanes, VECTOR } from "./move-run.ts";

/** `origin + scale·(index + x·X + y·Y)`, where the sum in brackets has 32 bits and no sign. */
export type AffineAddress = Record<"origin" | "scale", I64> & Record<"index" | "x" | "y", I32>;

/** The parts of it that are known; a helper takes the others last. */
export type KnownParts = Record<"scale" | "x" | "y", bigint | undefined>;

/** A warp's accesses within one region, once they are known to fit. */
export interface Pattern {
  region: I64;
  /** Lane 0's offset, even if it is inactive. */
  origin: I64;
  stepX: I64;
  stepY: I64;
}

const rowsOf = ({ rowLanes }: AccessPlan): number[] => Array.from({ length: LANES / rowLanes }, (_, row) => row);

/** Lanes that are a multiple of this apart crowd into a few sets of the processor's cache, which hold only some of them. */
const CROWDING_STEP = 1024;

/** Checks that record give up soonest. */
const soonestFirst = ({ checks }: AccessPlan): AccessHooks[] =>
  checks.toSorted((a, b) => Number(!a.recordsLoads) - Number(!b.recordsLoads));

/** How far below and above lane 0 a whole warp reaches. */
export function reachOf(f: FunctionBuilder, { rowLanes }: AccessPlan, stepX: I64, stepY: I64): { down: I64; up: I64 } {
  const sides = [i64.mul(stepX, rowLanes - 1), i64.mul(stepY, LANES / rowLanes - 1)].map((each) => f.let("i64", each));
  const [down, up] = [i64.min, i64.max].map((pick) => f.let("i64", i64.add(...sides.map((side) => pick(side, 0)))));
  return { down, up };
}

/** Fills `Worker.offsets`. */
export function spellOut({ module, f, plan: { rowLanes } }: AccessCode, { stepX, stepY }: Pattern): void {
  const spell = module.function("spellOut", { x: "i32", y: "i32" }, undefined, (f, { x, y }) => {
    const [across, down] = [i32.shl(x, 2), y].map((step) => f.let("v128", i32x4.splat(step)));
    const row = f.let("v128", i32x4.mul(Chunk.at(f, 0, rowLanes).laneIds(), i32x4.splat(x)));
    const offsets = f.let("v128", row);
    for (let lane = 0; lane < LANES; lane += 4) {
      f.emit(v128.store(CURRENT.worker, offsets, Worker.offsets.offset + 4 * lane));
      const endsRow = (lane + 4) % rowLanes === 0;
      if (endsRow) f.set(row, i32x4.add(row, down));
      f.set(offsets, endsRow ? row : i32x4.add(offsets, across));
    }
  });
  f.emit(spell(i32.wrap(stepX), i32.wrap(stepY)));
}

const mayStep = ({ scale, x }: KnownParts, bytes: number): boolean =>
  x === 0n ? bytes === 0 : scale === undefined || x === undefined || scale * x === BigInt(bytes);

/** Whether it is known that each row of the warp accesses neighbouring values. */
export const hasDenseRows = ({ scale, x }: KnownParts, { bytes }: AccessPlan): boolean =>
  scale !== undefined && x !== undefined && scale * x === BigInt(bytes);

/** Performs an access that has been announced, by the fastest way that the checkers allow, and returns from the function. */
export class Performance {
  private readonly rows: number[];

  constructor(
    private readonly code: AccessCode,
    private readonly known: KnownParts,
    private readonly pattern: Pattern,
    private readonly operands: { mask: I32; planes: I64; results: I64 },
  ) {
    this.rows = rowsOf(code.plan);
  }

  emit(): void {
    const { code, known, pattern } = this;
    const { module, f, plan, site } = code;
    const { mask, planes, results } = this.operands;
    if (mayRun(plan) && plan.space !== "local") {
      if (plan.kind === "load" && mayStep(known, 0)) f.if(i64.eqz(pattern.stepX), () => this.tryBroadcast());
      if (mayStep(known, plan.bytes)) f.if(i64.eq(pattern.stepX, plan.bytes), () => this.tryRuns());
    }
    if (isConstant(mask) && !hasDenseRows(known, plan) && mayBeIdle(plan)) {
      f.block((busy) => {
        const isTried = plan.rowLanes === LANES && plan.bytes >= 4;
        const [tried, others] = [true, false].map((has) =>
          soonestFirst(plan).filter((each) => Boolean(isTried && each.tryStrided) === has),
        );
        leaveIfBusy({ ...code, plan: { ...plan, checks: others } }, pattern.region, busy);
        for (const each of tried) each.tryStrided?.(code, pattern.region, pattern.origin, pattern.stepX, busy);
        this.moveStrided();
      });
    }
    spellOut(code, pattern);
    f.emit(laneAccess(module, plan)(site, mask, pattern.region, pattern.origin, planes, results));
    f.return();
  }

  private rowOffset(row: number): I64 {
    const { origin, stepY } = this.pattern;
    return this.code.f.let("i64", i64.add(origin, i64.mul(stepY, row)));
  }

  private pointerTo(offset: I64): I64 {
    return this.code.f.let("i64", i64.add(Region.data.load(this.pattern.region), offset));
  }

  private rowLanes(row: number): I64 {
    const { f, plan } = this.code;
    return f.let("i64", i64.add(this.operands.planes, row * plan.rowLanes * registerBytes(plan)));
  }

  /** For a whole warp. */
  private moveStrided(): void {
    const { module, f, plan } = this.code;
    const { region, origin, stepX, stepY } = this.pattern;
    const { rowLanes } = plan;
    const stretch = Math.min(rowLanes, plan.elements === 1 ? 8 : 4);
    const [pointer, lanes] = [this.pointerTo(origin), this.rowLanes(0)];
    fetchAhead(module, f, plan, region, origin, stepX);
    const [hop, laneHop] = [i64.mul(stepX, stretch), stretch * registerBytes(plan)].map((each) => f.let("i64", each));
    const hops = [
      [pointer, hop],
      [lanes, laneHop],
    ];
    this.everyOtherTimeIfCrowded(() => {
      for (const [place, by] of hops) {
        f.set(place, i64.add(place, i64.mul(by, LANES / stretch - 1)));
        f.set(by, i64.sub(0, by));
      }
    });
    f.count(stretch, LANES + 1, stretch, (end) => {
      const pointers = Array.from({ length: stretch }, (_, after) => i64.add(pointer, i64.mul(stepX, after)));
      if (plan.bytes >= VECTOR) moveWideLanes(f, plan, pointers, lanes);
      else for (const [after, own] of pointers.entries()) f.emit(...moveLane(plan, own, lanes, after));
      for (const [place, by] of hops) f.set(place, i64.add(place, by));
      if (rowLanes === LANES) return;
      f.if(i32.eqz(i32.and(end, rowLanes - 1)), () =>
        f.set(pointer, i64.add(pointer, i64.sub(stepY, i64.mul(stepX, rowLanes)))),
      );
    });
    f.return();
  }

  /** Going to and fro, an access begins with the lines that the one before has left in the cache. */
  private everyOtherTimeIfCrowded(goBack: () => void): void {
    const { f, plan } = this.code;
    const { scale, x } = this.known;
    const { stepX } = this.pattern;
    const isNever = scale !== undefined && x !== undefined && (scale * x) % BigInt(CROWDING_STEP) !== 0n;
    if (isNever || plan.rowLanes !== LANES) return;
    f.if(i32.and(i64.eqz(i64.and(stepX, CROWDING_STEP - 1)), i64.ne(stepX, 0)), () => {
      const goesBack = f.let("i32", i32.eqz(Worker.wentBack.load(CURRENT.worker)));
      f.emit(Worker.wentBack.store(CURRENT.worker, goesBack));
      f.if(goesBack, goBack);
    });
  }

  private tryBroadcast(): void {
    const { f, plan } = this.code;
    const offsets = this.rows.map((row) => this.rowOffset(row));
    const lanesOf = (row: number): I32 =>
      i32.and(this.operands.mask, (2 ** plan.rowLanes - 1) << (row * plan.rowLanes));
    const rows = offsets.map((offset, row) => ({ offset, lanes: lanesOf(row) }));
    f.block((notSo) => {
      for (const each of plan.checks) each.tryBroadcast?.(this.code, this.pattern.region, rows, notSo);
      for (const row of this.rows) {
        const [pointer, lanes] = [this.pointerTo(offsets[row]), this.rowLanes(row)];
        for (const index of elementIndexes(plan)) {
          const value = f.let("v128", lanesHolding(registerType(plan)).splat(loadElement(plan, pointer, index)));
          const vectors = (plan.rowLanes * registerBytes(plan)) / 16;
          for (let at = 0; at < vectors; at++) f.emit(v128.store(lanes, value, planeOffset(plan, index) + at * 16));
        }
      }
      f.return();
    });
  }

  private tryRuns(): void {
    const { module, f, plan, site } = this.code;
    const { mask, planes } = this.operands;
    const { region, stepY } = this.pattern;
    const offsets = this.rows.map((row) => this.rowOffset(row));
    const oneRow = this.rows.length === 1;
    const first = f.let("i32", oneRow ? i32.ctz(mask) : 0);
    const isWhole = !oneRow || isConstant(mask);
    const span = isWhole ? i32.const(plan.rowLanes) : f.let("i32", i32.sub(i32.add(lastLane(mask), 1), first));
    const starts = offsets.map((offset) => f.let("i64", i64.add(offset, i64.unsigned(i32.mul(first, plan.bytes)))));
    if (plan.kind === "load") {
      // Inactive lanes may receive anything, so a load that has nothing to record copies whole rows.
      f.block((notSo) => {
        const bytes = isWhole ? i64.const(plan.rowLanes * plan.bytes) : i64.unsigned(i32.mul(span, plan.bytes));
        for (const each of soonestFirst(plan)) each.tryCopy?.(this.code, region, starts, bytes, notSo);
        for (const row of this.rows)
          moveRun(f, plan, this.pointerTo(offsets[row]), this.rowLanes(row), plan.rowLanes, overreaching);
        for (const start of starts) fetchAhead(module, f, plan, region, start);
        f.return();
      });
    }
    if (plan.kind === "load" && !wants(plan, "recordsLoads")) return;
    f.block((notSo) => {
      notSo(oneRow ? i32.eqz(isOneRun(f, mask, first)) : i32.ne(mask, -1));
      // Rows that overlap must be stored lane by lane, to tell which lanes write equal values.
      if (!oneRow && plan.kind === "store") notSo(i64.lt_s(stepY, plan.rowLanes * plan.bytes));
      for (const row of this.rows) {
        const run = { region, offset: starts[row], first: i32.add(first, row * plan.rowLanes), count: span };
        if (this.rows.length <= 2 && isConstant(mask))
          performRun(this.code, { ...run, count: plan.rowLanes }, planes, () => notSo(1));
        else notSo(i32.eqz(runAccess(module, plan)(site, region, run.offset, run.first, span, planes)));
      }
      f.return();
    });
  }
}
