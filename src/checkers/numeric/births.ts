/** Remembers where NaNs and infinities are born in a block, and finds the birth behind each one that it stores. */
import type { Execution } from "../../engine/execution.ts";
import type { Thread } from "../../engine/incidents.ts";
import { PLANE } from "../../machine/abi.ts";
import type { StoredInfinity } from "../../machine/allocation.ts";
import type { AccessFacts, Root } from "../../machine/compiled.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { formatsOf, type NumericFacts, rootsBehind, type Upstream, upstreamOf } from "./flow.ts";
import { endOfValue, exponentBitsOf, type Format, isInfinite, valuesIn } from "./formats.ts";
import { BlockHasInfinity, BlockHasNan, LastTold, MOST_OPERANDS, VECTOR_BYTES, WorkerValues } from "./layout.ts";

export interface Birth {
  operation: number;
  /** The site with the user's line. */
  site: number;
  thread: Thread;
  opcode: string;
  format: Format;
  operands: number[];
  result: number;
}

/** The infinities that earlier work has left where a launch's pointers point. */
export type Inherited = Partial<Record<Root, StoredInfinity>>;

/** An infinity that a launch has stored in global memory. */
export interface Left extends Pick<StoredInfinity, "offset" | "exponent"> {
  region: number;
  thread: Thread;
  from: Birth | StoredInfinity;
}

/** Lane n accesses the region at `origin` plus its offset, with the operands in `planes`. */
export interface Target {
  region: number;
  origin: number;
  planes: number;
}

/** By operation and then by thread, the first birth. */
type Register = Map<number, Map<number, Birth>>;

class BlockBirths {
  readonly nans: Register = new Map();
  readonly infinities: Register = new Map();
  /** By call of a maths function, the threads that have given it a NaN. */
  readonly givenNans = new Map<number, Set<number>>();
}

function findIn(register: Register, upstream: Upstream[], thread: number): Birth | undefined {
  for (const { operation, crosses } of upstream) {
    const births = register.get(operation);
    const birth = births?.get(thread) ?? (crosses ? births?.values().next().value : undefined);
    if (birth) return birth;
  }
  return undefined;
}

export class Births {
  readonly facts: NumericFacts;
  /** By region, the first. */
  readonly left = new Map<number, Left>();
  private readonly stores = new Map<number, { formats: Format[]; upstream: Upstream[]; inherited?: StoredInfinity }>();

  constructor(private readonly run: Execution) {
    this.facts = run.kernel.facts.plugins.numeric as NumericFacts;
  }

  /** Of the operation whose values generated code has left. */
  note(operation: number, lanes: number): void {
    const { run } = this;
    const { opcode, operands, format, call = 0 } = this.facts.operations[operation];
    const { givenNans } = run.block.own(BlockBirths);
    for (const lane of lanesIn(lanes)) {
      const wordAt = (index: number): number =>
        run.arena.word(run.worker + WorkerValues.offset + index * VECTOR_BYTES + (lane % 4) * 4);
      const results = valuesIn(wordAt(MOST_OPERANDS), format);
      const isNan = results.some(Number.isNaN);
      const half = results.findIndex((each) => (isNan ? Number.isNaN(each) : !Number.isFinite(each)));
      const { thread } = run.threadAt(lane);
      if (opcode === "argument") {
        if (isNan) givenNans.set(call, (givenNans.get(call) ?? new Set<number>()).add(thread));
      } else if (opcode !== "domain" || !givenNans.get(call)?.has(thread)) {
        const values = operands.map((operand, index) => valuesIn(wordAt(index), operand.format));
        this.add(
          operation,
          lane,
          values.map((each) => each[half] ?? each[0]),
          results[half],
        );
      }
    }
  }

