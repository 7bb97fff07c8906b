/** The general access: each lane has an address of its own, and any of them may be wrong. */

import { CALLOUTS, LANES, SHARED_ADDRESS, Site, Worker } from "../../machine/abi.ts";
import type { Arguments, Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, i64x2, type V128, v128 } from "../../wasm/wat.ts";
import type { AccessCode } from "../hooks.ts";
import { Chunk } from "../lower/chunk.ts";
import {
  type AccessPlan,
  elementIndexes,
  inSpace,
  integersOf,
  laneOf,
  nameOf,
  planeOffset,
  wants,
} from "./access-plan.ts";
import { fits, isAligned, isIn, type Located, locateAnywhere } from "./bounds.ts";
import { across, CURRENT, callOut, distanceOf, isOneRun, laneBit } from "./current.ts";
import { laneAccess, mayRun, runAccess } from "./lane-access.ts";

const { worker } = CURRENT;
/** Offsets are 32 bits, so a larger allocation is taken a window at a time. */
const HALF_WINDOW = 2 ** 30;
/** No object has a narrower range of addresses to itself than a shared variable. */
const ONE_OBJECT = 2 ** SHARED_ADDRESS.shift;

const PARAMETERS = {
  site: "i64",
  mask: "i32",
  addresses: "i64",
  displacement: "i64",
  planes: "i64",
  results: "i64",
} as const;
type Operands = Arguments<typeof PARAMETERS>;

/** `addresses` is a plane of 64-bit addresses. */
export function scatteredAccess(module: ModuleBuilder, plan: AccessPlan): Callable {
  return module.function(nameOf("scatter", plan), PARAMETERS, undefined, (f, operands) => {
    if (plan.space === "generic") splitBySpace(module, f, plan, operands);
    else new Scatter(module, f, plan, operands).emit();
  });
}

function splitBySpace(module: ModuleBuilder, f: FunctionBuilder, plan: AccessPlan, operands: Operands): void {
  const { site, mask, addresses, displacement, planes, results } = operands;
  const lanes = { shared: f.let("i32", 0), local: f.let("i32", 0) };
  f.eachBit(mask, (lane) => {
    const address = f.let("i64", i64.add(i64.load(element(addresses, lane, 8)), displacement));
    for (const space of ["shared", "local"] as const)
      f.set(lanes[space], i32.or(lanes[space], i32.shl(isIn(space, address), lane)));
  });
  const global = f.let("i32", i32.xor(mask, lanes.shared, lanes.local));
  for (const [space, part] of [
    ["global", global] as const,
    ["shared", lanes.shared] as const,
    ["local", lanes.local] as const,
  ]) {
    f.if(part, () =>
      f.emit(scatteredAccess(module, inSpace(plan, space))(site, part, addresses, displacement, planes, results)),
    );
  }
}

/** What is known of the lanes that share a region with the first. */
interface Group {
  lanes: I32;
  region: I64;
  origin: I64;
  lowest: V128;
  highest: V128;
  /** Whether lane n's offset is the first's plus n values. */
  contiguous: I32;
}

class Scatter {
  private readonly code: AccessCode;

  constructor(
    private readonly module: ModuleBuilder,
    private readonly f: FunctionBuilder,
    private readonly plan: AccessPlan,
    private readonly operands: Operands,
  ) {
    this.code = { module, f, plan, site: operands.site };
  }

  emit(): void {
    const { module, f, plan } = this;
    const { mask, addresses, displacement } = this.operands;
    for (const each of plan.checks) each.request?.(this.code);
    f.loop((repeatIf) => {
      const lane = f.let("i32", i32.ctz(mask));
      const address = f.let("i64", i64.add(i64.load(element(addresses, lane, 8)), displacement));
      const located = locateAnywhere(module, f, plan, address);
      const { offset, size } = located;
      const finished = f.let("i32", 0);
      f.if(
        i32.and(fits(offset, i64.add(offset, plan.bytes), size), isAligned(address, plan.bytes)),
        () => {
          const group = this.gather(lane, address, located);
          this.perform(group, lane);
          f.set(finished, group.lanes);
        },
        () => f.set(finished, this.fault(address)),
      );
      f.set(mask, i32.xor(mask, finished));
      repeatIf(mask);
    });
  }

