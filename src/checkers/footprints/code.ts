import type { AccessHooks, Instrumenter, Span } from "../../compiler/hooks.ts";
import { nodesOf } from "../../compiler/ir.ts";
import { CURRENT, callOut } from "../../compiler/support/current.ts";
import { Site, Worker } from "../../machine/abi.ts";
import { mayBeIn } from "../../machine/compiled.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I64, i32, i64 } from "../../wasm/wat.ts";
import { AFTER_WAIT, BlockPhase, CALLOUTS, SiteSpan } from "./touches.ts";

function widen(module: ModuleBuilder, f: FunctionBuilder, site: I64, { region, low, end, bytes }: Span): void {
  f.rarely(i64.ne(SiteSpan.region.load(site), region), () => {
    f.if(i64.ne(SiteSpan.region.load(site), 0), () => f.emit(callOut(module, CALLOUTS.retire)(Site.index.load(site))));
    f.emit(
      SiteSpan.region.store(site, region),
      SiteSpan.low.store(site, low),
      SiteSpan.high.store(site, end),
      SiteSpan.touched.store(site, 0),
    );
  });
  f.rarely(i64.lt_s(low, SiteSpan.low.load(site)), () => f.emit(SiteSpan.low.store(site, low)));
  const high = f.let("i64", SiteSpan.high.load(site));
  f.emit(SiteSpan.high.store(site, i64.max(high, end)), SiteSpan.touched.increase(site, bytes));
}

const extendSpan = (awaitsGrid: boolean): AccessHooks => ({
  key: awaitsGrid ? "footprint.phased" : "footprint",
  lease: { allows: () => i32.const(Number(!awaitsGrid)) },
  span({ module, f, site }, span) {
    const region = awaitsGrid ? f.let("i64", i64.add(span.region, BlockPhase.load(CURRENT.block))) : span.region;
    widen(module, f, site, { ...span, region });
  },
});

const gatherSpan = (module: ModuleBuilder): Callable =>
  module.function("footprint.gather", { sites: "i64", index: "i32" }, undefined, (f, { sites, index }) => {
    const [theirs, own] = [sites, Worker.sites.load(CURRENT.worker)].map((table) =>
      f.let("i64", element(table, index, Site.byteLength)),
    );
    const [region, low, end, bytes] = [SiteSpan.region, SiteSpan.low, SiteSpan.high, SiteSpan.touched].map((field) =>
      f.let("i64", field.load(theirs)),
    );
    f.if(i64.eqz(region), () => f.return());
    widen(module, f, own, { region, low, end, bytes });
    f.emit(SiteSpan.region.store(theirs, 0));
  });

export const instrument: Instrumenter = ({ module, functions, sites }) => {
  const awaitsGrid = functions.some((fn) => [...nodesOf(fn)].some(({ op }) => op === "awaitGrid"));
  const hooks = extendSpan(awaitsGrid);
  return {
    access: (_, { constant }, space) => (space === "global" && !constant ? hooks : undefined),
    function: ({ f }) => ({
      node({ op }) {
        if (op === "awaitGrid") f.emit(BlockPhase.store(CURRENT.block, AFTER_WAIT));
      },
    }),
    gatherSites(f, theirs) {
      for (const [index, { access }] of sites.entries())
        if (access && mayBeIn(access, "global")) f.emit(gatherSpan(module)(theirs, index));
    },
    blockStart(f, block) {
      if (awaitsGrid) f.emit(BlockPhase.store(block, 0));
    },
  };
};
