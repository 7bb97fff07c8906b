import { functionAddressOf } from "../../machine/abi.ts";
import type { Operand, Variable } from "../../ptx/module.ts";
import { demangle } from "../../text/demangle.ts";
import { type Register, registerOf, type Source } from "../ir.ts";
import type { LinkedFunction, LinkedModules } from "../linked.ts";
import { Unsupported } from "./kernel-scope.ts";
import type { Translator } from "./memory.ts";
import type { Operands } from "./operands.ts";
import { addService } from "./synchronisation.ts";
import { long } from "./writer.ts";

/** The functions that the driver supplies, and the services that stand for them. */
const BUILT_IN: Record<string, string> = {
  vprintf: "printf",
  __assertfail: "assert",
  malloc: "malloc",
  free: "free",
  cudaGraphSetConditional: "condition",
};

const DEVICE_RUNTIME = "__cudaCDP2";

export const launchesKernels = ({ modules }: LinkedModules): boolean =>
  modules.some(({ functions }) => functions.some(({ name }) => name.startsWith(`${DEVICE_RUNTIME}LaunchDevice`)));

export const wordCount = (variables: Variable[]): number =>
  variables.reduce((sum, { bytes }) => sum + Math.ceil(bytes / 4), 0);

function wordsIn(ir: Operands, list: Operand | undefined): Register[] {
  return (list?.kind === "list" ? list.items : []).flatMap((item) => {
    const variable = item.kind === "symbol" ? ir.variable(item.name) : undefined;
    if (!variable) throw new Unsupported("a call that passes registers directly");
    return ir.wordsOf(variable);
  });
}

function callDirectly(ir: Operands, callee: LinkedFunction, results: Register[], words: Source[]): void {
  const site = ir.site({ callee: callee.declared.name });
  ir.put("callee", words);
  ir.add({ op: "enter", site, callee }, [], []);
  // The call has a block to itself, since a suspended caller resumes by running that block again.
  ir.endAndContinue({ op: "jump" });
  ir.endAndContinue({ op: "call", site, callee });
  ir.take("callee", results);
}

function callIndirectly(ir: Operands, address: Source, results: Register[], words: Source[]): void {
  const pointer = registerOf(address);
  const last = ir.blocks
    .flatMap(({ nodes }) => nodes)
    .findLast(({ outputs }) => outputs.some((each) => each === pointer));
  if (last?.op === "access") last.facts.loadsCallee = true;
  const done = ir.newBlock();
  for (const callee of ir.scope.indirectTargets()) {
    if (wordCount(callee.declared.parameters) !== words.length) continue;
    if (wordCount(callee.declared.results) < results.length) continue;
    const next = ir.newBlock();
    ir.branchIf(ir.compute("setp.ne.b64", address, long(functionAddressOf(callee.index))), next);
    callDirectly(ir, callee, results, words);
    ir.end({ op: "jump" }, [], [done], next);
  }
  ir.end({ op: "stop", site: ir.site({ stop: { reason: "bad-call" } }) }, [], [], done);
}

export const call: Translator = (ir, { operands }) => {
  const [resultList, target, argumentList] = operands[0].kind === "list" ? operands : [undefined, ...operands];
  const results = wordsIn(ir, resultList);
  const words = wordsIn(ir, argumentList).map((register) => ({ register }));
  if (!target) throw new Unsupported(ir.instruction);
  if (target.kind !== "symbol") return callIndirectly(ir, ir.read(target, "u64"), results, words);
  if (target.name.startsWith(DEVICE_RUNTIME)) {
    const modifiers = ["runtime", ...target.name.slice(DEVICE_RUNTIME.length).split(/_(?=pts[zd]$)/)];
    if (!ir.scope.hasService(modifiers)) throw new Unsupported(`a call of cuda${modifiers[1]} from device code`);
    return addService(ir, modifiers, results, words);
  }
  const callee = ir.scope.program.function(target.name, ir.linked.module);
  if (callee) return callDirectly(ir, callee, results, words);
  if (!(target.name in BUILT_IN)) throw new Unsupported(`a call of ${demangle(target.name)} from device code`);
  addService(ir, [BUILT_IN[target.name]], results, words);
  if (target.name === "__assertfail") ir.end({ op: "exit" }, [], []);
};