  /** Returns the lanes that are faulty like the first. Their access is dropped, and a load gives zero. */
  private fault(address: I64): I32 {
    const { module, f, plan } = this;
    const { site, mask, displacement, results } = this.operands;
    const start = f.let("i64", i64.sub(i64.and(address, -ONE_OBJECT), displacement));
    const near = f.let("i32", laneBit(i32.ctz(mask)));
    Chunk.each(f, mask, LANES, (chunk) => {
      const { low, high } = this.distances(chunk, start);
      chunk.gather(near, v128.and(i32x4.eq(high, v128.zero), i32x4.lt_u(low, i32x4.splat(ONE_OBJECT))));
      chunk.store(worker, Worker.offsets.offset, "b32", [low]);
    });
    const words = [i32.wrap(address), i32.wrap(i64.shr_u(address, 32))];
    const faulty = f.let("i32", callOut(module, CALLOUTS.fault)(Site.index.load(site), i32.and(near, mask), ...words));
    if (plan.kind !== "load" && !plan.returnsOld) return faulty;
    f.eachBit(faulty, (lane) => {
      for (const index of elementIndexes(plan))
        f.emit(integersOf(plan).store(laneOf(plan, results, lane), 0, planeOffset(plan, index)));
    });
    return faulty;
  }

  private gather(first: I32, address: I64, { region, offset, size, perLane }: Located): Group {
    const { f, plan } = this;
    const { mask, displacement } = this.operands;
    const skipped = f.let(
      "i64",
      i64.select(i64.gt_u(offset, HALF_WINDOW), i64.and(i64.sub(offset, HALF_WINDOW), -128), 0),
    );
    const room = f.let("i64", i64.sub(i64.sub(size, skipped), plan.bytes));
    const limit = f.let("v128", i32x4.splat(i32.wrap(i64.min(room, 2 * HALF_WINDOW - 1))));
    const start = f.let("i64", i64.add(i64.sub(i64.sub(address, offset), displacement), skipped));
    const firstOffset = f.let("i32", i32.wrap(i64.sub(offset, skipped)));
    const [lanes, scattered] = [f.let("i32", 0), f.let("v128", v128.zero)];
    const [lowest, highest] = [0, 1].map(() => f.let("v128", i32x4.splat(firstOffset)));
    Chunk.each(f, mask, 32, (chunk) => {
      const { low, high } = this.distances(chunk, start);
      const apart = f.let("v128", i32x4.sub(low, i32x4.splat(firstOffset)));
      const exact = i32x4.eq(v128.or(high, v128.and(apart, i32x4.splat(plan.bytes - 1))), v128.zero);
      const good = f.let("v128", v128.and(exact, i32x4.le_u(low, limit), chunk.expand(mask)));
      const inLine = i32x4.shl(i32x4.sub(chunk.laneIds(), i32x4.splat(first)), Math.log2(plan.bytes));
      chunk.gather(lanes, good);
      f.set(scattered, v128.or(scattered, v128.and(good, v128.xor(apart, inLine))));
      if (wants(plan, "span")) {
        f.set(lowest, i32x4.min_u(lowest, v128.or(low, v128.not(good))));
        f.set(highest, i32x4.max_u(highest, v128.and(low, good)));
      }
      const inRegion = perLane
        ? i32x4.add(low, i32x4.mul(chunk.laneIds(), i32x4.splat(i32.wrap(perLane.stride))))
        : low;
      chunk.store(worker, Worker.offsets.offset, "b32", [inRegion]);
    });
    const origin = perLane ? perLane.start : skipped;
    const contiguous = perLane ? i32.const(0) : i32.eqz(v128.any_true(scattered));
    return { lanes, region, origin, lowest, highest, contiguous };
  }

  /** The low and high words of each address less `start`. */
  private distances(chunk: Chunk, start: I64): { low: V128; high: V128 } {
    const { f } = this;
    const { addresses } = this.operands;
    const [a, b] = chunk.load(addresses, 0, "b64").map((half) => f.let("v128", i64x2.sub(half, i64x2.splat(start))));
    return { low: f.let("v128", i32x4.shuffle(a, b, [0, 2, 4, 6])), high: i32x4.shuffle(a, b, [1, 3, 5, 7]) };
  }

  private perform({ lanes, region, origin, lowest, highest, contiguous }: Group, first: I32): void {
    const { module, f, plan } = this;
    const { site, planes, results } = this.operands;
    const count = f.let("i32", i32.popcnt(lanes));
    const firstOffset = f.let("i64", element(origin, distanceOf(first), 1));
    if (wants(plan, "span")) {
      const low = f.let("i64", element(origin, across(f, lowest, i32x4.min_u), 1));
      const end = f.let("i64", i64.add(element(origin, across(f, highest, i32x4.max_u), 1), plan.bytes));
      const bytes = i64.unsigned(i32.mul(count, plan.bytes));
      for (const each of plan.checks) each.span?.(this.code, { region, low, end, bytes });
    }
    for (const each of plan.checks)
      each.scattered?.(this.code, { mask: lanes, region, origin, first, firstOffset, contiguous });
    f.block((done) => {
      if (mayRun(plan) && plan.space !== "local") {
        const unbroken = isOneRun(f, lanes, first);
        f.if(i32.and(contiguous, unbroken), () =>
          done(runAccess(module, plan)(site, region, firstOffset, first, count, planes)),
        );
      }
      f.emit(laneAccess(module, plan)(site, lanes, region, origin, planes, results));
    });
  }
}
