import type { AccessHooks, Instrumenter } from "../../compiler/hooks.ts";
import { placeOf } from "../../compiler/support/current.ts";
import { i32 } from "../../wasm/wat.ts";
import { markRangeSet, markSet, mayBeUnset } from "./bit-code.ts";
import { RegionBits } from "./layout.ts";

const MARK_SET: AccessHooks = {
  key: "init.upkeep",

  busy: (_, region) => mayBeUnset(region),

  tryRun({ module, f }, run, giveUp) {
    f.if(mayBeUnset(run.region), () => {
      f.if(i32.and(i32.wrap(run.offset), 3), giveUp);
      markRangeSet(module, f, run);
    });
  },

  lanes({ f, plan }, { mask, region, origin }) {
    f.if(mayBeUnset(region), () =>
      f.eachBit(mask, (lane) =>
        markSet(f, RegionBits.setBits.load(region), f.let("i64", placeOf(origin, lane)), plan.bytes, true),
      ),
    );
  },
};

/** All that an unchecked kernel writes counts as set. */
export const instrument: Instrumenter = () => ({
  access: (_, { kind }, space) => (kind !== "load" && space === "global" ? MARK_SET : undefined),
});
