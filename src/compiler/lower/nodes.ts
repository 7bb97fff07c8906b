import { CALLOUTS, Frame, NO_BLOCK, PLANE, Status, Strand, Worker } from "../../machine/abi.ts";
import { type Expr, type I32, type I64, type IntegerType, i32, i64, type Statement, typed } from "../../wasm/wat.ts";
import { uniform, unknown } from "../analysis/linear.ts";
import type { Area, Effect, Node, NodeOf } from "../ir.ts";
import { decodeDescriptor } from "../matrix/descriptor.ts";
import { routineCode } from "../matrix/routines.ts";
import { SPECIALS } from "../specials.ts";
import { loadElement } from "../support/access-plan.ts";
import { CURRENT, callOut, FRAME, MASK } from "../support/current.ts";
import { shuffle } from "../support/shuffle.ts";
import { lowerAccess } from "./access.ts";
import { localAddress } from "./addresses.ts";
import { lowerCompute } from "./compute.ts";
import type { FunctionContext } from "./context.ts";
import { linkFrame } from "./recursion.ts";
import type { Values } from "./values.ts";

type Lowering<Op extends Effect["op"]> = (context: FunctionContext, values: Values, node: NodeOf<Op>) => void;

function placeOf({ f, calleeFrame }: FunctionContext, area: Area, plane: number): { base: I64; offset: number } {
  if (area === "frame" || area === "callee") {
    return { base: area === "frame" ? FRAME : calleeFrame, offset: Frame.byteLength + plane * PLANE };
  }
  return { base: f.let("i64", CURRENT.strand), offset: Strand[area].offset + plane * PLANE };
}

const defineScalar = (values: Values, { outputs }: Node, wat: Expr<IntegerType>): void =>
  values.defineLinear(outputs[0], uniform(unknown(wat)));

const LOWERINGS: { [Op in Effect["op"]]: Lowering<Op> } = {
  compute: lowerCompute,
  access: lowerAccess,

  special({ f, variant }, values, { name, outputs }) {
    const value = SPECIALS[name].value(variant);
    if ("form" in value) return values.defineLinear(outputs[0], value);
    const plane = f.let("i64", value);
    values.defer(outputs, (chunk) => [chunk.load(plane, 0, "b32")]);
  },

  parameter(_, values, node) {
    const pointer = i64.add(Worker.parameters.load(CURRENT.worker), node.offset);
    defineScalar(values, node, loadElement({ elementBytes: node.bytes, signed: node.signed }, pointer, 0));
  },

  symbol: (_, values, node) => defineScalar(values, node, i64.load(Worker.symbols.load(CURRENT.worker), node.slot * 8)),

  localObject: (_, values, node) => defineScalar(values, node, localAddress(node)),

  put(context, values, { area, plane, onlyActive, inputs }) {
    const { base, offset } = placeOf(context, area, plane);
    const read = values.reader(inputs[0]);
    values.defer([], (chunk) => {
      chunk.store(base, offset, "b32", read(chunk), onlyActive ? MASK : undefined);
      return [];
    });
  },

  take(context, values, { area, plane, outputs }) {
    const { base, offset } = placeOf(context, area, plane);
    values.defer(outputs, (chunk) => [chunk.load(base, offset, "b32")]);
  },

  shuffle({ f, module, hooks }, values, { site, mode, inputs, outputs: [result, inRange] }) {
    const scalars = inputs
      .map((input) => values.linear(input))
      .flatMap((each) => (each?.form === "uniform" ? each.base.wat : []));
    const selectors = scalars.length === 2 ? scalars : [values.planes(inputs)];
    const helper = shuffle(module, mode, scalars.length === 2, hooks);
    values.definePlanes([result], (plane) =>
      values.defineBits(inRange, f.let("i32", helper(site, MASK, plane, ...selectors))),
    );
  },

  service({ f, module }, values, { site }) {
    values.flush();
    f.emit(callOut(module, CALLOUTS.service)(site, MASK));
  },

  matrix({ f, module, variant, functionHooks }, values, node) {
    const helper = routineCode(module, node.routine, variant.fusedMultiplyAdd);
    values.flush();
    values.definePlanes(node.outputs, (planes) => {
      f.emit(helper(i64.add(CURRENT.strand, Strand.staging.offset), planes));
      for (const each of functionHooks) each.matrixResult?.(node, planes);
    });
  },

  descriptor({ f, scope }, values, { inputs, outputs }) {
    const [low, high] = inputs.map((input) => f.let("i32", typed("i32", values.first(input))));
    for (const [index, field] of decodeDescriptor(f, low, high, scope.shared).entries())
      values.defineLinear(outputs[index], uniform(unknown(field)));
  },

  /** Accesses are performed in order, so only checkers care. */
  fence() {},
  awaitGrid() {},

  /** Copies are carried out as they are issued, so there is never anything to wait for. */
  async() {},

  enter(context, _, { site, callee }) {
    const { f, fn, calleeFrame, stackUse } = context;
    const stackUsed = f.let("i32", i32.add(Frame.stackUsed.load(FRAME), stackUse.get(callee) ?? 0));
    f.if(i32.gt_u(stackUsed, Worker.stackLimit.load(CURRENT.worker)), () => {
      f.emit(Strand.site.store(CURRENT.strand, site), Strand.waiting.store(CURRENT.strand, MASK));
      f.return(i32.const(Status.stopped));
    });
    f.emit(
      Frame.callSite.store(FRAME, site),
      Frame.callee.store(FRAME, i32.wrap(i64.sub(calleeFrame, FRAME))),
      ...startFrame(calleeFrame, MASK, i32.add(Frame.localBase.load(FRAME), fn.localBytes), stackUsed),
    );
    linkFrame(context, callee);
  },
};

export const startFrame = (frame: I64, mask: I32, localBase: I32 | number, stackUsed: I32 | number): Statement[] => [
  ...[Frame.block, Frame.parkedCount, Frame.returned, Frame.callee].map((field) => field.store(frame, 0)),
  Frame.mask.store(frame, mask),
  Frame.nextParked.store(frame, NO_BLOCK),
  Frame.localBase.store(frame, localBase),
  Frame.stackUsed.store(frame, stackUsed),
];

export function lowerNode(context: FunctionContext, values: Values, node: Node): void {
  (LOWERINGS[node.op] as Lowering<Effect["op"]>)(context, values, node);
}
