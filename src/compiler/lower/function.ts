import type { KernelFacts } from "../../machine/compiled.ts";
import { livenessOf } from "../analysis/liveness.ts";
import { Shapes } from "../analysis/shapes.ts";
import type { BasicBlock, IrFunction } from "../ir.ts";
import { emitterFor } from "../support/emitter.ts";
import { type FunctionContext, functionName, type KernelContext } from "./context.ts";
import { Control, SELF_LOOP } from "./control.ts";
import { joinBlocks } from "./dispatch.ts";
import { FrameLayout } from "./frame-layout.ts";
import { describeLoops } from "./loop-facts.ts";
import { lowerNode } from "./nodes.ts";
import { Values } from "./values.ts";

export type LoweredFunction = Pick<KernelFacts, "slots" | "liveAfterWait" | "loops" | "frameBytes">;

/** In nodes. */
const LARGE_FUNCTION = 600;

/** Emits a function that runs one warp from where its frame says, until all its lanes are finished or it must wait. */
export function lowerFunction(kernel: KernelContext, fn: IrFunction): LoweredFunction {
  const { module, variant } = kernel;
  const liveness = livenessOf(fn);
  const shapes = new Shapes(fn, liveness, variant);
  const layout = new FrameLayout(fn, liveness, shapes);
  module.own(functionName(fn.linked), { frame: "i64" }, "i32", (f) => {
    const calleeFrame = f.named("callee", "i64");
    f.named("mask", "i32");
    f.named("block", "i32");
    const emitter = emitterFor(module, f, variant.fusedMultiplyAdd);
    const context: FunctionContext = {
      ...kernel,
      ...emitter,
      f,
      fn,
      isLarge: fn.blocks.reduce((count, { nodes }) => count + nodes.length, 0) > LARGE_FUNCTION,
      liveness,
      shapes,
      layout,
      calleeFrame,
      functionHooks: [],
    };
    context.functionHooks.push(...kernel.hooks.flatMap((each) => each.function?.(context) ?? []));
    joinBlocks(
      context,
      fn.blocks.map((block) => f.capture(() => f.scope(() => lowerBlock(context, block)))),
    );
  });
  const resumed = fn.blocks.filter(({ terminator: { op } }) => op === "barrier" || op === "meet");
  const liveSlots = (block: number): number[] =>
    layout.slots.flatMap(({ register }, slot) => (liveness.isLiveIn(block, register) ? slot : []));
  return {
    frameBytes: layout.bytes,
    loops: describeLoops(fn, liveness, shapes, layout),
    slots: layout.slots.map(({ offset, holds }) => ({ offset, holds })),
    liveAfterWait: Object.fromEntries(resumed.map(({ successors: [{ index }] }) => [index, liveSlots(index)])),
  };
}

function lowerBlock(context: FunctionContext, block: BasicBlock): void {
  const { f, functionHooks: hooks } = context;
  const { nodes, terminator, successors } = block;
  const values = new Values(context, block);
  const repeats = successors.includes(block);
  if (repeats) f.open("loop", SELF_LOOP);
  if (block.index === 0) for (const each of hooks) each.entry?.();
  for (const [position, node] of nodes.entries()) {
    values.advance(position);
    for (const each of hooks) each.node?.(node, values);
    lowerNode(context, values, node);
  }
  values.advance(nodes.length);
  values.flush();
  for (const each of hooks) each.blockEnd?.(terminator, values);
  new Control(context, values, block).lower(terminator);
  if (repeats) f.end();
}
