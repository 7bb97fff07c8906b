import { LEAST_FRAME_BYTES, MEMORY_PAGES } from "../machine/abi.ts";
import {
  type CompiledKernel,
  hearsOutside,
  isStrongInGlobal,
  type KernelFacts,
  type SiteFacts,
  type Variant,
} from "../machine/compiled.ts";
import { ModuleBuilder } from "../wasm/builder.ts";
import { encode } from "../wasm/encode.ts";
import type { Library } from "../wasm/module.ts";
import { print } from "../wasm/print.ts";
import { i64 } from "../wasm/wat.ts";
import { dropUnusedResults, numberBlindAtomics } from "./analysis/blind-atomics.ts";
import { gridStrideLoops } from "./analysis/grid-stride.ts";
import { findHomes } from "./analysis/homes.ts";
import { stronglyConnected } from "./analysis/order.ts";
import { findPolling } from "./analysis/polling.ts";
import { traceProvenance } from "./analysis/provenance.ts";
import { launchesKernels } from "./front/calls.ts";
import { KernelScope } from "./front/kernel-scope.ts";
import { widenLocalPointers } from "./front/short-pointers.ts";
import { translate } from "./front/translate.ts";
import { guardAccesses } from "./guard.ts";
import type { Instrumenter, KernelView } from "./hooks.ts";
import { calleesOf, hasNamedBarrier, type IrFunction } from "./ir.ts";
import type { LinkedFunction, LinkedModules } from "./linked.ts";
import { functionName, type KernelContext } from "./lower/context.ts";
import { lowerFunction } from "./lower/function.ts";
import { inSpace, uncheckedPlan } from "./support/access-plan.ts";
import { exportClearBacklog } from "./support/backlog.ts";
import { exportEntryPoints } from "./support/sweep.ts";
import { verify } from "./verify.ts";

/** What the compiler must be told of the engine that will run the kernel. */
export interface Surroundings {
  isUserFile(path: string): boolean;
  hasService(modifiers: string[]): boolean;
  /** One for each of `Variant.plugins`. */
  instrumenters: Instrumenter[];
  /** The helpers that are already encoded for this variant. Each kernel gets a copy, so its calls stay direct. */
  library: Library;
  /** In debug mode: is shown the generated code. */
  onCode?(symbol: string, text: string): void;
}

export function compileKernel(
  program: LinkedModules,
  kernel: LinkedFunction,
  variant: Variant,
  surroundings: Surroundings,
): CompiledKernel {
  const { facts, module } = generate(program, kernel, variant, surroundings);
  if (variant.debug) surroundings.onCode?.(facts.symbol, print(module));
  return { facts, wasm: encode(module) };
}

