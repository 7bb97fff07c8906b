import { dataflowOf } from "../../compiler/analysis/dataflow.ts";
import type { AccessHooks, FunctionHooks, Instrumenter, KernelView } from "../../compiler/hooks.ts";
import {
  type Node,
  type NodeOf,
  nodesOf,
  type Register,
  registerOf,
  type Source,
  type Terminator,
} from "../../compiler/ir.ts";
import type { FunctionContext } from "../../compiler/lower/context.ts";
import type { Values } from "../../compiler/lower/values.ts";
import type { Routine } from "../../compiler/matrix/routines.ts";
import { CURRENT, callOut, FRAME, MASK, tellOfLanes } from "../../compiler/support/current.ts";
import type { AccessKind, Space } from "../../machine/compiled.ts";
import { type I32, i32, i64, integers } from "../../wasm/wat.ts";
import { describeComputation, masksFields, needsValue, testsEquality } from "./computations.ts";
import {
  NONE,
  planeRegister,
  StoreTainted,
  type TraceFacts,
  type TraceStep,
  WarpKeeps,
  WarpTainted,
  WITNESS,
  type Witness,
  Witnesses,
} from "./layout.ts";
import { readsFactors } from "./matrices.ts";
import { flowOf } from "./matrix-flows.ts";
import { CALLOUTS } from "./taints.ts";

type IsOrigin = (node: Node) => boolean;

const ORIGINS = new WeakMap<KernelView, IsOrigin[]>();

/** For a checker's instrumenter: it may call `Taints.suspect` for these nodes. */
export function traceFrom(kernel: KernelView, isOrigin: IsOrigin): void {
  ORIGINS.set(kernel, [...(ORIGINS.get(kernel) ?? []), isOrigin]);
}

/** Suspect values that a checker keeps track of in generated code, until it hands them over by `Taints.enter`. */
export interface Inflow {
  /** The registers that it may hand over. */
  registers: Register[];
  /** Before each node is lowered, and at the end of a block. `step` is the number that the node's step gets. */
  follow(node: Node | Terminator, step: number, values: Values): void;
  /** Whether the fused loop must run before `settle`. */
  awaitsLoop: boolean;
  /** Emits the code for all that it has followed. */
  settle(): void;
}

const INFLOWS = new WeakMap<KernelView, (context: FunctionContext) => Inflow | undefined>();

/** For the instrumenter of one checker. */
export function traceInflow(kernel: KernelView, inflowOf: (context: FunctionContext) => Inflow | undefined): void {
  INFLOWS.set(kernel, inflowOf);
}

const mayLoadLocal = (node: Node): boolean =>
  node.op === "access" && (node.facts.space === "local" || node.facts.space === "generic");

const isBallot = (node: Node): boolean => node.op === "special" && node.name === "ballot";

const TAINTED_STORE: AccessHooks = {
  key: "traced",
  busy: () => StoreTainted.load(CURRENT.worker),
  tryRun: ({ f }, _, giveUp) => f.rarely(StoreTainted.load(CURRENT.worker), giveUp),
  lanes: (code, group) =>
    code.f.rarely(StoreTainted.load(CURRENT.worker), () =>
      code.f.emit(tellOfLanes(code, CALLOUTS.store, group), StoreTainted.store(CURRENT.worker, 0)),
    ),
};

const keepsAny = (): I32 => WarpKeeps.load(CURRENT.warp);

const LOCAL_LOAD: AccessHooks = {
  key: "kept",
  busy: keepsAny,
  tryBroadcast: (_, __, ___, giveUpIf) => giveUpIf(keepsAny()),
  tryCopy: (_, __, ___, ____, giveUpIf) => giveUpIf(keepsAny()),
  tryRun: ({ f }, _, giveUp) => f.rarely(keepsAny(), giveUp),
  lanes: (code, group) => code.f.rarely(keepsAny(), () => code.f.emit(tellOfLanes(code, CALLOUTS.local, group))),
};

const changesKept = (): I32 => i32.or(keepsAny(), StoreTainted.load(CURRENT.worker));

const LOCAL_STORE: AccessHooks = {
  key: "kept",
  busy: changesKept,
  tryRun: ({ f }, _, giveUp) => f.rarely(changesKept(), giveUp),
  lanes: (code, group) =>
    code.f.rarely(changesKept(), () =>
      code.f.emit(tellOfLanes(code, CALLOUTS.local, group), StoreTainted.store(CURRENT.worker, 0)),
    ),
};

