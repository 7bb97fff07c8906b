import { encodeFunction } from "./encode-function.ts";
import {
  filterAddresses,
  type Immediate,
  isConstant,
  local,
  NO_OPERANDS,
  node,
  typed,
  typedOperands,
  unlikely,
} from "./expression.ts";
import type {
  EncodedFunction,
  FunctionDefinition,
  FunctionImport,
  GlobalImport,
  Library,
  Memory,
  Module,
} from "./module.ts";
import { GENERIC, type Opcode } from "./opcodes.ts";
import { type Expr, type I32, i32, type Operand, type ResultType, type Statement, type ValueType } from "./wat.ts";

export type Parameters = Record<string, ValueType>;
export type Arguments<P extends Parameters> = { -readonly [Name in keyof P]: Expr<P[Name]> };
export type Callable<T extends ResultType = "none"> = (...operands: Operand[]) => Expr<T>;
type Gives<T extends ValueType | undefined> = T extends ValueType ? T : "none";
type JumpIf = (condition: Operand<"i32">) => void;

const bare = (op: Opcode, immediate?: Immediate): Statement => node("none", op, NO_OPERANDS, immediate);
const [ELSE, END, UNREACHABLE] = [bare(GENERIC.else), bare(GENERIC.end), bare(GENERIC.unreachable)];

/** Collects the statements of one function. Control flow is written flat, so that deep nesting costs no recursion. */
export class FunctionBuilder {
  private statements: Statement[] = [];
  private readonly variables: Expr[] = [];
  private readonly temporaries: Record<ValueType, Expr[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  private inUse: Record<ValueType, number> = { i32: 0, i64: 0, f32: 0, f64: 0, v128: 0 };
  private labels = 0;

  constructor(private readonly gives: ResultType) {}

  emit(...statements: Statement[]): void {
    this.statements.push(...statements);
  }

  /** A variable with a name of its own, which lives as long as the function. */
  named<T extends ValueType>(name: string, type: T): Expr<T> {
    const variable = local(name, type);
    this.variables.push(variable);
    return variable;
  }

  /** For code that was captured in another function with the same parameters. This one then makes no variables. */
  borrowVariables({ variables }: FunctionBuilder): void {
    this.variables.push(...variables.slice(this.variables.length));
  }

  /** A new variable, as the expression that reads it. It holds anything. */
  declare<T extends ValueType>(type: T): Expr<T> {
    const index = this.inUse[type]++;
    this.temporaries[type][index] ??= this.named(`${type}.${index}`, type);
    return this.temporaries[type][index] as Expr<T>;
  }

  let<T extends ValueType>(type: T, value: Operand<NoInfer<T>>): Expr<T> {
    const variable = this.declare(type);
    this.set(variable, value);
    return variable;
  }

  /** As `let`, but a constant or a variable made by `let` stands for itself. */
  bind<T extends ValueType>(type: T, value: Expr<NoInfer<T>>): Expr<T> {
    const isCheap = isConstant(value) || (value.op === GENERIC.localGet && (value.immediate as string).includes("."));
    return isCheap ? typed(type, value) : this.let(type, value);
  }

  set<T extends ValueType>(variable: Expr<T>, value: Operand<NoInfer<T>>): void {
    if (variable.op !== GENERIC.localGet) throw new TypeError(`${variable.op.name} is not a variable`);
    this.statements.push(node("none", GENERIC.localSet, [typed(variable.type, value)], variable.immediate));
  }

  /** The variables made inside are reused afterwards. */
  scope(body: () => void): void {
    const before = { ...this.inUse };
    body();
    this.inUse = before;
  }

  if(condition: I32, whenTrue: () => void, whenFalse?: () => void): void {
    this.statements.push(node("none", GENERIC.if, [typed("i32", condition)]));
    whenTrue();
    if (whenFalse) {
      this.statements.push(ELSE);
      whenFalse();
    }
    this.end();
  }

  /** An `if` whose condition seldom holds. */
  rarely(condition: I32, whenTrue: () => void): void {
    this.if(unlikely(condition), whenTrue);
  }

  /** `leaveIf` jumps to the end of the block. */
  block(body: (leaveIf: JumpIf) => void): void {
    this.labelled("block", body);
  }

  /** `repeatIf` jumps to the start of the loop. */
  loop(body: (repeatIf: JumpIf) => void): void {
    this.labelled("loop", body);
  }

  /** Counts from `start` while below `end`, and runs at least once. */
  count(start: Operand<"i32">, end: Operand<"i32">, step: number, body: (counter: I32) => void): void {
    const counter = this.let("i32", start);
    this.loop((repeatIf) => {
      body(counter);
      this.set(counter, i32.add(counter, step));
      repeatIf(i32.lt_u(counter, end));
    });
  }

  /** Visits the set bits of a mask that is not zero, lowest first. */
  eachBit(mask: I32, body: (bit: I32) => void): void {
    const rest = this.let("i32", mask);
    this.loop((repeatIf) => {
      body(this.let("i32", i32.ctz(rest)));
      this.set(rest, i32.and(rest, i32.sub(rest, 1)));
      repeatIf(rest);
    });
  }

  /** Begins a block or loop that `end` closes, for labels that do not nest as callbacks do. */
  open(keyword: "block" | "loop", label: string): void {
    this.statements.push(bare(GENERIC[keyword], label));
  }

  end(): void {
    this.statements.push(END);
  }

  jump(label: string): void {
    this.statements.push(bare(GENERIC.br, label));
  }

  jumpIf(condition: Operand<"i32">, label: string): void {
    this.statements.push(node("none", GENERIC.brIf, [typed("i32", condition)], label));
  }

  /** An index beyond the labels takes the last. */
  jumpBy(index: I32, labels: string[]): void {
    this.statements.push(node("none", GENERIC.brTable, [index], labels));
  }

  return(...value: [] | [Operand]): void {
    const operands = typedOperands("return", this.gives === "none" ? [] : [this.gives], value);
    this.statements.push(node("none", GENERIC.return, operands));
  }

  /** Returns the statements of `body` instead of emitting them. */
  capture(body: () => void): Statement {
    const outer = this.statements;
    this.statements = [];
    body();
    const captured = node("none", GENERIC.sequence, this.statements);
    this.statements = outer;
    return captured;
  }

  finish(name: string, takes: ValueType[]): FunctionDefinition {
    const { gives, variables, statements } = this;
    if (gives !== "none") statements.push(UNREACHABLE);
    return { name, takes, gives, variables, statements };
  }

  private labelled(keyword: "block" | "loop", body: (jumpIf: JumpIf) => void): void {
    const label = `${keyword}.${this.labels++}`;
    this.open(keyword, label);
    body((condition) => this.jumpIf(condition, label));
    this.end();
  }
}

/** Calls a function by name, which the module may define later. */
export const caller =
  <T extends ResultType>(name: string, takes: readonly ValueType[], gives: T): Callable<T> =>
  (...operands) =>
    node(gives, GENERIC.call, typedOperands(name, takes, operands), name);

export interface ModuleOptions {
  memory?: Memory;
  /** Where `function` finds what earlier modules have encoded, and leaves what it adds. */
  library?: Library;
  /** Keeps each function's tree for the printer, and builds those of the library again to see that they agree. */
  debug?: boolean;
}

/** How many modules build one helper in debug mode. More would multiply the time of tests with random kernels. */
const MOST_BUILDS = 8;

const isSameCode = (known: EncodedFunction | FunctionImport, { bytes, calls }: EncodedFunction): boolean =>
  "bytes" in known &&
  known.bytes.length === bytes.length &&
  known.bytes.every((byte, at) => byte === bytes[at]) &&
  known.calls.every(({ name }, index) => name === calls[index].name);

type Body<P extends Parameters> = (f: FunctionBuilder, operands: Arguments<P>) => void;

/** Collects a module. Everything is defined by name on first use, and only what the exports reach is linked. */
export class ModuleBuilder implements Module {
  readonly memory: Memory | undefined;
  readonly globals: GlobalImport[] = [];
  readonly exports: string[] = [];
  private readonly library: Library;
  private readonly ownFunctions: Library = new Map();
  private readonly begun = new Set<string>();
  private readonly debug: boolean;
  private addressFilter: Callable<"i64"> | undefined;

