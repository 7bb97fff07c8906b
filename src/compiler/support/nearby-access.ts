/**
 * The usual scattered access: many lanes, all within one object. The whole warp is checked at once by its least and
 * greatest address, with no branch that depends on a lane. All else is left to the general access.
 */
import { Worker } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, i64x2, unlikely, type V128, v128 } from "../../wasm/wat.ts";
import type { AccessCode } from "../hooks.ts";
import { Chunk } from "../lower/chunk.ts";
import { type AccessPlan, leaveIfBusy, nameOf } from "./access-plan.ts";
import { isAligned, locate } from "./bounds.ts";
import { across, CURRENT, distanceOf, isOneRun, lastLane } from "./current.ts";
import { laneAccess, mayRun, runAccess } from "./lane-access.ts";
import { performLanes } from "./perform.ts";
import { scatteredAccess } from "./scattered-access.ts";

const { worker } = CURRENT;
/** Fewer lanes cost less one by one. */
const MANY_LANES = 4;
const MANY_LOADS = 12;

/** What the plane holds: whole addresses, or the `index` of `origin + scale·index`. */
export type Indexing = "addresses" | { scale: number; signed: boolean };

const PARAMETERS = { site: "i64", mask: "i32", plane: "i64", origin: "i64", planes: "i64", results: "i64" } as const;

const mayBeNearby = ({ space, home }: AccessPlan): boolean =>
  (space === "global" || space === "shared") && home !== "parameter";

export function nearbyAccess(module: ModuleBuilder, plan: AccessPlan, indexing: Indexing): Callable {
  if (indexing === "addresses" && !mayBeNearby(plan)) return scatteredAccess(module, plan);
  const form = indexing === "addresses" ? "" : `_${indexing.signed ? "s" : "u"}${indexing.scale}`;
  return module.function(nameOf(`nearby${form}`, plan), PARAMETERS, undefined, (f, operands) => {
    const { site, mask, plane, origin, planes, results } = operands;
    const code = { module, f, plan, site };
    if (mayBeNearby(plan))
      f.block((doubtful) => new Nearby(code, indexing, operands).emit((condition) => doubtful(unlikely(condition))));
    if (indexing !== "addresses") {
      Chunk.each(f, mask, plan.rowLanes, (chunk) => {
        const wide = i64x2.widen(chunk.load(plane, 0, "b32")[0], indexing.signed ? "s" : "u");
        const scaled = wide.map((half) => i64x2.shl(half, Math.log2(indexing.scale)));
        chunk.store(worker, Worker.addresses.offset, "b64", scaled);
      });
      f.set(plane, Worker.addresses.address(worker));
    }
    f.emit(scatteredAccess(module, plan)(site, mask, plane, origin, planes, results));
  });
}

class Nearby {
  private readonly shift: number;
  private readonly signed: boolean;

  constructor(
    private readonly code: AccessCode,
    private readonly indexing: Indexing,
    private readonly operands: Record<"plane" | "origin" | "planes" | "results", I64> & { mask: I32 },
  ) {
    this.shift = indexing === "addresses" ? 0 : Math.log2(indexing.scale);
    this.signed = indexing !== "addresses" && indexing.signed;
  }

  /** Nothing has happened yet wherever it is `doubtful`. */
  emit(doubtful: (condition: I32) => void): void {
    const { f, plan } = this.code;
    const { mask, plane, origin } = this.operands;
    const widen = this.signed ? i64.signed : i64.unsigned;
    doubtful(i32.lt_u(i32.popcnt(mask), MANY_LANES));
    const first = f.let("i32", i32.ctz(mask));
    const given = f.let(
      "i64",
      this.indexing === "addresses" ? i64.load(element(plane, first, 8)) : widen(i32.load(element(plane, first, 4))),
    );
    const address = f.let("i64", i64.add(origin, i64.shl(given, this.shift)));
    const { region, offset, size } = locate(f, plan, address);
    const { least, most, strays } = this.survey(given);
    const [down, up] = [least, most].map((index) =>
      f.let("i64", i64.shl(i64.sub(widen(index), widen(i32.wrap(given))), this.shift)),
    );
    const [low, end] = [i64.add(offset, down), i64.add(offset, up, plan.bytes)].map((each) => f.let("i64", each));
    if (strays) doubtful(v128.any_true(strays));
    doubtful(i32.eqz(isAligned(address, plan.bytes)));
    doubtful(i64.ge_u(i64.sub(up, down), 2 ** 30));
    for (const corner of [low, end]) doubtful(i64.gt_u(corner, size));
    this.perform(region, offset, first, { low, end });
  }