function accessHooks(kind: AccessKind, space: Space): AccessHooks | undefined {
  if (space === "local") return { load: LOCAL_LOAD, store: LOCAL_STORE, atomic: undefined }[kind];
  return kind === "store" ? TAINTED_STORE : undefined;
}

export const instrument: Instrumenter = (kernel) => {
  const facts: TraceFacts = { steps: [], matrices: [] };
  const routines: string[] = [];
  const numberOf = (routine: Routine): number => {
    if (!routines.includes(routine.name)) facts.matrices[routines.push(routine.name) - 1] = flowOf(routine);
    return routines.indexOf(routine.name);
  };
  const isOrigin: IsOrigin = (node) =>
    node.op === "take" ||
    node.op === "matrix" ||
    isBallot(node) ||
    mayLoadLocal(node) ||
    ORIGINS.get(kernel)?.some((test) => test(node)) === true;
  return {
    facts: () => facts,
    access: (_, { kind }, space) => accessHooks(kind, space),
    function: (context) => new Tracer(context, facts, isOrigin, numberOf, INFLOWS.get(kernel)?.(context)),
    warpStart: (f, warp) => f.emit(WarpTainted.store(warp, 0), WarpKeeps.store(warp, 0)),
  };
};

/** The others give clean results. */
const SERVICE_EFFECTS: Record<string, TraceStep["effect"] | undefined> = {
  redux: "reduce",
  match: "reduce",
  tex: "blend",
  tld4: "blend",
  malloc: "use",
  free: "use",
};

const planes = (area: "staging" | "results", count: number): number[] =>
  Array.from({ length: count }, (_, plane) => planeRegister(area, plane));

/** The most that one instruction needs. */
const WITNESSES_A_STEP = 2;

/**
 * Lists how suspect values would move through a function. The list is followed in TypeScript, and only while a
 * warp holds such a value, so the generated code pays one test for each block, and a store for each operand whose
 * value settles whether a result is suspect, such as the condition of a select.
 */
class Tracer implements FunctionHooks {
  private readonly suspect: Set<Register>;
  private readonly fields: Set<Register>;
  private readonly steps: TraceStep[];
  private traced: number;
  /** Since the steps were last followed: the slots taken, and whether the fused loop is to fill any. */
  private slots = 0;
  private awaitsLoop = false;

  constructor(
    private readonly context: FunctionContext,
    private readonly facts: TraceFacts,
    isOrigin: IsOrigin,
    private readonly numberOf: (routine: Routine) => number,
    private readonly inflow: Inflow | undefined,
  ) {
    const { fn } = context;
    const origins = [...nodesOf(fn)].filter(isOrigin).flatMap(({ outputs }) => outputs);
    this.suspect = dataflowOf(fn).ahead([...origins, ...(inflow?.registers ?? [])]);
    this.fields = new Set([...nodesOf(fn)].filter(masksFields).flatMap(({ outputs }) => outputs));
    this.steps = facts.steps;
    this.traced = facts.steps.length;
  }

  node(node: Node, values: Values): void {
    if (this.slots + WITNESSES_A_STEP > WITNESS.slots) {
      values.flush();
      this.catchUp();
    }
    this.inflow?.follow(node, this.steps.length, values);
    const [inputs, outputs] = [this.suspectsAmong(node.inputs), node.outputs.map((each) => this.ifSuspect(each))];
    const site = ("site" in node ? node.site : undefined) ?? NONE;
    const dead = inputs.filter((each) => each !== NONE && !values.isNeededLater(each));
    const add = (effect: TraceStep["effect"], more: Partial<TraceStep> = {}): void =>
      void this.steps.push({ effect, site, inputs, outputs, dead, ...more });
    const fromPlanes = (taken: number[], ...own: number[]) => ({
      inputs: [...taken, ...own],
      dead: [...taken, ...dead],
    });
    if (node.op === "take") return add("copy", fromPlanes([planeRegister(node.area, node.plane)]));
    if (node.op === "shuffle") return add("shuffle", fromPlanes(planes("staging", 1), inputs[0]));
    if (isBallot(node)) return add("ballot", fromPlanes(planes("staging", 1)));
    if (node.op === "matrix") {
      const matrix = this.numberOf(node.routine);
      add("matrix", { ...fromPlanes(planes("staging", node.staged.length)), matrix });
      if (!readsFactors(this.facts.matrices[matrix])) return;
      values.flush();
      return this.catchUp();
    }
    if (node.op === "service") {
      const { modifiers = [], inputs: taken = 0, outputs: given = 0 } = this.context.scope.sites[site].service ?? {};
      add(SERVICE_EFFECTS[modifiers[0]] ?? "clear", {
        ...fromPlanes(planes("staging", taken)),
        outputs: planes("results", given),
      });
      values.flush();
      return this.catchUp();
    }
    if ([...inputs, ...outputs].every((register) => register === NONE)) return;
    if (node.op === "put") return add("copy", { outputs: [planeRegister(node.area, node.plane)] });
    if (node.op === "access") return add(effectOf(node));
    if (node.op !== "compute") return add("clear");
    const witnesses = this.witness(node, inputs, values);
    add("compute", { computation: { ...describeComputation(node), witnesses } });
  }

