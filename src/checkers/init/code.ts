import type { AccessHooks, Instrumenter } from "../../compiler/hooks.ts";
import {
  CURRENT,
  callOut,
  clearOffsets,
  eachPlace,
  FRAME,
  laneBit,
  MASK,
  tellOfLanes,
} from "../../compiler/support/current.ts";
import { Frame } from "../../machine/abi.ts";
import { traceFrom, traceInflow } from "../../services/tracing/code.ts";
import { StoreTainted } from "../../services/tracing/layout.ts";
import { i32 } from "../../wasm/wat.ts";
import {
  forgetLocals,
  forgetShared,
  isAnyStridedUnset,
  isRunSet,
  isUnset,
  markRangeSet,
  markSet,
  markStridedSet,
  mayBeUnset,
  noteFilledShared,
} from "./bit-code.ts";
import { blankInflow } from "./blank-code.ts";
import { isUsers } from "./blank-values.ts";
import { RegionBits } from "./layout.ts";
import { CALLOUTS } from "./unset-values.ts";
import { findUnsetVariables } from "./unset-variables.ts";

const { worker } = CURRENT;

const KEEP_BITS: AccessHooks = {
  key: "init",

  busy: ({ plan }, region) =>
    plan.kind === "store" ? i32.or(mayBeUnset(region), StoreTainted.load(worker)) : mayBeUnset(region),

  uniform(code, group) {
    const { f, plan } = code;
    const { region, origin } = group;
    f.if(mayBeUnset(region), () =>
      f.rarely(isUnset(RegionBits.setBits.load(region), origin, plan.bytes), () => {
        clearOffsets(f);
        f.emit(tellOfLanes(code, CALLOUTS.load, group));
      }),
    );
  },

  tryBroadcast({ f, plan }, region, rows, giveUpIf) {
    const unset = rows.map(({ offset }) => isUnset(RegionBits.setBits.load(region), offset, plan.bytes));
    f.if(mayBeUnset(region), () => giveUpIf(i32.or(...unset)));
  },

  tryCopy({ module, f }, region, starts, bytes, giveUpIf) {
    f.if(mayBeUnset(region), () => {
      for (const start of starts) giveUpIf(i32.eqz(isRunSet(module, f, region, start, bytes)));
    });
  },

  tryStrided({ f, plan }, region, origin, step, giveUpIf) {
    if (plan.kind === "store") giveUpIf(StoreTainted.load(worker));
    f.if(mayBeUnset(region), () => {
      if (plan.kind === "store") markStridedSet(f, region, origin, step, plan.bytes);
      else giveUpIf(isAnyStridedUnset(f, region, origin, step, plan.bytes));
    });
  },

  tryRun({ module, f, plan }, run, giveUp) {
    const { region, offset, bytes } = run;
    f.if(mayBeUnset(region), () => {
      if (plan.kind === "load") return f.if(i32.eqz(isRunSet(module, f, region, offset, bytes)), giveUp);
      if (plan.bytes < 4) f.if(i32.and(i32.wrap(offset), 3), giveUp);
      markRangeSet(module, f, run);
    });
  },

  lanes(code, group) {
    const { f, plan } = code;
    const { mask, region, origin } = group;
    f.if(mayBeUnset(region), () => {
      const [setBits, unset] = [f.let("i64", RegionBits.setBits.load(region)), f.let("i32", 0)];
      eachPlace(f, mask, origin, (lane, offset) => {
        if (plan.kind !== "store")
          f.rarely(isUnset(setBits, offset, plan.bytes), () => f.set(unset, i32.or(unset, laneBit(lane))));
        if (plan.kind !== "load") markSet(f, setBits, offset, plan.bytes, plan.space === "global");
      });
      if (plan.kind !== "store")
        f.rarely(unset, () => f.emit(tellOfLanes(code, CALLOUTS.load, { ...group, mask: unset })));
    });
    if (plan.kind === "store")
      f.rarely(StoreTainted.load(worker), () => f.emit(tellOfLanes(code, CALLOUTS.store, group)));
  },
};

export const instrument: Instrumenter = (kernel) => {
  const { module } = kernel;
  traceFrom(kernel, (node) => node.op === "access" && !node.facts.constant);
  const unsetVariables = new Map(kernel.functions.map((fn) => [fn, findUnsetVariables(fn)]));
  // Where all the code is a library's, so are all the variables.
  if (kernel.sites.some(isUsers))
    traceInflow(kernel, (context) => {
      const unset = unsetVariables.get(context.fn);
      return unset && blankInflow(kernel, context, unset);
    });
  return {
    access: () => KEEP_BITS,
    function({ f, fn }) {
      return {
        entry() {
          if (fn.localBytes > 0) f.emit(forgetLocals(module)(MASK, Frame.localBase.load(FRAME), fn.localBytes));
        },
        node(node) {
          const step = unsetVariables.get(fn)?.uses.get(node);
          if (step && node.op === "access")
            f.emit(callOut(module, CALLOUTS.unsetVariable)(kernel.addSite(fn, step), node.site, MASK));
        },
      };
    },
    blockStart: (f, block) => forgetShared(module, f, block),
    barrier: (f, block) => noteFilledShared(module, f, block),
  };
};