  /** Fills `Worker.offsets` with each lane's distance from the first, and 0 for an inactive one. */
  private survey(given: I64): { least: I32; most: I32; strays: V128 | undefined } {
    const { f, plan } = this.code;
    const { mask, plane } = this.operands;
    const [lowWord, highWord] = [given, i64.shr_u(given, 32)].map((word) => f.let("v128", i32x4.splat(i32.wrap(word))));
    const [least, most] = [f.let("v128", lowWord), f.let("v128", lowWord)];
    const [distances, elsewhere] = [f.let("v128", v128.zero), f.let("v128", v128.zero)];
    const [min, max] = this.signed ? [i32x4.min_s, i32x4.max_s] : [i32x4.min_u, i32x4.max_u];
    const visit = (isWhole: boolean) => (): void =>
      Chunk.all(f, plan.rowLanes, (chunk) => {
        const orFirst = (own: V128, first: V128): V128 =>
          isWhole ? own : i32x4.laneselect(own, first, chunk.expand(mask));
        const [a, b] = chunk.load(plane, 0, this.indexing === "addresses" ? "b64" : "b32");
        const index = f.let("v128", orFirst(b ? i32x4.shuffle(a, b, [0, 2, 4, 6]) : a, lowWord));
        if (b)
          f.set(
            elsewhere,
            v128.or(elsewhere, v128.xor(orFirst(i32x4.shuffle(a, b, [1, 3, 5, 7]), highWord), highWord)),
          );
        const apart = i32x4.sub(index, lowWord);
        const distance = f.let("v128", this.shift > 0 ? i32x4.shl(apart, this.shift) : apart);
        f.set(least, min(least, index));
        f.set(most, max(most, index));
        f.set(distances, v128.or(distances, distance));
        chunk.store(worker, Worker.offsets.offset, "b32", [distance]);
      });
    f.if(i32.eq(mask, -1), visit(true), visit(false));
    const misaligned = v128.and(distances, i32x4.splat(plan.bytes - 1));
    const strays =
      2 ** this.shift < plan.bytes || this.indexing === "addresses" ? v128.or(misaligned, elsewhere) : undefined;
    return { least: f.let("i32", across(f, least, min)), most: f.let("i32", across(f, most, max)), strays };
  }

  private isContiguous(first: I32): I32 {
    const { f, plan } = this.code;
    const { mask } = this.operands;
    const last = f.let("i32", lastLane(mask));
    const contiguous = f.let("i32", i32.eq(distanceOf(last), i32.mul(i32.sub(last, first), plan.bytes)));
    f.if(contiguous, () => {
      const astray = f.let("i32", 0);
      Chunk.all(f, plan.rowLanes, (chunk) => {
        const inLine = i32x4.shl(i32x4.sub(chunk.laneIds(), i32x4.splat(first)), Math.log2(plan.bytes));
        chunk.gather(astray, i32x4.ne(chunk.load(worker, Worker.offsets.offset, "b32")[0], inLine));
      });
      f.set(contiguous, i32.eqz(i32.and(astray, mask)));
    });
    return contiguous;
  }

  private perform(region: I64, origin: I64, first: I32, span: { low: I64; end: I64 }): void {
    const { code } = this;
    const { module, f, plan, site } = code;
    const { mask, planes, results } = this.operands;
    const count = f.let("i32", i32.popcnt(mask));
    const contiguous = this.isContiguous(first);
    for (const each of plan.checks) {
      each.request?.(code);
      each.span?.(code, { region, ...span, bytes: i64.unsigned(i32.mul(count, plan.bytes)) });
    }
    for (const each of plan.checks)
      each.scattered?.(code, { mask, region, origin, first, firstOffset: origin, contiguous });
    if (mayRun(plan)) {
      f.if(i32.and(contiguous, isOneRun(f, mask, first)), () =>
        f.if(runAccess(module, plan)(site, region, origin, first, count, planes), () => f.return()),
      );
    }
    f.block((busy) => {
      leaveIfBusy(code, region, busy);
      // An inactive lane loads the first one's value.
      const lanes = plan.kind === "load" ? i32.select(i32.ge_u(count, MANY_LOADS), -1, mask) : mask;
      f.emit(performLanes(module, plan)(lanes, region, origin, planes, results));
      f.return();
    });
    f.emit(laneAccess(module, plan)(site, mask, region, origin, planes, results));
    f.return();
  }
}
