/**
 * A thread may recurse deeper than WebAssembly's own stack allows. So functions that can call themselves never call
 * each other: each hands its callee's frame to one loop, which runs it and then resumes the caller.
 */

import { Frame, Status } from "../../machine/abi.ts";
import type { Callable } from "../../wasm/builder.ts";
import { type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import type { LinkedFunction } from "../linked.ts";
import { callFunction, FRAME } from "../support/current.ts";
import { CALLING, type FunctionContext, functionName, type KernelContext } from "./context.ts";

/** In place of a frame's function, once that has returned. */
const FINISHED = -1;

const runRecursive = ({ module, stackUse }: KernelContext): Callable<"i32"> =>
  module.own("runRecursive", { outermost: "i64" }, "i32", (f, { outermost }) => {
    const frame = f.let("i64", outermost);
    const status = f.let("i32", Status.done);
    f.loop((repeatIf) => {
      const index = f.let("i32", Frame.function.load(frame));
      for (const fn of stackUse.keys())
        f.if(i32.eq(index, fn.index), () => f.set(status, callFunction(functionName(fn), frame)));
      const isCalling = f.let("i32", i32.eq(status, CALLING));
      f.if(isCalling, () => f.set(frame, i64.add(frame, i64.signed(Frame.callee.load(frame)))));
      repeatIf(isCalling);
      const hasReturned = f.let("i32", i32.and(i32.eq(status, Status.done), i64.ne(frame, outermost)));
      f.if(hasReturned, () => {
        f.emit(Frame.function.store(frame, FINISHED));
        f.set(frame, i64.sub(frame, i64.signed(Frame.caller.load(frame))));
      });
      repeatIf(hasReturned);
    });
    f.return(status);
  });

/** Tells the loop, before a call, what to run in the callee's frame and how to get back. */
export function linkFrame({ f, calleeFrame, stackUse }: FunctionContext, callee: LinkedFunction): void {
  if (!stackUse.has(callee)) return;
  f.emit(Frame.function.store(calleeFrame, callee.index), Frame.caller.store(calleeFrame, Frame.callee.load(FRAME)));
}

const progressOf = (frame: I64): I32 => i32.select(i32.eq(Frame.function.load(frame), FINISHED), Status.done, CALLING);

/** The callee's status. Unless that is `done`, the caller must suspend with it, and ask again when it resumes. */
export function statusOfCall(context: FunctionContext, callee: LinkedFunction): I32 {
  const { fn, calleeFrame, stackUse } = context;
  if (!stackUse.has(callee)) return callFunction(functionName(callee), calleeFrame);
  return stackUse.has(fn.linked) ? progressOf(calleeFrame) : runRecursive(context)(calleeFrame);
}
