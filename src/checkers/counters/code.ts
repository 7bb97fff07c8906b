import type { AccessCode, AccessHooks, AffineGroup, Instrumenter, ScatteredGroup } from "../../compiler/hooks.ts";
import { LANES } from "../../machine/abi.ts";
import { type I32, i32, i64 } from "../../wasm/wat.ts";
import { addCost, alignmentOf, costOfDenseRow, costOfPattern, costOfScatter, countRequest } from "./costs.ts";

function costOfRun({ module, f, plan, site }: AccessCode, group: ScatteredGroup): I32 {
  const { mask, first, firstOffset } = group;
  const origin = f.let("i64", i64.sub(firstOffset, i64.unsigned(i32.mul(first, plan.bytes))));
  const [stepX, stepY] = [i64.const(plan.bytes), i64.const(plan.bytes * (plan.rowLanes % LANES))];
  return costOfPattern(module, f, plan, {
    site,
    mask,
    origin,
    stepX,
    stepY,
    prepare: () => alignmentOf(plan, group.origin),
  });
}

function costOf({ module, f, plan, site }: AccessCode, group: AffineGroup): I32 {
  const prepare = (alignment: I32): I32 => {
    group.spellOut();
    return alignment;
  };
  return (group.dense ? costOfDenseRow : costOfPattern)(module, f, plan, { ...group, site, prepare });
}

const COUNT: AccessHooks = {
  key: "counters",

  request: ({ f, plan, site }) => f.emit(countRequest(plan, site)),

  uniform: ({ f, plan, site }) =>
    f.emit(...addCost(plan, site, plan.space === "shared" && plan.bytes === 16 ? 2 : 1, 1)),

  affine: (code, group) => code.f.emit(...addCost(code.plan, code.site, costOf(code, group), i32.popcnt(group.mask))),

  lease: {
    repeated(code, group, times) {
      const { f, plan, site } = code;
      f.emit(countRequest(plan, site, times), ...addCost(plan, site, costOf(code, group), LANES, times));
    },
  },

  scattered(code, group) {
    const { module, f, plan, site } = code;
    const cost = f.let("i32", 0);
    f.if(
      group.contiguous,
      () => f.set(cost, costOfRun(code, group)),
      () => f.set(cost, costOfScatter(module, f, plan, { ...group, site })),
    );
    f.emit(...addCost(plan, site, cost, i32.popcnt(group.mask)));
  },
};

/** Bulk copies and warpgroup products make no requests of the load and store units. */
export const instrument: Instrumenter = ({ sites }) => ({
  access(_, { kind, constant, issue, mbarrier }, space) {
    const bypasses = mbarrier || (issue !== undefined && sites[issue].async?.queue !== "copy");
    return kind === "atomic" || constant || bypasses || space === "local" ? undefined : COUNT;
  },
});