function generate(
  program: LinkedModules,
  kernel: LinkedFunction,
  variant: Variant,
  { isUserFile, hasService, instrumenters, library }: Surroundings,
): { facts: KernelFacts; module: ModuleBuilder } {
  const scope = new KernelScope(program, isUserFile, hasService);
  const translated = new Map<LinkedFunction, IrFunction>([[kernel, translate(scope, kernel)]]);
  for (const fn of translated.values()) {
    for (const callee of calleesOf(fn)) if (!translated.has(callee)) translated.set(callee, translate(scope, callee));
  }
  const functions = [...translated.values()];
  for (const fn of functions) widenLocalPointers(fn);
  if (variant.debug) for (const fn of functions) verify(fn, scope.sites);
  for (const fn of functions) traceProvenance(fn);
  for (const fn of functions) findHomes(fn, scope);
  const polling = findPolling(functions);
  const unused = functions.flatMap(dropUnusedResults);
  const recursive = recursiveAmong(functions);
  // A flag that it polls may have been set by another kernel, after a fence of that one's.
  const pollsFlag = polling.loops.size > 0 && scope.sites.some(readsGlobalFlag);
  const synchronises =
    pollsFlag || scope.reachesPeers || functions.some(hasNamedBarrier) || scope.sites.some(ordersAccesses);
  // A kernel that waits for others must know at once whether each atomic changed memory, and a release must follow them all.
  const blindAtomics = polling.listens || synchronises ? [] : numberBlindAtomics(unused);

  const module = newModule(variant, library);
  const stackUse = new Map(recursive.map(({ linked, localBytes }) => [linked, localBytes + LEAST_FRAME_BYTES]));
  const sharedLoops = new Set(polling.listens ? [] : functions.flatMap(gridStrideLoops));
  const view: KernelView = {
    module,
    variant,
    functions,
    sites: scope.sites,
    shared: scope.shared,
    polling,
    synchronises,
    reachesPeers: scope.reachesPeers,
    mayBeChild: launchesKernels(program),
    addSite: ({ linked }, node) =>
      scope.addSite(linked.module, node.position, { instruction: "name" in node ? node.name : node.op }),
  };
  const hooks = instrumenters.map((instrument) => instrument(view));
  const usesHeap = scope.sites.some(({ service }) =>
    ["malloc", "free", "runtime"].includes(service?.modifiers[0] ?? ""),
  );
  const context: KernelContext = {
    module,
    variant,
    scope,
    polling,
    sharedLoops,
    hooks,
    stackUse,
    usesHeap,
    leaseEnds: [],
  };
  const lowered = new Map(functions.map((fn) => [fn, lowerFunction(context, fn)]));
  exportEntryPoints(module, hooks, functionName(kernel), costPerTurn(functions[0]));
  module.own("endLeases", {}, undefined, (f) => f.emit(...context.leaseEnds));
  module.export("endLeases");
  module.own("gatherSites", { sites: "f64" }, undefined, (f, { sites }) => {
    const theirs = f.let("i64", i64.fromNumber(sites));
    for (const each of hooks) each.gatherSites?.(f, theirs);
  });
  module.export("gatherSites");
  const blindPlans = blindAtomics.map((access) => inSpace(uncheckedPlan(access, false, context), "global"));
  if (blindPlans.length > 0) exportClearBacklog(module, blindPlans);

  const [own] = lowered.values();
  const facts: KernelFacts = {
    ...own,
    symbol: kernel.declared.name,
    sites: scope.sites,
    plugins: Object.fromEntries(variant.plugins.map((name, index) => [name, hooks[index].facts?.()])),
    symbols: scope.symbols,
    shared: scope.shared,
    frameBytes: total([...lowered.values()].map(({ frameBytes }) => frameBytes)),
    localBytes: total(functions.map(({ localBytes }) => localBytes)),
    recursiveFrameBytes: Math.max(0, ...recursive.map((fn) => lowered.get(fn)?.frameBytes ?? 0)),
    listens: polling.listens,
    synchronises,
    reachesPeers: scope.reachesPeers,
    releasesNext: scope.releasesNext,
    waitsForBlocks: polling.loops.size > 0 && scope.sites.some(hearsOutside),
    serial:
      usesHeap ||
      hooks.some(({ serial }) => serial?.()) ||
      (needsSequence(view) && !hooks.some(({ sequences }) => sequences?.())),
  };
  return { facts, module };
}

const MEMORY = { pages: MEMORY_PAGES, wide: true, from: { namespace: "gpu", field: "memory" } };

function newModule(variant: Variant, library: Library): ModuleBuilder {
  const module = new ModuleBuilder({ memory: MEMORY, library, debug: variant.debug });
  module.importGlobal("gpu", "worker", "i64");
  if (variant.debug) guardAccesses(module);
  return module;
}

const total = (numbers: number[]): number => numbers.reduce((sum, each) => sum + each, 0);

const ordersAccesses = ({ fence, access }: SiteFacts): boolean =>
  Boolean(fence || access?.acquires || access?.releases || access?.mbarrier);

/** Whether its blocks rely on more than the host's own atomics give: order, or vectors that are written whole. */
const needsSequence = ({ sites, synchronises, polling }: KernelView): boolean =>
  sites.some(
    ({ access }) =>
      access && isStrongInGlobal(access) && (synchronises || (polling.loops.size > 0 && access.elements > 1)),
  );

const readsGlobalFlag = ({ access }: SiteFacts): boolean =>
  access?.kind === "load" && access.volatile && access.space !== "shared";

function costPerTurn({ blocks }: IrFunction): number {
  const waits = blocks.filter(({ terminator }) => terminator.op === "barrier").length;
  return Math.ceil(total(blocks.map(({ nodes }) => nodes.length + 1)) / (waits + 1));
}

function recursiveAmong(functions: IrFunction[]): IrFunction[] {
  const byLink = new Map(functions.map((fn) => [fn.linked, fn]));
  const callees = (fn: IrFunction): IrFunction[] => calleesOf(fn).flatMap((callee) => byLink.get(callee) ?? []);
  return stronglyConnected(functions[0], callees)
    .filter(([first, ...others]) => others.length > 0 || callees(first).includes(first))
    .flat();
}
