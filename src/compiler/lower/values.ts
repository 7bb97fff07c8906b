import { PLANE } from "../../machine/abi.ts";
import { type Expr, element, type I32, type I64, type IntegerType, i32, i64, integers } from "../../wasm/wat.ts";
import { findIndexed, type Indexed } from "../analysis/indexed.ts";
import { constant, type Linear, PARTS, partType, promote, wordOf } from "../analysis/linear.ts";
import { type BasicBlock, type Node, type Register, registersOf, type Source } from "../ir.ts";
import type { Kind, Quad } from "../operations/operation.ts";
import { FRAME, MASK } from "../support/current.ts";
import { Chunk } from "./chunk.ts";
import type { FunctionContext } from "./context.ts";
import { planesOf } from "./frame-layout.ts";
import { Turn } from "./turn.ts";

type Deferred = { form: "deferred"; quad: Quad };
/** The fused loop is also written out, chunk by chunk, where it has so few steps and the warp so many lanes. */
const SHORT_WORK = 6;
const MANY_LANES = 8;

/** A varying predicate is a bit per lane; other varying values lie in the frame, or are still to be computed. */
type Binding = Linear | { form: "bits"; wat: I32 } | { form: "plane"; offset: number } | Deferred;

export type QuadReader = (chunk: Chunk) => Quad;

const isLinear = (binding: Binding): binding is Linear => "base" in binding;

/**
 * Where each register's value is while one block is lowered. Scalar work is emitted at once. Vector work is
 * deferred until something needs it, and then fused into one loop over the warp, so that a value which is used only
 * there never touches memory.
 */
export class Values {
  /** The index of the node being lowered. */
  position = 0;
  readonly indexed: Map<Node, Indexed>;
  private readonly bindings = new Map<Register, Binding>();
  private readonly lastUse = new Map<Register, number>();
  /** The same, except that an indexed access reads its origin and index, and not its address. */
  private readonly lastRead: Map<Register, number>;
  private deferred: ((chunk: Chunk) => void)[] = [];
  private readsMemory = false;
  private readonly planesAwaited = new Set<number>();
  private temporaries = new Set<number>();

  constructor(
    private readonly context: FunctionContext,
    private readonly block: BasicBlock,
  ) {
    for (const [index, { inputs }] of [...block.nodes, block.terminator].entries()) {
      for (const register of registersOf(inputs)) this.lastUse.set(register, index);
    }
    this.indexed = findIndexed(block, context.shapes);
    this.lastRead = this.indexed.size > 0 ? this.findLastReads() : this.lastUse;
  }

  kindOf(source: Source): Kind {
    return "register" in source ? this.context.fn.kinds[source.register] : source.kind;
  }

  linear(source: Source): Linear | undefined {
    const binding = this.bindingOf(source);
    return isLinear(binding) ? binding : undefined;
  }

  isDeferred(source: Source): boolean {
    return this.bindingOf(source).form === "deferred";
  }

  /** A predicate as a bit per lane. Inactive lanes have arbitrary bits. */
  bits(source: Source): I32 {
    if (this.isDeferred(source)) this.flush();
    const binding = this.bindingOf(source);
    if (binding.form === "bits") return binding.wat;
    if (binding.form === "uniform") return i32.sub(0, wordOf(binding.base));
    throw new Error(`a predicate cannot be ${binding.form}`);
  }

  /** The value in the first active lane. */
  first(source: Source): Expr<IntegerType> {
    const linear = this.linear(source);
    return linear?.form === "uniform" ? linear.base.wat : i32.load(element(this.planes([source]), i32.ctz(MASK), 4));
  }

  /** The address of consecutive planes that hold these values now, valid until the next node. */
  planes(sources: Source[], scratch = false): I64 {
    const isAlone = sources.length === 1 && !scratch;
    if (isAlone && this.isDeferred(sources[0])) this.flush();
    const only = isAlone ? this.bindingOf(sources[0]) : undefined;
    if (only?.form === "plane") return i64.add(FRAME, only.offset);
    const kind = this.kindOf(sources[0]);
    const offset = this.temporary(sources.length * planesOf(kind));
    for (const [index, read] of sources.map((source) => this.reader(source)).entries()) {
      this.defer([], (chunk) => {
        chunk.store(FRAME, offset + index * planesOf(kind) * PLANE, kind, read(chunk));
        return [];
      });
    }
    this.flush();
    return i64.add(FRAME, offset);
  }

