import type { AccessHooks, Instrumenter } from "../../compiler/hooks.ts";
import { nodesOf } from "../../compiler/ir.ts";
import { CURRENT, callOut } from "../../compiler/support/current.ts";
import { Site } from "../../machine/abi.ts";
import { i32, i64 } from "../../wasm/wat.ts";
import { AFTER_WAIT, BlockPhase, CALLOUTS, SiteSpan } from "./touches.ts";

const extendSpan = (awaitsGrid: boolean): AccessHooks => ({
  key: awaitsGrid ? "footprint.phased" : "footprint",
  lease: { allows: () => i32.const(Number(!awaitsGrid)) },
  span({ module, f, site }, { region: own, low, end, bytes }) {
    const region = awaitsGrid ? f.let("i64", i64.add(own, BlockPhase.load(CURRENT.block))) : own;
    f.rarely(i64.ne(SiteSpan.region.load(site), region), () => {
      f.if(i64.ne(SiteSpan.region.load(site), 0), () =>
        f.emit(callOut(module, CALLOUTS.retire)(Site.index.load(site))),
      );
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
  },
});

export const instrument: Instrumenter = ({ functions }) => {
  const awaitsGrid = functions.some((fn) => [...nodesOf(fn)].some(({ op }) => op === "awaitGrid"));
  const hooks = extendSpan(awaitsGrid);
  return {
    access: (_, { constant }, space) => (space === "global" && !constant ? hooks : undefined),
    function: ({ f }) => ({
      node({ op }) {
        if (op === "awaitGrid") f.emit(BlockPhase.store(CURRENT.block, AFTER_WAIT));
      },
    }),
    blockStart(f, block) {
      if (awaitsGrid) f.emit(BlockPhase.store(block, 0));
    },
  };
};