  /** What a store writes must be known before it is made. */
  operandsReady({ facts, site }: NodeOf<"access">, values: Values): void {
    if (facts.kind !== "store" || this.steps.at(-1)?.site !== site) return;
    if (this.awaitsLoop || this.inflow?.awaitsLoop) values.flush();
    this.catchUp();
  }

  /** A branch uses its condition and a barrier its vote. A warp's votes go on to its ballot. */
  blockEnd(terminator: Terminator, values: Values): void {
    this.inflow?.follow(terminator, this.steps.length, values);
    const inputs = this.suspectsAmong(terminator.inputs.slice(-1));
    if ("site" in terminator && inputs.some((register) => register !== NONE)) {
      const { liveness, fn } = this.context;
      const index = fn.blocks.findIndex((block) => block.terminator === terminator);
      const dead = inputs.filter((register) => !liveness.isLiveOut(index, register));
      const outputs = terminator.op === "meet" ? planes("staging", 1) : [];
      this.steps.push({ effect: outputs.length > 0 ? "copy" : "use", site: terminator.site, outputs, inputs, dead });
    }
    this.catchUp();
  }

  private witness(node: NodeOf<"compute">, inputs: number[], values: Values): (Witness | undefined)[] {
    const { rule } = describeComputation(node);
    const isSuspect = inputs.map((register) => register !== NONE);
    const comparesFields = this.fields.has(inputs[0]) && testsEquality(node);
    return node.inputs.map((source, at) =>
      comparesFields || needsValue(rule, at, isSuspect, "constant" in source) ? this.leave(source, values) : undefined,
    );
  }

  private leave(source: Source, values: Values): Witness {
    if ("constant" in source) {
      const [low, high] = [source.constant, source.constant >> 32n].map((word) => Number(BigInt.asIntN(32, word)));
      return { constant: [low, high] };
    }
    const { f } = this.context;
    const [slot, kind, linear] = [this.slots++, values.kindOf(source), values.linear(source)];
    const [offset, wide] = [Witnesses.offset + slot * WITNESS.bytes, kind === "b64"];
    if (linear?.form === "uniform") {
      f.emit(integers(linear.base.wat.type).store(CURRENT.worker, linear.base.wat, offset));
      return { slot, form: "scalar", wide };
    }
    if (kind === "pred" && !values.isDeferred(source)) {
      f.emit(i32.store(CURRENT.worker, values.bits(source), offset));
      return { slot, form: "bits", wide };
    }
    const read = values.reader(source);
    values.defer([], (chunk) => {
      chunk.store(CURRENT.worker, offset, kind, read(chunk));
      return [];
    });
    this.awaitsLoop = true;
    return { slot, form: "plane", wide };
  }

  private catchUp(): void {
    const { f, module } = this.context;
    const { length } = this.steps;
    this.inflow?.settle();
    if (this.traced === length) return;
    const trace = callOut(module, CALLOUTS.trace)(i64.toNumber(FRAME), this.traced, length, MASK);
    f.rarely(WarpTainted.load(CURRENT.warp), () => f.emit(trace));
    this.traced = length;
    this.slots = 0;
    this.awaitsLoop = false;
  }

  private ifSuspect(register: Register | undefined): number {
    return register !== undefined && this.suspect.has(register) ? register : NONE;
  }

  private suspectsAmong(sources: Source[]): number[] {
    return sources.map((source) => this.ifSuspect(registerOf(source)));
  }
}

/** An exchange may carry a struct with padding, as a store may. */
function effectOf({ facts: { kind, operation } }: NodeOf<"access">): TraceStep["effect"] {
  if (kind !== "atomic") return kind;
  return operation?.[0] === "exch" || operation?.[0] === "cas" ? "exchange" : "use";
}