  reader(source: Source): QuadReader {
    const [binding, kind] = [this.bindingOf(source), this.kindOf(source)];
    if (isLinear(binding)) return (chunk) => chunk.spread(binding, kind);
    if (binding.form === "deferred") return () => binding.quad;
    if (binding.form === "bits") return (chunk) => [chunk.expand(binding.wat)];
    this.planesAwaited.add(binding.offset);
    return (chunk) => chunk.load(FRAME, binding.offset, kind);
  }

  defer(outputs: Register[], compute: (chunk: Chunk) => Quad[]): void {
    const results = outputs.map((): Deferred => ({ form: "deferred", quad: [] }));
    for (const [index, output] of outputs.entries()) this.bindings.set(output, results[index]);
    this.deferred.push((chunk) => {
      const quads = compute(chunk);
      for (const [index, result] of results.entries())
        result.quad = quads[index].map((half) => this.context.bind("v128", half));
    });
  }

  /** The same for a load, which must be over before memory changes. */
  deferReading(output: Register, read: QuadReader): void {
    this.defer([output], (chunk) => [read(chunk)]);
    this.readsMemory = true;
  }

  finishReading(): void {
    if (this.readsMemory) this.flush();
  }

  /** Room for a register, which lasts until the deferred work has run. */
  sparePlanes(register: Register): I64 {
    return i64.add(FRAME, this.temporary(planesOf(this.context.fn.kinds[register])));
  }

  defineLinear(register: Register, value: Linear): void {
    const { f, fn, shapes, layout, bind } = this.context;
    const [shape, kind] = [shapes.of(register), fn.kinds[register]];
    if (shape === "varying" && kind === "pred") return this.defineBits(register, i32.sub(0, wordOf(value.base)));
    const bound = { ...(shape === "varying" ? value : promote(value, shape)) };
    for (const part of PARTS[bound.form]) {
      const type = partType(bound.form, part, kind);
      const known = shape === "varying" ? bound[part] : shape[part];
      bound[part] = known.constant === undefined ? { ...known, wat: bind(type, bound[part].wat) } : known;
      if (shape === "varying" || known.constant !== undefined || !this.isLiveOut(register)) continue;
      f.emit(integers(type).store(FRAME, bound[part].wat, layout.home(register, part)));
    }
    if (shape === "varying") this.defer([register], (chunk) => [chunk.spread(bound, kind)]);
    else this.bindings.set(register, bound);
  }

  defineBits(register: Register, bits: I32): void {
    const { f, layout, bind } = this.context;
    const wat = bind("i32", bits);
    this.bindings.set(register, { form: "bits", wat });
    if (!this.isLiveOut(register)) return;
    const home = layout.home(register);
    const merged = i32.or(i32.and(wat, MASK), i32.and(i32.load(FRAME, home), i32.not(MASK)));
    f.emit(i32.store(FRAME, this.isHeld(register) ? merged : wat, home));
  }

  /** Has `fill` write these registers to consecutive planes, in any lanes that it likes. */
  definePlanes(outputs: Register[], fill: (planes: I64) => void): void {
    const [first] = outputs;
    const kind = this.context.fn.kinds[first];
    const home =
      outputs.length === 1 && this.isLiveOut(first) && !this.isHeld(first) && this.context.layout.home(first);
    if (home !== false && !this.planesAwaited.has(home)) {
      fill(i64.add(FRAME, home));
      this.bindings.set(first, { form: "plane", offset: home });
      return;
    }
    const start = this.temporary(outputs.length * planesOf(kind));
    fill(i64.add(FRAME, start));
    for (const [index, register] of outputs.entries()) {
      this.bindings.set(register, { form: "plane", offset: start + index * planesOf(kind) * PLANE });
      if (!this.isLiveOut(register)) continue;
      const read = this.reader({ register });
      this.defer([register], (chunk) => [read(chunk)]);
    }
  }

