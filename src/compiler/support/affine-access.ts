/** Accesses whose addresses are affine in the lane: one range check and one count serve the whole warp. */

import { LANES, Worker } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { type I32, type I64, i32, i64, unlikely, type ValueType } from "../../wasm/wat.ts";
import { type Linear, unknown } from "../analysis/linear.ts";
import type { AccessCode, AccessHooks } from "../hooks.ts";
import { Chunk } from "../lower/chunk.ts";
import { type AccessPlan, inSpace, nameOf, wants } from "./access-plan.ts";
import {
  type AffineAddress,
  hasDenseRows,
  type KnownParts,
  type Pattern,
  Performance,
  spellOut,
} from "./affine-pattern.ts";
import { isAligned, isIn, locate } from "./bounds.ts";
import { CURRENT, lastLane } from "./current.ts";
import { findUnderLease, takeLease, tally } from "./lease.ts";
import { scatteredAccess } from "./scattered-access.ts";

const { worker } = CURRENT;
/** Up to this step, the offsets of a warp fit 32 bits. */
const LARGEST_STEP = 2 ** 25;

/** Most warps are whole, and their helper has no lanes to look for. It leaves all that is doubtful to the one for `some`. */
export function affineAccess(
  module: ModuleBuilder,
  plan: AccessPlan,
  known: KnownParts,
  lanes: "all" | "some" = "all",
): Callable {
  const parameters: Record<string, ValueType> = {
    site: "i64",
    mask: "i32",
    origin: "i64",
    index: "i32",
    planes: "i64",
  };
  if (plan.kind === "atomic") parameters.results = "i64";
  for (const part of ["scale", "x", "y"] as const)
    if (known[part] === undefined) parameters[part] = part === "scale" ? "i64" : "i32";
  const name = nameOf(["affine", lanes, ...Object.values(known).map((part) => part ?? "any")].join("_"), plan);
  return module.function(name, parameters, undefined, (f, passed) => {
    const constants = { scale: i64.const(known.scale ?? 0), x: i32.const(known.x ?? 0), y: i32.const(known.y ?? 0) };
    const operands = { results: passed.planes, ...constants, ...passed } as Operands;
    const code = { module, f, plan, site: operands.site };
    const access = new Affine(code, known, operands);
    const forward = (to: AccessPlan, which: typeof lanes): void => {
      f.emit(affineAccess(module, to, known, which)(...Object.values(passed)));
      f.return();
    };
    if (plan.space === "generic") {
      const address = f.let("i64", access.addressOf(i32.ctz(operands.mask)));
      for (const space of ["shared", "local"] as const)
        f.if(isIn(space, address), () => forward(inSpace(plan, space), lanes));
      return forward(inSpace(plan, "global"), lanes);
    }
    if (lanes === "some") {
      f.block((doubtful) => access.checkAndPerform(doubtful));
      return access.scatter();
    }
    const whole = new Affine(code, known, { ...operands, mask: i32.const(-1) });
    f.block((doubtful) => {
      if (plan.leases) return whole.performUnderLease(findUnderLease(code, operands.mask, operands, known, doubtful));
      doubtful(i32.ne(operands.mask, -1));
      whole.checkAndPerform(doubtful);
    });
    forward(plan, "some");
  });
}

type Operands = AffineAddress & Record<"site" | "planes" | "results", I64> & { mask: I32 };

class Affine {
  private readonly rows: number;

  constructor(
    private readonly code: AccessCode,
    private readonly known: KnownParts,
    private readonly operands: Operands,
  ) {
    this.rows = LANES / code.plan.rowLanes;
  }

  addressOf(lane: I32): I64 {
    const { origin, scale, index, x, y } = this.operands;
    const { rowLanes } = this.code.plan;
    const within = i32.add(
      index,
      i32.mul(x, i32.and(lane, rowLanes - 1)),
      i32.mul(y, i32.shr_u(lane, Math.log2(rowLanes))),
    );
    return i64.add(origin, i64.mul(scale, i64.unsigned(within)));
  }

  /** Nothing has happened yet wherever it is `doubtful`. */
  checkAndPerform(doubtful: (condition: I32) => void): void {
    const pattern = this.check((condition) => doubtful(unlikely(condition)));
    this.perform(pattern, this.code.plan.checks);
  }

  performUnderLease(pattern: Pattern): void {
    tally(this.code, pattern);
    this.perform(
      pattern,
      this.code.plan.checks.filter(({ lease }) => !lease),
    );
  }

