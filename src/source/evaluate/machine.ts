import type { Device, KernelFacts } from "../../devices/index.ts";
import type { ThreadId } from "../../findings/finding.ts";
import { Paths } from "../model/paths.ts";
import { Storage } from "../model/storage.ts";
import type { Aggregate, Block, Contents, Unknown, Value } from "../model/values.ts";
import type { Span } from "../reading/token.ts";
import type { Expression, FunctionDefinition, Variable } from "../syntax/ast.ts";

/** Evaluation cannot go on from here: it ran out of steps, or met a jump that it does not follow. One serves for all, as a stack is costly. */
export const ABANDONED = new Error("abandoned");

/** Runs `body` as far as it gets; false if it was abandoned. What it found until then stands. */
export function attempt(body: () => void): boolean {
  try {
    body();
    return true;
  } catch (error) {
    // A `RangeError` is the JavaScript stack running out on very deep code.
    if (error === ABANDONED || error instanceof RangeError) return false;
    throw error;
  }
}

/** A launch whose kernel is being followed. */
export interface ActiveLaunch {
  kernel: string;
  span?: Span;
  args: readonly { value: Value; span: Span }[];
  dynamicShared: Block;
  /** The program launches it only under a condition that input decides, and perhaps never with these sizes. */
  isOptional?: boolean;
}

/** Decides a comparison that evaluation alone might not, or leaves it with undefined. */
export type Assumption = (operator: string, left: Value, right: Value, site: Span) => Value | undefined;

/** The GPU thread that is being followed. */
export interface Thread {
  /** Absent when it stands for any thread. */
  id?: ThreadId;
  /** For any thread: its `threadIdx.x`. */
  lane?: Unknown;
  launch: ActiveLaunch;
  builtins: Map<string, Aggregate>;
  shared: Map<Variable, Block>;
  /** For each comparison of known integers: left minus right, the first and the last time. */
  margins: Map<Expression, [first: number, last: number]>;
  /** How many conditions were undecided, and how many loops under way, before the kernel began. */
  hostDoubts: number;
  hostLoops: number;
  /** Code was left out before the first comparison, so the guard may be in it. */
  mayLackGuard?: boolean;
  /** Where it touched memory that other threads can see. */
  accesses: Set<Span>;
  assume?: Assumption;
  /** Each loop takes its first turns one after another, so that threads can be compared turn by turn. */
  keepsStep?: boolean;
  /** Counts what may have been barriers, in provisional passes too. */
  barriers: number;
  writesPointers?: boolean;
}

export type KernelResources = Pick<KernelFacts, "registers" | "registersTarget" | "staticSharedBytes">;

/** Where the loop being followed stands. */
export interface LoopState {
  /** Known once it has been skipped through, or has ended. */
  trips?: number;
  isSummarised?: boolean;
}

/** What one evaluation of one file for one device shares. */
export class Machine {
  readonly device: Device;
  /** What the build produces, if known. */
  readonly targets: readonly string[];
  readonly resourcesOf: (kernel: string) => KernelResources | undefined;
  readonly paths = new Paths();
  readonly storage = new Storage(this.paths);
  /** The functions being run, outermost first, with the number of doubts at their entry. */
  readonly calls: { definition: FunctionDefinition; doubts: number; site?: Span }[] = [];
  readonly loops: LoopState[] = [];
  readonly visited = new Set<FunctionDefinition>();
  /** Functions that may be called in a way that is not followed. */
  readonly unfollowed = new Set<FunctionDefinition>();
  /** Variables that were given a zero, a null or an empty value, which code that was left out probably replaces. */
  readonly placeholders = new Map<Block, Contents>();
  steps = 0;
  /** Counts launches and runtime calls. */
  cudaCalls = 0;
  /** Counts calls of functions that are not followed. */
  unknownCalls = 0;
  /** Set by `runAs`. */
  thread: Thread | undefined;
  /** Set by `mute`, in passes whose state is provisional, where nothing may be concluded. */
  muted = false;
  #stepLimit: number;

  constructor(
    { device, targets, resourcesOf }: Pick<Machine, "device" | "targets" | "resourcesOf">,
    stepLimit: number,
  ) {
    this.targets = targets;
    this.resourcesOf = resourcesOf;
    this.device = device;
    this.#stepLimit = stepLimit;
  }

  step(count = 1): void {
    this.steps += count;
    if (this.steps > this.#stepLimit) throw ABANDONED;
  }

  mute<T>(body: () => T, muted = true): T {
    const saved = this.muted;
    this.muted = muted;
    try {
      return body();
    } finally {
      this.muted = saved;
    }
  }

  unmute<T>(body: () => T): T {
    return this.mute(body, false);
  }

  /** Runs `body` as `thread`, or as the host, for at most `steps`. */
  runAs<T>(thread: Thread | undefined, steps: number, body: () => T): T {
    const saved = { thread: this.thread, limit: this.#stepLimit, calls: this.calls.length, loops: this.loops.length };
    this.#setThread(thread);
    this.#stepLimit = Math.min(this.#stepLimit, this.steps + steps);
    try {
      return body();
    } finally {
      this.#setThread(saved.thread);
      this.#stepLimit = saved.limit;
      this.calls.length = saved.calls;
      this.loops.length = saved.loops;
    }
  }

  #setThread(thread: Thread | undefined): void {
    this.thread = thread;
    this.storage.onDevice = thread !== undefined;
  }

  /** Whether a fault that follows from `values` happens whenever this code is reached. */
  proves(values: readonly (Value | undefined)[]): boolean {
    return !this.paths.doubts.mayGuard(values.filter((value) => value !== undefined));
  }
}

/** State that a part of the evaluator keeps for the length of one evaluation. */
export function perMachine<T>(create: () => T): (machine: Machine) => T {
  const states = new WeakMap<Machine, T>();
  return (machine) => {
    const known = states.get(machine);
    if (known !== undefined) return known;
    const state = create();
    states.set(machine, state);
    return state;
  };
}