  /** Runs the deferred work, and stores those of its results that are still needed. */
  flush(): void {
    if (this.deferred.length === 0) return;
    const { f, fn, layout } = this.context;
    const kept = [...this.bindings].flatMap(([register, result]) => {
      if (result.form !== "deferred" || !this.isNeeded(register)) return [];
      const kind = fn.kinds[register];
      if (kind === "pred") return { register, result, kind, bits: f.let("i32", 0), offset: 0 };
      const offset = this.isLiveOut(register) ? layout.home(register) : this.temporary(planesOf(kind));
      return { register, result, kind, bits: undefined, offset };
    });
    const isSpared = (register: Register): boolean => this.isLiveOut(register) && this.isHeld(register);
    const body = (chunk: Chunk): void => {
      for (const work of this.deferred) work(chunk);
      for (const each of this.context.functionHooks) each.chunkEnd?.(chunk);
      for (const { register, result, kind, bits, offset } of kept) {
        if (bits) chunk.gather(bits, result.quad[0]);
        else chunk.store(FRAME, offset, kind, result.quad, isSpared(register) ? MASK : undefined);
      }
    };
    const sparesLanes = kept.some(({ register, bits }) => !bits && isSpared(register));
    f.scope(() => this.emitLoop(body, sparesLanes));
    this.deferred = [];
    this.readsMemory = false;
    this.planesAwaited.clear();
    for (const { register, bits, offset } of kept) {
      if (bits) this.defineBits(register, bits);
      else this.bindings.set(register, { form: "plane", offset });
    }
  }

  /** Moves on to a node, and frees the planes of values that are no longer needed. */
  advance(position: number): void {
    this.position = position;
    if (this.deferred.length > 0 || this.temporaries.size === 0) return;
    this.temporaries = new Set();
    for (const [register, binding] of this.bindings) {
      if (!this.isNeeded(register)) this.bindings.delete(register);
      else if (binding.form === "plane") {
        this.temporaries.add(binding.offset);
        if (this.context.fn.kinds[register] === "b64") this.temporaries.add(binding.offset + PLANE);
      }
    }
  }

  isNeeded(register: Register): boolean {
    return (this.lastRead.get(register) ?? -1) >= this.position || this.isLiveOut(register);
  }

  isNeededLater(register: Register): boolean {
    return (this.lastUse.get(register) ?? -1) > this.position || this.isLiveOut(register);
  }

  private emitLoop(body: (chunk: Chunk) => void, sparesLanes: boolean): void {
    const { f, fn, variant, isLarge } = this.context;
    const { index } = this.block;
    const isInLoop = fn.loops.some(({ header, latch }) => header <= index && index <= latch);
    if (isLarge || this.deferred.length > (isInLoop ? 2 : 1) * SHORT_WORK)
      return Chunk.each(f, MASK, variant.rowLanes, body);
    // Lanes that a branch has set aside are mostly none; those that have left a loop are mostly some.
    const needsAll = sparesLanes && !isInLoop;
    const turn = new Turn(f, variant.rowLanes, body);
    f.block((done) => {
      f.block((few) => {
        few(needsAll ? i32.ne(MASK, -1) : i32.lt_u(i32.popcnt(MASK), MANY_LANES));
        f.scope(() => turn.writeOut(needsAll, few));
        done(1);
      });
      turn.loopOver(MASK);
    });
  }

  private findLastReads(): Map<Register, number> {
    const { nodes, terminator } = this.block;
    const reads = nodes.map((node) => {
      const indexed = this.indexed.get(node);
      return indexed ? [indexed.origin, indexed.index, ...node.inputs.slice(1)] : node.inputs;
    });
    return new Map(
      [...reads, terminator.inputs].flatMap((inputs, at) => registersOf(inputs).map((each) => [each, at])),
    );
  }

  private temporary(planes: number): number {
    return this.context.layout.temporary(planes, this.temporaries);
  }

  private isLiveOut(register: Register): boolean {
    return this.context.liveness.isLiveOut(this.block.index, register);
  }

  private isHeld(register: Register): boolean {
    return this.context.shapes.isHeld(this.block.index, register);
  }

  private bindingOf(source: Source): Binding {
    if ("constant" in source) return constant(source.constant, source.kind);
    const binding = this.bindings.get(source.register) ?? this.fromHome(source.register);
    this.bindings.set(source.register, binding);
    return binding;
  }

  private fromHome(register: Register): Binding {
    const { f, fn, shapes, layout } = this.context;
    const [shape, kind] = [shapes.of(register), fn.kinds[register]];
    if (shape === "varying") {
      const offset = layout.home(register);
      return kind === "pred" ? { form: "bits", wat: f.let("i32", i32.load(FRAME, offset)) } : { form: "plane", offset };
    }
    const loaded = { ...shape };
    for (const part of PARTS[shape.form].filter((each) => shape[each].constant === undefined)) {
      const type = partType(shape.form, part, kind);
      loaded[part] = {
        ...shape[part],
        wat: f.let(type, integers(type).load(FRAME, layout.home(register, part))),
      };
    }
    return loaded;
  }
}
