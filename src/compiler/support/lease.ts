/**
 * A site's warps mostly repeat one affine pattern at different places of one region. Once a whole warp has passed the
 * full check, the site takes a lease: the range of starts at which that pattern fits. A request within it needs no
 * lookup, and is only tallied; the checkers that count hear of the tallies when the lease ends.
 */
import { Block, LANES, LEASE_ALIGNMENTS, Lease } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i64, unlikely } from "../../wasm/wat.ts";
import type { AccessCode } from "../hooks.ts";
import { type AccessPlan, nameOf, wants } from "./access-plan.ts";
import { type AffineAddress, type KnownParts, type Pattern, reachOf, spellOut } from "./affine-pattern.ts";
import { isAligned } from "./bounds.ts";
import { CURRENT } from "./current.ts";

/** A site that keeps changing its pattern or region takes a new lease only after so many misses. */
const PATIENCE = 8;
const ALL = i32.const(-1);

/** A shared region is kept as its distance from the block's first, so that the lease serves every block. */
const firstRegion = ({ space }: AccessPlan): I64 =>
  space === "shared" ? Block.sharedRegions.load(CURRENT.block) : i64.const(0);

const regionOf = ({ plan, site }: AccessCode): I64 => i64.add(firstRegion(plan), Lease.region.load(site));

const tallyAt = (site: I64, alignment: I32): I64 => element(site, alignment, 8);

/** Where the request lies, unless it `misses` the lease. Nothing has happened yet. */
export function findUnderLease(
  code: AccessCode,
  mask: I32,
  address: AffineAddress,
  known: KnownParts,
  misses: (condition: I32) => void,
): Pattern {
  const { f, plan, site } = code;
  const { origin, scale, index, x, y } = address;
  const missIf = (condition: I32): void => misses(unlikely(condition));
  missIf(i32.ne(mask, ALL));
  if (known.scale === undefined) missIf(i64.ne(scale, Lease.scale.load(site)));
  if (known.x === undefined) missIf(i32.ne(x, Lease.x.load(site)));
  if (known.y === undefined) missIf(i32.ne(y, Lease.y.load(site)));
  missIf(i32.gt_u(i32.sub(index, Lease.leastIndex.load(site)), Lease.indexRange.load(site)));
  const first = f.let("i64", i64.add(origin, i64.mul(scale, i64.unsigned(index))));
  const offset = f.let("i64", i64.sub(first, Lease.start.load(site)));
  const ascends = Object.values(known).every((part) => part !== undefined && part >= 0n);
  missIf(i64.ge_u(ascends ? offset : i64.sub(offset, Lease.leastOffset.load(site)), Lease.offsets.load(site)));
  missIf(i32.eqz(isAligned(first, plan.bytes)));
  const [stepX, stepY] = [x, y].map((step) => f.let("i64", i64.mul(scale, i64.signed(step))));
  return { region: f.let("i64", regionOf(code)), origin: offset, stepX, stepY };
}

export function tally({ f, plan, site }: AccessCode, { origin }: Pattern): void {
  const place = f.let("i64", tallyAt(site, i32.and(i32.wrap(origin), LEASE_ALIGNMENTS - 1)));
  f.emit(i64.store(place, i64.add(i64.load(place, Lease.tallies.offset), 1), Lease.tallies.offset));
  if (!wants(plan, "span")) return;
  f.rarely(i64.lt_s(origin, Lease.lowest.load(site)), () => f.emit(Lease.lowest.store(site, origin)));
  f.if(i64.gt_s(origin, Lease.highest.load(site)), () => f.emit(Lease.highest.store(site, origin)));
}

const GRANTED = {
  site: "i64",
  region: "i64",
  start: "i64",
  offset: "i64",
  size: "i64",
  scale: "i64",
  x: "i32",
  y: "i32",
} as const;

/** For a whole warp whose lane 0 is at `offset` in an object of `size` bytes at `start`, and which has passed every check of its bounds. */
export const takeLease = (module: ModuleBuilder, plan: AccessPlan): Callable =>
  module.function(
    nameOf("lease", plan),
    GRANTED,
    undefined,
    (f, { site, region, start, offset, size, scale, x, y }) => {
      const code = { module, f, plan, site };
      for (const { lease } of plan.checks)
        if (lease?.allows) f.if(i32.eqz(lease.allows(code, region)), () => f.return());
      f.if(i64.ne(Lease.offsets.load(site), 0), () => {
        f.emit(Lease.misses.increase(site, 1));
        f.if(i32.lt_u(Lease.misses.load(site), PATIENCE), () => f.return());
        f.emit(endLease(module, plan)(site));
      });
      const indexes = reachOf(f, plan, i64.signed(x), i64.signed(y));
      const bytes = reachOf(f, plan, i64.mul(scale, i64.signed(x)), i64.mul(scale, i64.signed(y)));
      f.emit(
        Lease.region.store(site, i64.sub(region, firstRegion(plan))),
        Lease.start.store(site, start),
        Lease.scale.store(site, scale),
        Lease.x.store(site, x),
        Lease.y.store(site, y),
        Lease.leastIndex.store(site, i32.wrap(i64.sub(0, indexes.down))),
        Lease.indexRange.store(site, i32.not(i32.wrap(i64.sub(indexes.up, indexes.down)))),
        Lease.leastOffset.store(site, i64.sub(0, bytes.down)),
        Lease.offsets.store(site, i64.add(i64.sub(size, bytes.up), bytes.down, 1 - plan.bytes)),
        Lease.lowest.store(site, offset),
        Lease.highest.store(site, offset),
        Lease.misses.store(site, 0),
      );
    },
  );

/** Tells the checkers of the requests that a site has tallied, if it has a lease. */
export const endLease = (module: ModuleBuilder, plan: AccessPlan): Callable =>
  module.function(nameOf("endLease", plan), { site: "i64" }, undefined, (f, { site }) => {
    f.if(i64.eqz(Lease.offsets.load(site)), () => f.return());
    f.emit(Lease.offsets.store(site, 0));
    const code = { module, f, plan, site };
    const [stepX, stepY] = [Lease.x, Lease.y].map((step) =>
      f.let("i64", i64.mul(Lease.scale.load(site), i64.signed(step.load(site)))),
    );
    const region = regionOf(code);
    const requests = f.let("i64", 0);
    eachTally(f, site, (origin, times) => {
      const pattern = { region, origin, stepX, stepY };
      const group = { ...pattern, mask: ALL, dense: false, spellOut: () => spellOut(code, pattern) };
      for (const { lease } of plan.checks) lease?.repeated?.(code, group, times);
      f.set(requests, i64.add(requests, times));
    });
    if (!wants(plan, "span")) return;
    const { down, up } = reachOf(f, plan, stepX, stepY);
    const low = f.let("i64", i64.add(Lease.lowest.load(site), down));
    const end = f.let("i64", i64.add(Lease.highest.load(site), up, plan.bytes));
    const bytes = i64.mul(requests, LANES * plan.bytes);
    for (const each of plan.checks) each.span?.(code, { region, low, end, bytes });
  });

function eachTally(f: FunctionBuilder, site: I64, body: (alignment: I64, times: I64) => void): void {
  f.count(0, LEASE_ALIGNMENTS, 1, (alignment) => {
    const place = f.let("i64", tallyAt(site, alignment));
    const times = f.let("i64", i64.load(place, Lease.tallies.offset));
    f.if(i64.ne(times, 0), () => {
      f.emit(i64.store(place, 0, Lease.tallies.offset));
      body(f.let("i64", i64.unsigned(alignment)), times);
    });
  });
}