  add(operation: number, lane: number, operands: number[], result: number): Birth {
    const { run } = this;
    const { site, opcode, format } = this.facts.operations[operation];
    const isNan = Number.isNaN(result);
    const register = run.block.own(BlockBirths)[isNan ? "nans" : "infinities"];
    const births = register.get(operation) ?? new Map<number, Birth>();
    const thread = run.threadAt(lane);
    const birth = births.get(thread.thread) ?? {
      operation,
      site: run.blame(site),
      thread,
      opcode,
      format,
      operands,
      result,
    };
    register.set(operation, births.set(thread.thread, birth));
    run.arena.set(run.block.pointer, isNan ? BlockHasNan : BlockHasInfinity, 1);
    return birth;
  }

  lookAtStore(site: number, lanes: number, { region, origin, planes }: Target): void {
    const { run } = this;
    const { access } = run.kernel.facts.sites[site];
    if (!access || run.block.doomed) return;
    const { formats, upstream, inherited } = this.storeAt(site);
    const { nans, infinities } = run.block.own(BlockBirths);
    for (const lane of lanesIn(lanes)) {
      const [thread, start] = [run.threadAt(lane), origin + run.offsets[lane]];
      const stored = (isWanted: (value: number) => boolean) => this.firstIn(access, formats, planes, lane, isWanted);
      const nan = nans.size > 0 ? stored(Number.isNaN) : undefined;
      const birth = nan && findIn(nans, upstream, thread.thread);
      if (nan && birth) this.storedNan(site, thread, region, start + nan.element * access.elementBytes, birth);
      const infinity = this.left.has(region) ? undefined : stored(isInfinite);
      const from = infinity && (findIn(infinities, upstream, thread.thread) ?? inherited);
      if (infinity && from) this.storedInfinity(thread, region, start + infinity.end, infinity.format, from);
    }
    if (this.left.has(region)) run.arena.set(run.kernel.site(site), LastTold.who, (run.block.firstThread >>> 0) + 1);
  }

  storedNan(site: number, thread: Thread, region: number, offset: number, nan: Birth): void {
    const { run } = this;
    run.record("nan", { site, thread, variety: nan.site }, () => ({
      place: run.placeOf(region, offset),
      nan,
      infinity: this.infinityBehind(nan),
    }));
  }

  storedInfinity(thread: Thread, region: number, end: number, format: Format, from: Left["from"]): void {
    if (!this.left.has(region))
      this.left.set(region, { region, offset: end - 2, exponent: exponentBitsOf(format), thread, from });
  }

  private storeAt(site: number): { formats: Format[]; upstream: Upstream[]; inherited?: StoredInfinity } {
    const { facts } = this;
    const known = this.stores.get(site) ?? {
      formats: formatsOf(facts, facts.stores[site]),
      upstream: upstreamOf(facts, facts.stores[site]),
      inherited: this.inheritedBy(facts.stores[site]),
    };
    this.stores.set(site, known);
    return known;
  }

  /** The first wanted value that a lane stores: its element, and where in the lane's bytes it ends. */
  private firstIn(
    { elements, elementBytes }: AccessFacts,
    formats: Format[],
    planes: number,
    lane: number,
    isWanted: (value: number) => boolean,
  ): { element: number; end: number; format: Format } | undefined {
    const words = elementBytes === 8 ? 2 : 1;
    for (let element = 0; element < elements; element++) {
      const word = (index: number): number =>
        this.run.arena.word(planes + (element * PLANE + lane * 4) * words + index * 4);
      for (const format of formats) {
        const end = endOfValue(format, elementBytes, word, isWanted);
        if (end > 0) return { element, end: element * elementBytes + end, format };
      }
    }
    return undefined;
  }

  private inheritedBy(vertices: number[]): StoredInfinity | undefined {
    const inherited = this.run.job.briefs.numeric as Inherited | undefined;
    return inherited && rootsBehind(this.facts, vertices).flatMap((root) => inherited[root] ?? [])[0];
  }

  private infinityBehind({ operation, operands, thread }: Birth): Left["from"] | undefined {
    const vertices = this.facts.operations[operation].operands
      .filter((_, index) => !Number.isFinite(operands[index]))
      .map(({ vertex }) => vertex);
    const { infinities } = this.run.block.own(BlockBirths);
    return findIn(infinities, upstreamOf(this.facts, vertices), thread.thread) ?? this.inheritedBy(vertices);
  }
}
