/** Counts what a request costs on hardware: 32-byte sectors in global memory, wavefronts in shared memory. */

import { Chunk } from "../../compiler/lower/chunk.ts";
import type { AccessPlan } from "../../compiler/support/access-plan.ts";
import { CURRENT, distanceOf, laneBit, lastLane } from "../../compiler/support/current.ts";
import { LANES, PLANE, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, type Operand, type Statement, v128 } from "../../wasm/wat.ts";
import { firstOfTheirKind } from "./distinct.ts";
import { PATTERN_CACHE_ENTRIES, Scratch, SiteCosts } from "./layout.ts";

const { worker } = CURRENT;
const SECTOR_SHIFT = 5;
/** A shared request's cost holds its wavefronts, and above them how many of those conflicts caused. */
const CONFLICT_SHIFT = 16;

const vectorsOf = (bytes: number): number[] => Array.from({ length: bytes / 16 }, (_, index) => index * 16);

/** Wide accesses go out in half or quarter warps, twice as large where neighbouring lanes share their address. */
function lanesPerPhase(f: FunctionBuilder, mask: I32, bytes: number): Operand<"i32"> {
  if (bytes <= 4) return LANES;
  const paired = [1, 2].map((distance) => {
    const same = f.let("i32", 1);
    f.eachBit(mask, (lane) => {
      const partner = f.let("i32", i32.xor(lane, distance));
      f.set(
        same,
        i32.and(same, i32.or(i32.eqz(i32.and(mask, laneBit(partner))), i32.eq(distanceOf(lane), distanceOf(partner)))),
      );
    });
    return same;
  });
  return f.let("i32", i32.shl(PLANE / bytes, i32.or(...paired)));
}

function countWavefronts(module: ModuleBuilder, f: FunctionBuilder, mask: I32, origin: I32, bytes: number): I32 {
  const width = lanesPerPhase(f, mask, bytes);
  const cost = f.let("i32", 0);
  const rest = f.let("i32", mask);
  const phase = f.let("i32", i32.shr_u(-1, i32.sub(LANES, width)));
  f.loop((repeatIf) => {
    const lanes = f.let("i32", i32.and(rest, phase));
    f.if(lanes, () => {
      const most = f.let("i32", 0);
      f.emit(...vectorsOf(PLANE).map((at) => v128.store(worker, v128.zero, Scratch.bankCounts.offset + at)));
      f.eachBit(firstOfTheirKind(module, 2)(lanes, origin), (lane) => {
        const word = f.let("i32", i32.shr_s(i32.add(origin, distanceOf(lane)), 2));
        const bank = f.let("i64", element(worker, i32.and(word, 31), 4));
        const words = f.let("i32", i32.add(i32.load(bank, Scratch.bankCounts.offset), 1));
        f.emit(i32.store(bank, words, Scratch.bankCounts.offset));
        f.set(most, i32.max(most, words));
      });
      f.set(cost, i32.add(cost, most, i32.shl(i32.sub(most, 1), CONFLICT_SHIFT)));
    });
    f.set(rest, i32.xor(rest, lanes));
    f.set(phase, i32.shl(phase, width));
    repeatIf(rest);
  });
  return cost;
}

/** The cost of the request in `Worker.offsets`, which the site keeps as its sample if it is the worst so far. */
function measure(module: ModuleBuilder, { space, bytes }: AccessPlan): Callable<"i32"> {
  const name = space === "shared" ? `measure.shared.${bytes}` : "measure.global";
  return module.function(name, { site: "i64", mask: "i32", origin: "i32" }, "i32", (f, { site, mask, origin }) => {
    const cost =
      space === "shared"
        ? countWavefronts(module, f, mask, origin, bytes)
        : f.let("i32", i32.popcnt(firstOfTheirKind(module, SECTOR_SHIFT)(mask, origin)));
    f.rarely(i32.gt_u(cost, SiteCosts.worstCost.load(site)), () => {
      f.emit(SiteCosts.worstCost.store(site, cost), SiteCosts.worstMask.store(site, mask));
      for (const at of vectorsOf(PLANE)) {
        const offsets = i32x4.add(v128.load(worker, Worker.offsets.offset + at), i32x4.splat(origin));
        f.emit(v128.store(site, offsets, SiteCosts.worstOffsets.offset + at));
      }
    });
    f.return(cost);
  });
}

