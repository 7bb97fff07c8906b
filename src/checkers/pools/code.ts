import type { AccessCode, AccessHooks, Instrumenter, LaneGroup } from "../../compiler/hooks.ts";
import { CURRENT, callOut, placeOf } from "../../compiler/support/current.ts";
import { Region, Site, Worker } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { i32, i64 } from "../../wasm/wat.ts";
import { CALLOUTS } from "./judge.ts";
import { RegionPool, SiteWindow } from "./layout.ts";

const LANES = { site: "i64", mask: "i32", region: "i64", origin: "i64", bytes: "i32" } as const;

const holdToWindow = (module: ModuleBuilder, isUniform: boolean): Callable =>
  module.function(`holdToWindow.${isUniform}`, LANES, undefined, (f, { site, mask, region, origin, bytes }) => {
    const start = f.let("i64", i64.add(Region.start.load(region), origin));
    f.eachBit(mask, (lane) => {
      const address = f.let("i64", isUniform ? start : placeOf(start, lane));
      const isAllowed = i32.and(
        i32.eq(SiteWindow.launch.load(site), Worker.launchNumber.load(CURRENT.worker)),
        i64.ge_u(address, SiteWindow.low.load(site)),
        i64.ge_u(SiteWindow.end.load(site), i64.add(address, i64.unsigned(bytes))),
      );
      f.if(i32.eqz(isAllowed), () =>
        f.emit(callOut(module, CALLOUTS.judge)(Site.index.load(site), lane, i64.toNumber(address), bytes)),
      );
    });
  });

const ifCarved =
  (isUniform: boolean) =>
  ({ module, f, site, plan }: AccessCode, group: LaneGroup & { spellOut?(): void }): void => {
    f.rarely(RegionPool.isCarved.load(group.region), () => {
      group.spellOut?.();
      f.emit(holdToWindow(module, isUniform)(site, group.mask, group.region, group.origin, plan.bytes));
    });
  };

const WATCH_POOLS: AccessHooks = {
  key: "pools",
  lease: { allows: (_, region) => i32.eqz(RegionPool.isCarved.load(region)) },
  uniform: ifCarved(true),
  affine: ifCarved(false),
  scattered: ifCarved(false),
};

export const instrument: Instrumenter = () => ({
  access: (_, { constant }, space) => (space === "global" && !constant ? WATCH_POOLS : undefined),
});
