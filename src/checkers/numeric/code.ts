import type { AccessHooks, FunctionHooks, Instrumenter } from "../../compiler/hooks.ts";
import { type Node, type NodeOf, nodesOf } from "../../compiler/ir.ts";
import type { FunctionContext } from "../../compiler/lower/context.ts";
import type { Values } from "../../compiler/lower/values.ts";
import { CURRENT, callOut, MASK } from "../../compiler/support/current.ts";
import { Site } from "../../machine/abi.ts";
import { traceFrom } from "../../services/tracing/code.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, i32, i64, integers, typed } from "../../wasm/wat.ts";
import { BirthTests } from "./birth-code.ts";
import { CALLOUTS } from "./callouts.ts";
import { FlowBuilder } from "./flow-builder.ts";
import { BlockHasNan } from "./layout.ts";

const hasNan = () => BlockHasNan.load(CURRENT.block);

const LOOK_AT_STORE: AccessHooks = {
  key: "nan",
  busy: hasNan,
  tryRun: ({ f }, _, giveUp) => f.rarely(hasNan(), giveUp),
  lanes({ module, f, site }, { mask, region, origin }, planes) {
    const pointers = [region, origin, planes].map((each) => i64.toNumber(each));
    f.rarely(hasNan(), () => f.emit(callOut(module, CALLOUTS.store)(Site.index.load(site), mask, ...pointers)));
  },
};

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
    access: (site, _, space) => (space === "global" && flow.watches(site) ? LOOK_AT_STORE : undefined),
    function: (context): FunctionHooks =>
      Object.assign(new BirthTests(context, flow), {
        node: (node: Node, values: Values) => testDivisor(context, node, values),
      }),
    blockStart: (f, block) => f.emit(BlockHasNan.store(block, 0)),
  };
};
