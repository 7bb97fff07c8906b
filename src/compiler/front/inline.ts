/**
 * Under `-G` nvcc inlines nothing, so even an atomic or a shuffle lies two calls away from its operands. The analyses
 * look at one function at a time, so small functions are put back where they are called.
 */
import type { FunctionBody, Instruction, Operand, SourcePosition, Statement, Variable } from "../../ptx/module.ts";
import type { LinkedFunction, LinkedModules } from "../linked.ts";

/** In statements: the most that is inlined at one call, and the size past which a function takes in no more. */
const [LONGEST_CALLEE, LONGEST_CALLER] = [400, 8000];

const BODIES = new WeakMap<LinkedFunction, FunctionBody | undefined>();

/** Undefined for a function that is calling itself. */
export function withCallsInlined(program: LinkedModules, linked: LinkedFunction): FunctionBody | undefined {
  if (BODIES.has(linked)) return BODIES.get(linked);
  BODIES.set(linked, undefined);
  const own = linked.declared.body?.();
  if (!own) return undefined;
  const body = { ...own, registers: new Map(own.registers), variables: [...own.variables], statements: [] };
  const inliner = new Inliner(body);
  for (const statement of withCallLines(own.statements)) {
    const call = statement.kind === "instruction" ? directCall(statement) : undefined;
    const callee = call && program.function(call.target, linked.module);
    const inner = callee?.module === linked.module ? withCallsInlined(program, callee) : undefined;
    if (call && callee && inner && inliner.takes(callee, inner)) inliner.splice(call, callee, inner);
    else inliner.body.statements.push(statement);
  }
  BODIES.set(linked, body);
  return body;
}

/**
 * nvcc does inline a `__forceinline__` function, but does not say where. Code from another file than the function's own
 * is taken to be called from the last of its own lines.
 */
function withCallLines(statements: Statement[]): Statement[] {
  let own: SourcePosition | undefined;
  return statements.map((statement) => {
    if (statement.kind !== "instruction" || !statement.position || statement.position.inlinedAt) return statement;
    const { position } = statement;
    if (own && position.file !== own.file) return { ...statement, position: { ...position, inlinedAt: own } };
    own = position;
    return statement;
  });
}

interface Call {
  target: string;
  /** The variables of its results, then those of its arguments. */
  passed: string[];
  position: SourcePosition | undefined;
}

function directCall({ opcode, operands, guard, position }: Instruction): Call | undefined {
  const target = operands.find(({ kind }) => kind !== "list");
  if (opcode !== "call" || guard || target?.kind !== "symbol") return undefined;
  const items = operands.flatMap((operand) => (operand.kind === "list" ? operand.items : []));
  const passed = items.flatMap((item) => (item.kind === "symbol" ? item.name : []));
  return passed.length === items.length ? { target: target.name, passed, position } : undefined;
}

const passedTo = ({ declared }: LinkedFunction): Variable[] => [...declared.results, ...declared.parameters];

class Inliner {
  private copies = 0;

  constructor(readonly body: FunctionBody) {}

  /** A function with memory of its own, or that takes the address of a parameter, stays one. */
  takes(callee: LinkedFunction, { statements, variables, branchTargets }: FunctionBody): boolean {
    if (statements.length > LONGEST_CALLEE || this.body.statements.length > LONGEST_CALLER) return false;
    const names = passedTo(callee).map(({ name }) => name);
    const takesAddress = (statement: Statement): boolean =>
      statement.kind === "instruction" &&
      statement.operands.some((each) => each.kind === "symbol" && names.includes(each.name));
    return (
      branchTargets.size === 0 && variables.every(({ space }) => space === "param") && !statements.some(takesAddress)
    );
  }

  splice({ passed, position }: Call, callee: LinkedFunction, inner: FunctionBody): void {
    const { registers, variables, statements } = this.body;
    const suffix = `@${++this.copies}`;
    const labels = inner.statements.filter((statement) => statement.kind === "label");
    const names = new Map([
      ...[...labels, ...inner.variables].map(({ name }) => [name, name + suffix] as const),
      ...passedTo(callee).map(({ name }, at) => [name, passed[at]] as const),
    ]);
    for (const [name, type] of inner.registers) registers.set(name + suffix, type);
    for (const variable of inner.variables) variables.push({ ...variable, name: variable.name + suffix });
    const end = `$returned${suffix}`;
    for (const statement of inner.statements) {
      if (statement.kind === "label") statements.push({ kind: "label", name: statement.name + suffix });
      else if (statement.opcode !== "ret" || statement.guard || statement !== inner.statements.at(-1)) {
        const { guard, opcode, operands } = statement;
        statements.push({
          ...statement,
          operands: operands.map((operand) => renamed(operand, names, suffix)),
          guard: guard && { ...guard, register: guard.register + suffix },
          position: calledFrom(statement.position, position),
          ...(opcode === "ret" && { opcode: "bra", operands: [{ kind: "symbol", name: end, offset: 0 }] }),
        });
      }
    }
    statements.push({ kind: "label", name: end });
  }
}

function renamed(operand: Operand, names: Map<string, string>, suffix: string): Operand {
  const inner = (each: Operand): Operand => renamed(each, names, suffix);
  switch (operand.kind) {
    case "register":
      return { ...operand, name: operand.name + suffix };
    case "symbol":
      return { ...operand, name: names.get(operand.name) ?? operand.name };
    case "address":
      return { ...operand, base: inner(operand.base), rest: operand.rest?.map(inner) };
    case "list":
      return { ...operand, items: operand.items.map(inner) };
    case "pair":
      return { ...operand, first: inner(operand.first), second: inner(operand.second) };
    default:
      return operand;
  }
}

const calledFrom = (own: SourcePosition | undefined, call: SourcePosition | undefined): SourcePosition | undefined =>
  own ? { ...own, inlinedAt: calledFrom(own.inlinedAt, call) } : call;
