import type { AccessHooks, FunctionHooks, Instrumenter } from "../../compiler/hooks.ts";
import { type Node, type NodeOf, nodesOf } from "../../compiler/ir.ts";
import type { FunctionContext } from "../../compiler/lower/context.ts";
import type { Values } from "../../compiler/lower/values.ts";
import { CURRENT, callOut, MASK } from "../../compiler/support/current.ts";
import { traceFrom } from "../../services/tracing/code.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, i32, integers, typed } from "../../wasm/wat.ts";
import { BirthTests } from "./birth-code.ts";
import { CALLOUTS } from "./callouts.ts";
import { formatsOf } from "./flow.ts";
import { FlowBuilder } from "./flow-builder.ts";
import { BlockHasInfinity, BlockHasNan, WorkerInherits } from "./layout.ts";
import { lookAtStore, lookAtSum } from "./special-code.ts";

const mayDivideByZero = (node: Node): node is NodeOf<"compute"> =>
  node.op === "compute" &&
  /^(?:div|rem)\.[su](?:32|64)$/.test(node.name) &&
  !("constant" in node.inputs[1] && node.inputs[1].constant !== 0n);

const zeroLanes = (module: ModuleBuilder, type: "i32" | "i64"): Callable<"i32"> =>
  module.function(`zeroLanes.${type}`, { mask: "i32", plane: "i64" }, "i32", (f, { mask, plane }) => {
    const { eqz, load } = integers(type);
    const zeros = f.let("i32", 0);
    f.eachBit(mask, (lane) =>
      f.set(zeros, i32.or(zeros, i32.shl(eqz(load(element(plane, lane, type === "i64" ? 8 : 4))), lane))),
    );
    f.return(zeros);
  });

function testDivisor({ module, f }: FunctionContext, node: Node, values: Values): void {
  if (!mayDivideByZero(node) || node.site === undefined) return;
  const {
    site,
    inputs: [, divisor],
  } = node;
  const type = values.kindOf(divisor) === "b64" ? "i64" : "i32";
  const linear = values.linear(divisor);
  const zeros = f.let(
    "i32",
    linear?.form === "uniform"
      ? i32.select(integers(type).eqz(typed(type, linear.base.wat)), MASK, 0)
      : zeroLanes(module, type)(MASK, values.planes([divisor])),
  );
  f.rarely(zeros, () => f.emit(callOut(module, CALLOUTS.dividedByZero)(site, zeros)));
}

export const instrument: Instrumenter = (kernel) => {
  const flow = new FlowBuilder(kernel);
  traceFrom(kernel, mayDivideByZero);
  for (const fn of kernel.functions)
    for (const node of nodesOf(fn)) if (mayDivideByZero(node)) node.site = kernel.addSite(fn, node);
  return {
    facts: () => flow.facts,
    access(site, _, space): AccessHooks | undefined {
      const { facts } = flow;
      const formats = space === "global" && flow.watches(site) ? formatsOf(facts, facts.stores[site]).toSorted() : [];
      const store = formats.length > 0 ? lookAtStore(formats) : undefined;
      return site in facts.atomics ? lookAtSum(facts.operations[facts.atomics[site]].format, store) : store;
    },
    function(context): FunctionHooks {
      const births = new BirthTests(context, flow);
      return Object.assign(births, {
        node(node: Node, values: Values) {
          births.noteConstant(node, values);
          testDivisor(context, node, values);
        },
      });
    },
    blockStart: (f, block) =>
      f.emit(BlockHasNan.store(block, 0), BlockHasInfinity.store(block, WorkerInherits.load(CURRENT.worker))),
  };
};
