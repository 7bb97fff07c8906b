import type { AccessCode, AccessHooks, Instrumenter, LaneGroup } from "../../compiler/hooks.ts";
import { CURRENT, callOut, placeOf } from "../../compiler/support/current.ts";
import { Site, Worker } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { i32, i64 } from "../../wasm/wat.ts";
import { CALLOUTS, RegionRows, SiteReach } from "./layout.ts";

const LANES = { site: "i64", mask: "i32", region: "i64", origin: "i64", bytes: "i32" } as const;

const lookForPadding = (module: ModuleBuilder): Callable =>
  module.function("lookForPadding", LANES, undefined, (f, { site, mask, region, origin, bytes }) => {
    const pitch = f.let("i64", i64.unsigned(RegionRows.pitch.load(region)));
    const [furthest, row] = [f.let("i64", 0), f.let("i64", 0)];
    f.eachBit(mask, (lane) => {
      const offset = f.let("i64", placeOf(origin, lane));
      f.if(i64.ge_u(i64.sub(offset, row), pitch), () => f.set(row, i64.sub(offset, i64.rem_u(offset, pitch))));
      f.set(furthest, i64.max(furthest, i64.sub(offset, row)));
    });
    f.if(i32.lt_u(i32.wrap(furthest), RegionRows.padding.load(region)), () => f.return());
    const column = f.let("i32", i32.add(i32.wrap(furthest), bytes));
    const launch = f.let("i32", Worker.launchNumber.load(CURRENT.worker));
    const isKnown = i32.and(
      i64.eq(SiteReach.region.load(site), region),
      i32.eq(SiteReach.launch.load(site), launch),
      i32.le_u(column, SiteReach.column.load(site)),
    );
    f.if(isKnown, () => f.return());
    f.emit(
      SiteReach.region.store(site, region),
      SiteReach.launch.store(site, launch),
      SiteReach.column.store(site, column),
      callOut(module, CALLOUTS.inPadding)(Site.index.load(site), i64.toNumber(region), column),
    );
  });

function ifPitched({ module, f, site, plan }: AccessCode, group: LaneGroup & { spellOut?(): void }): void {
  f.rarely(RegionRows.pitch.load(group.region), () => {
    group.spellOut?.();
    f.emit(lookForPadding(module)(site, group.mask, group.region, group.origin, plan.bytes));
  });
}

const WATCH_PADDING: AccessHooks = {
  key: "pitch",
  lease: { allows: (_, region) => i32.eqz(RegionRows.pitch.load(region)) },
  affine: ifPitched,
  scattered: ifPitched,
};

export const instrument: Instrumenter = () => ({
  access: (_, { constant }, space) => (space === "global" && !constant ? WATCH_PADDING : undefined),
});
