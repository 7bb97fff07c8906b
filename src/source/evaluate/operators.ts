import { distance } from "../model/affine.ts";
import { COMPARISONS, calculate, calculateUnary, convertNumber, truth } from "../model/arithmetic.ts";
import { BOOL, LONG } from "../model/builtin-types.ts";
import { advance } from "../model/storage.ts";
import { sizeOf, UNKNOWN_TYPE } from "../model/types.ts";
import { integer, type Operand, type Place, pointer, truthOf, unknown, type Value } from "../model/values.ts";
import type { Expression, ExpressionOf } from "../syntax/ast.ts";
import { argumentOf, asNumber, evaluate, load, noteStructBehind, readArgument, store, structBehind } from "./access.ts";
import { callMethod } from "./calls.ts";
import { convert } from "./construction.ts";
import { announce } from "./events.ts";
import { methodsOf } from "./members.ts";
import { resolve, type Scope } from "./scope.ts";
import { lookUp } from "./type-resolution.ts";

function comparePointers(operator: string, left: Place, right: Place, from: Value[]): Value {
  const bytes = left.block === right.block ? distance(left.offset, right.offset) : undefined;
  const comparison = COMPARISONS.get(operator);
  if (!comparison) {
    const stride = sizeOf(left.type);
    return operator === "-" && bytes !== undefined && stride
      ? integer(Math.trunc(bytes / stride), LONG, from)
      : unknown(LONG, from);
  }
  if (bytes !== undefined) return truth(comparison(bytes), from);
  const areDistinct = left.block !== right.block && left.block.space !== "unknown" && right.block.space !== "unknown";
  return truth(areDistinct && (operator === "==" || operator === "!=") ? operator === "!=" : undefined, from);
}

/** A binary operator on any two values. */
export function apply(scope: Scope, operator: string, left: Value, right: Value): Value {
  const { storage } = scope.machine;
  const isLeft = left.type.kind === "pointer";
  const isRight = right.type.kind === "pointer";
  if (!isLeft && !isRight) return calculate(operator, left, right);
  const address = isLeft ? left : right;
  const other = isLeft ? right : left;
  if ((isLeft && isRight) || COMPARISONS.has(operator)) {
    const [a, b] = [left, right].map((value) => storage.pointee(storage.convert(value, address.type)));
    return comparePointers(operator, a, b, [left, right, a.offset, b.offset]);
  }
  if (operator !== "+" && operator !== "-") return unknown();
  const count = operator === "+" ? other : calculateUnary("-", convertNumber(other, LONG));
  return pointer(advance(storage.pointee(address), count));
}

function logical(scope: Scope, { operator, left, right }: ExpressionOf<"binary">): Value {
  const decisive = operator === "||";
  const first = evaluate(scope, left);
  const holds = truthOf(first);
  const second = (): Value => convertNumber(evaluate(scope, right), BOOL);
  if (holds !== undefined) return holds === decisive ? truth(decisive, [first]) : second();
  return scope.machine.paths.fork(first, second, () => truth(decisive, [first])) ?? unknown(BOOL);
}

/** Guards are what make a thread special, so how near each came to going the other way leads to further witnesses. */
function noteMargin(scope: Scope, site: Expression, left: Value, right: Value): void {
  const { thread, muted } = scope.machine;
  if (!thread || muted || left.kind !== "integer" || right.kind !== "integer") return;
  const margin = left.value - right.value;
  thread.margins.set(site, [thread.margins.get(site)?.[0] ?? margin, margin]);
}

export function binary(scope: Scope, expression: ExpressionOf<"binary">): Operand {
  const { operator } = expression;
  const { storage, thread } = scope.machine;
  if (operator === "&&" || operator === "||") return logical(scope, expression);
  const left = evaluate(scope, expression.left);
  const operand = resolve(scope, expression.right);
  if (operator === ",") return operand;
  const readsInput = operator === ">>" && !thread && left.type.kind !== "integer" && operand.kind === "place";
  if (readsInput) storage.write(operand, unknown(operand.type));
  const right = load(scope, operand, expression.right);
  if (COMPARISONS.has(operator) || operator === "%") noteMargin(scope, expression, left, right);
  const result = thread?.assume?.(operator, left, right, expression) ?? apply(scope, operator, left, right);
  const areNumbers = left.kind === "integer" && right.kind === "integer";
  const struct =
    thread && !areNumbers && (structBehind(left, expression.left) ?? structBehind(right, expression.right));
  if (struct && !scope.globals.usage.mentions(`operator ${operator}`)) {
    if (COMPARISONS.has(operator)) asNumber(scope, struct.value, struct.span);
    else noteStructBehind(result, struct);
  }
  if (!thread && (operator === "/" || operator === "%"))
    announce(scope.machine, "division", { scope, expression, left, right, result });
  // `fread(…) != count` says nothing about whether `count` is too large.
  const checksStatus = !thread && result.kind === "unknown" && (operator === "==" || operator === "!=");
  return checksStatus
    ? unknown(
        BOOL,
        [left, right].filter((value) => value.kind !== "integer"),
      )
    : result;
}

function targetOf(scope: Scope, target: Expression, value: Operand): Operand {
  const isUndeclared = target.kind === "name" && target.name.qualifiers.length === 0 && !lookUp(scope, target.name);
  const isTyped = value.type.kind === "record" || value.type.kind === "pointer";
  return isUndeclared && isTyped
    ? scope.globals.implicit(target.name.identifier, target, value.type)
    : resolve(scope, target);
}

export function assign(scope: Scope, expression: ExpressionOf<"assign">): Operand {
  const { operator } = expression;
  const { storage } = scope.machine;
  const argument = argumentOf(scope, expression.value);
  const place = targetOf(scope, expression.target, argument.operand);
  if (place.kind !== "place") return readArgument(scope, argument);
  const { type } = place;
  const overloads = type.kind === "record" ? methodsOf(type, `operator${operator ?? ""}=`) : [];
  if (overloads.length > 0) return callMethod(scope, overloads, place, [argument], expression);

  let value: Value;
  if (operator) {
    const old = load(scope, place, expression.target);
    const given = readArgument(scope, argument);
    value = apply(scope, operator, old, type.kind === "integer" ? asNumber(scope, given, argument.span) : given);
    if (type.kind !== "opaque") value = storage.convert(value, type);
  } else value = type === UNKNOWN_TYPE ? readArgument(scope, argument) : convert(scope, argument, type);
  const copiesElements = type.kind === "record" && type.family === "container" && argument.operand.kind === "place";
  store(scope, place, copiesElements ? unknown(type, [value]) : value, expression.target);
  return value;
}

export function step(scope: Scope, { operand, by, postfix }: ExpressionOf<"step">): Value {
  const place = resolve(scope, operand);
  const old = load(scope, place, operand);
  const sum = apply(scope, "+", old, integer(by));
  const value = place.type.kind === "opaque" ? sum : scope.machine.storage.convert(sum, place.type);
  if (place.kind === "place") store(scope, place, value, operand);
  return postfix ? old : value;
}