  scatter(): void {
    const { module, f, plan, site } = this.code;
    const { mask, planes, results } = this.operands;
    Chunk.each(f, mask, plan.rowLanes, (chunk) =>
      chunk.store(worker, Worker.addresses.offset, "b64", chunk.spread(this.address(), "b64")),
    );
    f.emit(scatteredAccess(module, plan)(site, mask, Worker.addresses.address(worker), 0, planes, results));
  }

  private perform(pattern: Pattern, told: AccessHooks[]): void {
    const { code, known, operands } = this;
    const dense = this.rows === 1 && hasDenseRows(known, code.plan);
    const group = { ...pattern, mask: operands.mask, dense, spellOut: () => spellOut(code, pattern) };
    for (const each of told) each.request?.(code);
    for (const each of told) each.affine?.(code, group);
    new Performance(code, known, pattern, operands).emit();
  }

  private address(): Linear {
    const { index, x, y, origin, scale } = this.operands;
    return {
      form: "wide",
      signed: false,
      base: unknown(index),
      x: unknown(x),
      y: unknown(y),
      origin: unknown(origin),
      scale: unknown(scale),
    };
  }

  /** Looks at the corners of the warp: with one row, at its first and last active lanes. */
  private check(doubtful: (condition: I32) => void): Pattern {
    const { module, f, plan, site } = this.code;
    const { mask, index, x, y, origin, scale } = this.operands;
    const oneRow = this.rows === 1;
    const first = f.let("i32", oneRow ? i32.ctz(mask) : 0);
    const columns = f.let("i64", oneRow ? i64.unsigned(i32.sub(lastLane(mask), first)) : plan.rowLanes - 1);
    const { scale: knownScale, x: knownX } = this.known;
    const ascends = knownX !== undefined && knownX >= 0n && knownScale !== undefined && knownScale >= 0n;
    const extent = (start: I64, stepX: I64, stepY: I64): I64[] => {
      const across = f.let("i64", i64.mul(stepX, columns));
      const down = f.let("i64", i64.mul(stepY, this.rows - 1));
      const [left, right] = ascends ? [0, across] : [i64.min(across, 0), i64.max(across, 0)];
      return [i64.add(start, left, i64.min(down, 0)), i64.add(start, right, i64.max(down, 0))].map((corner) =>
        f.let("i64", corner),
      );
    };
    const firstIndex = f.let("i64", i64.unsigned(i32.add(index, i32.mul(x, first))));
    doubtful(i64.gt_u(i64.or(...extent(firstIndex, i64.signed(x), i64.signed(y))), 0xffff_ffff));

    const [stepX, stepY] = [x, y].map((step) => f.let("i64", i64.mul(scale, i64.signed(step))));
    doubtful(i64.ge_u(i64.or(i64.add(stepX, LARGEST_STEP), i64.add(stepY, LARGEST_STEP)), 2 * LARGEST_STEP));
    const address = f.let("i64", i64.add(origin, i64.mul(scale, firstIndex)));
    const { region, offset, size, perLane } = locate(f, plan, address);
    const [low, high] = extent(offset, stepX, stepY);
    const end = f.let("i64", i64.add(high, plan.bytes));
    for (const corner of [low, end]) doubtful(i64.gt_u(corner, size));
    doubtful(i32.eqz(isAligned(i64.or(address, stepX, stepY), plan.bytes)));
    // The corners of a warp with several rows may be inactive, and a span must be exact.
    if (wants(plan, "span") && !oneRow) doubtful(i32.ne(i32.and(mask, this.corners()), this.corners()));
    if (plan.leases) {
      const start = i64.sub(address, offset);
      f.if(i32.eq(mask, -1), () => f.emit(takeLease(module, plan)(site, region, start, offset, size, scale, x, y)));
    }
    const bytes = i64.unsigned(i32.mul(i32.popcnt(mask), plan.bytes));
    for (const each of plan.checks) each.span?.(this.code, { region, low, end, bytes });

    const laneZero = f.let("i64", i64.sub(offset, i64.mul(stepX, i64.unsigned(first))));
    if (perLane) {
      f.set(laneZero, i64.add(laneZero, perLane.start));
      f.set(stepX, i64.add(stepX, perLane.stride));
      f.set(stepY, i64.add(stepY, i64.mul(perLane.stride, plan.rowLanes)));
    }
    return { region, origin: laneZero, stepX, stepY };
  }

  private corners(): number {
    const { rowLanes } = this.code.plan;
    const firstRow = 1 | (1 << (rowLanes - 1));
    return firstRow | (firstRow << (LANES - rowLanes));
  }
}