  constructor({ memory, library = new Map(), debug = false }: ModuleOptions = {}) {
    this.memory = memory;
    this.library = library;
    this.debug = debug;
  }

  importGlobal(namespace: string, field: string, type: ValueType): void {
    this.globals.push({ namespace, field, type });
  }

  importFunction<T extends ValueType | undefined = undefined>(
    namespace: string,
    field: string,
    takes: readonly ValueType[],
    result?: T,
  ): Callable<Gives<T>> {
    const name = `${namespace}.${field}`;
    const gives = (result ?? "none") as Gives<T>;
    this.library.set(name, { name, namespace, field, takes, gives });
    return caller(name, takes, gives);
  }

  /** A function of the library. Its name must say all that its body depends on, since the body may not run again. */
  function<const P extends Parameters, T extends ValueType | undefined>(
    name: string,
    parameters: P,
    result: T,
    body: Body<P>,
  ): Callable<Gives<T>> {
    return this.define(this.library, name, parameters, (result ?? "none") as Gives<T>, body);
  }

  /** A function that belongs to this module alone. */
  own<const P extends Parameters, T extends ValueType | undefined>(
    name: string,
    parameters: P,
    result: T,
    body: Body<P>,
  ): Callable<Gives<T>> {
    return this.define(this.ownFunctions, name, parameters, (result ?? "none") as Gives<T>, body);
  }

  /** From now on, each access takes its address from `filter`, which is given the address and the width. */
  passAddressesThrough(filter: Callable<"i64">): void {
    this.addressFilter = filter;
  }

  export(name: string): void {
    if (!this.exports.includes(name)) this.exports.push(name);
  }

  functionNamed(name: string): EncodedFunction | FunctionImport {
    const found = this.ownFunctions.get(name) ?? this.library.get(name);
    if (!found) throw new Error(`the module has no function ${name}`);
    return found;
  }

  private define<P extends Parameters, T extends ResultType>(
    home: Library,
    name: string,
    parameters: P,
    gives: T,
    body: Body<P>,
  ): Callable<T> {
    const takes = Object.values(parameters);
    const known = home.get(name);
    const builds = known && "bytes" in known ? (known.debug?.builds ?? 0) : 0;
    const isCompared = this.debug && builds < MOST_BUILDS;
    if (this.begun.has(name) || (known && !isCompared)) return caller(name, takes, gives);
    this.begun.add(name);
    const f = new FunctionBuilder(gives);
    const operands: Record<string, Expr> = {};
    for (const key in parameters) operands[key] = f.named(key, parameters[key]);
    body(f, operands as Arguments<P>);
    const source = f.finish(name, takes);
    const filter = this.addressFilter;
    const statements = filter ? source.statements.map((each) => filterAddresses(each, filter)) : source.statements;
    const encoded = encodeFunction({ ...source, statements }, this.globals);
    if (known && !isSameCode(known, encoded)) throw new Error(`the library has another function named ${name}`);
    home.set(name, this.debug ? { ...encoded, debug: { source, builds: builds + 1 } } : encoded);
    return caller(name, takes, gives);
  }
}
