import { LANES, Region } from "../../machine/abi.ts";
import { isStrong } from "../../machine/compiled.ts";
import { type I64, i32, i64, type Statement, typed, unlikely } from "../../wasm/wat.ts";
import { extend, type Linear, long, longOf, promote, uniform, unknown, word, wordOf } from "../analysis/linear.ts";
import { isUniformLoad } from "../analysis/shapes.ts";
import { type NodeOf, registersOf } from "../ir.ts";
import { type AccessPlan, leaveIfBusy, loadElement, mayBeIdle, planFor } from "../support/access-plan.ts";
import { affineAccess } from "../support/affine-access.ts";
import { hasDenseRows, type KnownParts } from "../support/affine-pattern.ts";
import { MASK } from "../support/current.ts";
import { endLease, findUnderLease, tally } from "../support/lease.ts";
import { fetchAhead } from "../support/move-run.ts";
import { nearbyAccess } from "../support/nearby-access.ts";
import { uniformLoad } from "../support/uniform-load.ts";
import { nameHome } from "./addresses.ts";
import { type FunctionContext, siteRecord } from "./context.ts";
import type { Values } from "./values.ts";

const SIGN_BIT = 2n ** 31n;

export function lowerAccess(context: FunctionContext, values: Values, node: NodeOf<"access">): void {
  const { f, module } = context;
  const { inputs, outputs, offset } = node;
  const [address, ...operands] = inputs;
  const plan = planFor(node, context);
  const site = siteRecord(node.site);
  const narrow = values.kindOf(address) === "b32";
  const linear = values.indexed.has(node) ? undefined : values.linear(address);
  const naming = nameHome(node.facts.home, context.scope.shared);

  if (linear && isUniformLoad(node, linear)) {
    const base = narrow ? i64.unsigned(wordOf(linear.base)) : linear.base.wat;
    f.emit(...naming);
    const pointer = f.let("i64", uniformLoad(module, plan)(site, MASK, i64.add(typed("i64", base), offset)));
    for (const [index, output] of outputs.entries()) {
      values.defineLinear(output, uniform(unknown(loadElement(plan, pointer, index))));
    }
    return;
  }

  // An atomic that must try again reads its operands again, so its result may not take their place.
  const overwritten = registersOf(operands).some((register) => outputs.includes(register));
  const data = operands.length > 0 ? values.planes(operands, overwritten) : undefined;
  const scattered = linear ? undefined : scatteredHelper(context, values, node, plan);
  const affine = linear && unsignedWide(linear, narrow, offset);
  if (plan.kind !== "load") values.finishReading();
  for (const each of context.functionHooks) each.operandsReady?.(node, values);
  const perform = (results: I64): void => {
    f.emit(...naming);
    if (scattered) f.emit(scattered.helper(site, MASK, scattered.plane, scattered.origin, data ?? results, results));
    if (affine) f.emit(callAffine(context, plan, affine, [site, data ?? results, results]));
  };
  if (affine && plan.leases) context.leaseEnds.push(endLease(module, plan)(site));
  if (affine && mayLoadInPlace(context, node, plan, affine)) loadInPlace(context, values, node, plan, affine, perform);
  else if (outputs.length > 0) values.definePlanes(outputs, perform);
  else perform(i64.const(0));
}

function scatteredHelper({ module }: FunctionContext, values: Values, node: NodeOf<"access">, plan: AccessPlan) {
  const [address] = node.inputs;
  const offset = i64.const(node.offset);
  const indexed = values.indexed.get(node);
  if (indexed) {
    const origin = i64.add(typed("i64", values.first(indexed.origin)), offset);
    return { helper: nearbyAccess(module, plan, indexed), plane: values.planes([indexed.index]), origin };
  }
  const indexing = values.kindOf(address) === "b32" ? { scale: 1, signed: false } : "addresses";
  return { helper: nearbyAccess(module, plan, indexing), plane: values.planes([address]), origin: offset };
}

/** An address as `origin + scale·index` with an unsigned index, so that one kind of helper serves all. */
function unsignedWide(address: Linear, narrow: boolean, offset: number): Linear {
  const wide = narrow ? extend({ ...address, base: word.add(address.base, word.known(offset)) }, false) : address;
  const { base, origin, scale, signed, ...rest } = promote(wide, { ...uniform(word.known(0)), form: "wide" });
  const displaced = long.add(origin, long.known(narrow ? 0 : offset));
  if (!signed) return { ...rest, base, origin: displaced, scale, signed };
  const lowered = long.sub(displaced, long.mul(scale, long.known(SIGN_BIT)));
  return { ...rest, base: unknown(i32.xor(wordOf(base), -SIGN_BIT)), origin: lowered, scale, signed: false };
}

const knownOf = ({ scale, x, y }: Linear): KnownParts => ({ scale: scale.constant, x: x.constant, y: y.constant });

function callAffine(
  { module }: FunctionContext,
  plan: AccessPlan,
  address: Linear,
  [site, operands, results]: I64[],
): Statement {
  const { origin, base, scale, x, y } = address;
  const dynamic = [scale, x, y].filter(({ constant }) => constant === undefined).map(({ wat }) => wat);
  const data = plan.kind === "atomic" ? [operands, results] : [operands];
  return affineAccess(module, plan, knownOf(address))(site, MASK, origin.wat, base.wat, ...data, ...dynamic);
}

/** Its rows lie in memory as they would in a plane, and no checker must hear of each request. */
function mayLoadInPlace(context: FunctionContext, node: NodeOf<"access">, plan: AccessPlan, address: Linear): boolean {
  const isPlain = plan.kind === "load" && plan.elements === 1 && plan.bytes >= 4 && !isStrong(node.facts);
  const isUnheard = plan.checks.every(({ lease, request, affine }) => lease || !(request || affine));
  return (
    isPlain && isUnheard && mayBeIdle(plan) && plan.leases && !context.isLarge && hasDenseRows(knownOf(address), plan)
  );
}

/** Under a lease, and while the checkers are idle, the fused loop reads such a load straight from memory. */
function loadInPlace(
  { module, f, fn }: FunctionContext,
  values: Values,
  { site, outputs: [output] }: NodeOf<"access">,
  plan: AccessPlan,
  address: Linear,
  perform: (planes: I64) => void,
): void {
  const { origin, scale, base, x, y } = address;
  const parts = { origin: longOf(origin), scale: longOf(scale), index: wordOf(base), x: wordOf(x), y: wordOf(y) };
  const rowBytes = plan.rowLanes * plan.bytes;
  const [pointer, rowStep] = [f.let("i64", 0), f.let("i64", rowBytes)];
  const spare = values.sparePlanes(output);
  f.scope(() =>
    f.block((found) => {
      f.block((missed) => {
        const code = { module, f, plan, site: f.let("i64", siteRecord(site)) };
        const pattern = findUnderLease(code, MASK, parts, knownOf(address), missed);
        leaveIfBusy(code, pattern.region, (busy) => missed(unlikely(busy)));
        tally(code, pattern);
        for (let row = 0; row < LANES / plan.rowLanes; row++)
          fetchAhead(module, f, plan, pattern.region, i64.add(pattern.origin, i64.mul(pattern.stepY, row)));
        f.set(pointer, i64.add(Region.data.load(pattern.region), pattern.origin));
        f.set(rowStep, pattern.stepY);
        found(1);
      });
      f.set(pointer, spare);
      perform(pointer);
    }),
  );
  values.deferReading(output, (chunk) => chunk.loadRows(pointer, rowStep, fn.kinds[output]));
}
