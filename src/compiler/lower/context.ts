import { Site, Worker } from "../../machine/abi.ts";
import type { Variant } from "../../machine/compiled.ts";
import type { FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { type I64, i64, type Statement } from "../../wasm/wat.ts";
import type { Liveness } from "../analysis/liveness.ts";
import type { Polling } from "../analysis/polling.ts";
import type { Shapes } from "../analysis/shapes.ts";
import type { KernelScope } from "../front/kernel-scope.ts";
import type { CodeHooks, FunctionHooks } from "../hooks.ts";
import type { IrFunction, Loop } from "../ir.ts";
import type { LinkedFunction } from "../linked.ts";
import type { Emitter } from "../operations/operation.ts";
import { CURRENT } from "../support/current.ts";
import type { FrameLayout } from "./frame-layout.ts";

export interface KernelContext {
  module: ModuleBuilder;
  variant: Variant;
  scope: KernelScope;
  polling: Polling;
  /** Loops in which a warp lets the next one run after each turn. */
  sharedLoops: Set<Loop>;
  hooks: CodeHooks[];
  /** It may free memory, or let other kernels do so. */
  usesHeap: boolean;
  /** For each site that may take a lease, what ends that. */
  leaseEnds: Statement[];
  /** For each function that can call itself: the least that a call of it takes of the thread's stack. */
  stackUse: Map<LinkedFunction, number>;
}

export interface FunctionContext extends KernelContext, Emitter {
  f: FunctionBuilder;
  fn: IrFunction;
  /** Its code is kept short, since V8 would take longer to optimise more than that could save. */
  isLarge: boolean;
  liveness: Liveness;
  shapes: Shapes;
  layout: FrameLayout;
  /** Where the frame of a function that this one calls lies. */
  calleeFrame: I64;
  functionHooks: FunctionHooks[];
}

/** Statuses that never leave generated code: a recursive call is to be made, or another part of the function is to go on. */
export const [CALLING, ELSEWHERE] = [-1, -2];

export const siteRecord = (site: number): I64 => i64.add(Worker.sites.load(CURRENT.worker), site * Site.byteLength);

export const functionName = ({ index }: LinkedFunction): string => `function${index}`;