/** Like `measure`, but a site's requests often repeat one pattern at different places, which is measured once. */
export function costOfScatter(module: ModuleBuilder, f: FunctionBuilder, plan: AccessPlan, request: Request): I32 {
  const { site, mask, origin } = request;
  const first = f.let("i32", distanceOf(i32.ctz(mask)));
  const key = f.let("i64", keyOf(plan, mask, alignmentOf(plan, i64.add(origin, i64.signed(first)))));
  const reach = f.let("i32", i32.sub(distanceOf(lastLane(mask)), first));
  const cost = f.let("i32", SiteCosts.lastCost.load(site));
  f.block((known) => {
    // Random requests differ in their reach already, and their offsets are not worth keeping.
    f.if(
      i32.eq(reach, SiteCosts.lastReach.load(site)),
      () => {
        const changes = f.let("v128", v128.zero);
        Chunk.all(f, LANES, (chunk) => {
          const [offsets] = chunk.load(worker, Worker.offsets.offset, "b32");
          const relative = f.let("v128", v128.and(i32x4.sub(offsets, i32x4.splat(first)), chunk.expand(mask)));
          f.set(
            changes,
            v128.or(changes, v128.xor(relative, chunk.load(site, SiteCosts.lastOffsets.offset, "b32")[0])),
          );
          chunk.store(site, SiteCosts.lastOffsets.offset, "b32", [relative]);
        });
        known(i32.and(i32.eqz(v128.any_true(changes)), i64.eq(SiteCosts.lastKey.load(site), key)));
      },
      () => f.set(key, 0),
    );
    f.set(cost, measure(module, plan)(site, mask, alignmentOf(plan, origin)));
    f.emit(
      SiteCosts.lastKey.store(site, key),
      SiteCosts.lastCost.store(site, cost),
      SiteCosts.lastReach.store(site, reach),
    );
  });
  return cost;
}

/** All but the offsets that the cost of a request depends on. */
function keyOf({ bytes, space, rowLanes }: AccessPlan, mask: I32, alignment: I32): I64 {
  const kind = i32.or(alignment, (bytes << 8) | (space === "shared" ? 1 << 16 : 0) | (rowLanes << 17));
  return i64.or(i64.unsigned(mask), i64.shl(i64.unsigned(kind), 32));
}

/** The bits of an offset on which the cost of a pattern depends. */
export const alignmentOf = ({ space }: AccessPlan, offset: I64): I32 =>
  i32.and(i32.wrap(offset), space === "shared" ? 3 : 31);

interface Request {
  site: I64;
  mask: I32;
  /** The offset that the lanes' offsets are counted from. */
  origin: I64;
}

export interface Pattern extends Request {
  /** The bytes from column to column and from row to row. */
  stepX: I64;
  stepY: I64;
  /** Sees that `Worker.offsets` is filled, and gives what must be added to them, given lane 0's alignment. */
  prepare(alignment: I32): I32;
}

/** An affine pattern costs the same wherever it is alike aligned, so it is measured once and then looked up. */
export function costOfPattern(module: ModuleBuilder, f: FunctionBuilder, plan: AccessPlan, pattern: Pattern): I32 {
  const { site, mask, origin, stepX, stepY } = pattern;
  const alignment = f.let("i32", alignmentOf(plan, origin));
  const steps = f.let("i64", i64.or(i64.and(stepX, 0xffff_ffff), i64.shl(stepY, 32)));
  const lanes = f.let("i64", keyOf(plan, mask, alignment));
  const mixed = i64.mul(i64.add(i64.mul(steps, 0x1_0001), lanes), 0x9e37_79b9_7f4a_7c15n - 2n ** 64n);
  const entry = f.let("i64", i64.add(worker, i64.shl(i64.shr_u(mixed, 64 - Math.log2(PATTERN_CACHE_ENTRIES)), 5)));
  const at = Scratch.patterns.offset;
  const cost = f.let("i32", i32.load(entry, at + 16));
  const differs = i64.ne(i64.or(i64.xor(i64.load(entry, at), steps), i64.xor(i64.load(entry, at + 8), lanes)), 0);
  f.rarely(i32.or(differs, i32.gt_u(cost, SiteCosts.worstCost.load(site))), () => {
    f.set(cost, measure(module, plan)(site, mask, pattern.prepare(alignment)));
    f.emit(i64.store(entry, steps, at), i64.store(entry, lanes, at + 8), i32.store(entry, cost, at + 16));
  });
  return cost;
}

/** Neighbouring values across a whole warp need no measuring. */
export function costOfDenseRow(module: ModuleBuilder, f: FunctionBuilder, plan: AccessPlan, pattern: Pattern): I32 {
  const straddles = i32.ne(alignmentOf(plan, pattern.origin), 0);
  const cost = f.let("i32", plan.space === "shared" ? Math.max(1, plan.bytes / 4) : i32.add(straddles, plan.bytes));
  f.if(i32.ne(pattern.mask, -1), () => f.set(cost, costOfPattern(module, f, plan, pattern)));
  return cost;
}

export const countRequest = ({ space }: AccessPlan, site: I64, times: Operand<"i64"> = 1): Statement =>
  (space === "shared" ? SiteCosts.sharedRequests : SiteCosts.globalRequests).increase(site, times);

export function addCost(
  { space, bytes }: AccessPlan,
  site: I64,
  cost: Operand<"i32">,
  lanes: Operand<"i32">,
  times: Operand<"i64"> = 1,
): Statement[] {
  const total = (each: Operand<"i32">): I64 => i64.mul(i64.unsigned(each), times);
  if (space === "global") {
    return [
      SiteCosts.globalSectors.increase(site, total(cost)),
      SiteCosts.globalBytes.increase(site, total(i32.mul(lanes, bytes))),
    ];
  }
  return [
    SiteCosts.sharedWavefronts.increase(site, total(i32.and(cost, 2 ** CONFLICT_SHIFT - 1))),
    SiteCosts.sharedConflicts.increase(site, total(i32.shr_u(cost, CONFLICT_SHIFT))),
  ];
}
