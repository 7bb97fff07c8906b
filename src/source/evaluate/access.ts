/** The program's own reads and writes, each of which is announced. */

import { LONG, SIZE } from "../model/builtin-types.ts";
import { type ArrayType, sizeOf, type Type, UNKNOWN_TYPE } from "../model/types.ts";
import {
  type Bounds,
  integer,
  numberOf,
  type Operand,
  type Place,
  placeAt,
  pointer,
  type Space,
  startOf,
  unknown,
  type Value,
  withType,
} from "../model/values.ts";
import { type Span, spell } from "../reading/token.ts";
import type { Expression, ExpressionOf } from "../syntax/ast.ts";
import { type Action, announce } from "./events.ts";
import { type Argument, resolve, type Scope } from "./scope.ts";

/** A last member of one element is the old way to write one of any length. */
function isFlexible({ member, type }: Place, length: number): boolean {
  return length <= 1 && member?.field.type === type && member.record.fields.at(-1) === member.field;
}

/** The first element of an array, remembering where the array ends if it is part of something larger. */
export function firstElement(place: Place, array: ArrayType, span: Span): Place {
  const { length } = array;
  const { member, index } = place;
  const isMember = member?.field.type === array;
  // `matrix[0][k]` is how people walk a matrix as one row.
  const isFlattened = numberOf(index) === 0 && spell(span).endsWith("[0]");
  const isRow = !isMember && index !== undefined && !isFlattened;
  const element = withType(place, array.of);
  if (length === undefined || !(isMember || isRow) || isFlexible(place, length)) return element;
  const own: Bounds = { array: array as Bounds["array"], offset: integer(0, LONG), span, member, isRow };
  const bounds = place.bounds?.concat(own) ?? [own];
  return placeAt(place.block, place.offset, array.of, { bounds, member, index });
}

/** A pointer may walk on from one row into the next, so it keeps the bounds of members only. */
export function addressOf(place: Place): Value {
  const isLoose = place.bounds?.some((bounds) => bounds.isRow);
  return pointer(
    isLoose ? placeAt(place.block, place.offset, place.type, { member: place.member, index: place.index }) : place,
  );
}

export function announceAccess(
  scope: Scope,
  place: Place,
  span: Span,
  action: Action,
  value?: Value,
  isAtomic?: boolean,
): void {
  const { machine } = scope;
  const { thread } = machine;
  const { space } = place.block;
  if (!thread) return announce(machine, "hostAccess", { scope, place, span, action });
  if (machine.muted || (space === "local" && !place.index)) return;
  if (space !== "local" && space !== "static") thread.accesses.add(span);
  announce(machine, "kernelAccess", { scope, thread, place, span, action, value, isAtomic });
}

export function load(scope: Scope, operand: Operand, span: Span): Value {
  if (operand.kind !== "place") return operand;
  if (operand.type.kind === "array") return addressOf(firstElement(operand, operand.type, span));
  if (operand.index || operand.block.space !== "local" || !scope.machine.thread)
    announceAccess(scope, operand, span, "read");
  return scope.machine.storage.read(operand);
}

export function store(scope: Scope, place: Place, value: Value, span: Span, isAtomic?: boolean): void {
  const { storage, thread } = scope.machine;
  announceAccess(scope, place, span, "write", value, isAtomic);
  const mayBePointer = place.type.kind !== "integer" && place.type.kind !== "float";
  if (thread && mayBePointer && place.block.space !== "local") thread.writesPointers = true;
  // Assigning to an object of unknown type replaces whatever members it has been seen to have.
  if (place.type.kind === "opaque" && place.block.contents.cells.length > 1 && !place.index)
    storage.forget(place.block);
  storage.write(place, value);
}

export function evaluate(scope: Scope, expression: Expression): Value {
  const operand = scope.globals.evaluator.resolve(scope, expression, true);
  return operand.kind === "place" ? load(scope, operand, expression) : operand;
}

/** For each result of arithmetic on a struct, that struct. A header may define such arithmetic, but it gives no number. */
const structsBehind = new WeakMap<Value, { value: Value; span: Span }>();

export const structBehind = (value: Value, span: Span): { value: Value; span: Span } | undefined =>
  value.kind === "aggregate" ? { value, span } : value.type === UNKNOWN_TYPE ? structsBehind.get(value) : undefined;

export const noteStructBehind = (result: Value, struct: { value: Value; span: Span }): void =>
  void structsBehind.set(result, struct);

/** Where the language wants a number, and a struct will not do. */
export function asNumber(scope: Scope, value: Value, span: Span): Value {
  const struct = scope.machine.thread && structBehind(value, span);
  if (struct) announce(scope.machine, "misusedAsNumber", { scope, ...struct });
  return value;
}

export const argumentOf = (scope: Scope, expression: Expression): Argument =>
  expression.kind === "list"
    ? { operand: unknown(), span: expression, list: { expression, scope } }
    : { operand: resolve(scope, expression), span: expression };

export const readArgument = (scope: Scope, { operand, span }: Argument): Value => load(scope, operand, span);

export function newObject(scope: Scope, type: Type, name: string, span?: Span, space?: Space): Place {
  const { paths, thread } = scope.machine;
  const bytes = sizeOf(type);
  const size = bytes === undefined ? undefined : integer(bytes, SIZE);
  return startOf(paths.newBlock(space ?? (thread ? "local" : "stack"), name, { span, size }), type);
}

/** The place of an operand, or a temporary that holds it. */
export function materialise(scope: Scope, operand: Operand, span?: Span): Place {
  if (operand.kind === "place") return operand;
  const place = newObject(scope, operand.type, "", span);
  scope.machine.storage.write(place, operand);
  return place;
}

export function dereference(scope: Scope, address: Value): Place {
  if (address.kind === "aggregate") scope.machine.storage.escape(address);
  return scope.machine.storage.pointee(address);
}

/** The object before a `.` or `->`. */
export function objectOf(scope: Scope, { base, arrow }: ExpressionOf<"member">): Operand {
  return arrow ? dereference(scope, evaluate(scope, base)) : resolve(scope, base);
}

/** For a library function that follows a pointer, which only on the host is known to do so at once. */
export function announceHostAccess(scope: Scope, place: Place, span: Span, action: Action): void {
  if (!scope.machine.thread) announceAccess(scope, place, span, action);
}
