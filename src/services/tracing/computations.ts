/** Chooses the rule by which suspect bits pass through an instruction, and the operands whose values that rule needs. */
import type { Node, NodeOf } from "../../compiler/ir.ts";
import type { PtxType } from "../../ptx/module.ts";
import { isSigned, sizeOfType } from "../../ptx/types.ts";
import type { Computation, Rule } from "./layout.ts";

/** The first that matches. Other instructions work on parts of a word, so only a wholly suspect one spoils them. */
const RULE_OF: [RegExp, Rule][] = [
  [/^mov\./, "move"],
  [/^cvt\.[su]\d+\.[su]\d+$/, "resize"],
  [/^selp\./, "select"],
  [/^and\./, "and"],
  [/^or\./, "or"],
  [/^(?:not\.|xor\.pred)/, "union"],
  [/^sh[lr]\./, "shift"],
  [/^bfe\./, "extract"],
  [/^bfi\./, "insert"],
  [/^prmt\.b32$/, "permute"],
  [/^shf\./, "funnel"],
  [/^(?:add|sub)\.[su]\d+$/, "sum"],
  [/^xor\.b\d+$/, "toggle"],
  [/^mul\.(?:lo|wide)\.[su]\d+$/, "product"],
  [/^setp\.\w+\.[sub]\d+$/, "compare"],
  [/^(?:(?:add|sub|mul|fma|min|max|neg|abs|ex2|tanh)\..*16x2|cvt\..*16x2\.f32)$/, "halves"],
  [/x[24]\b|^(?:v|dp[24]a|lop3|slct|prmt|bmsk|szext|cvt\.pack)/, "opaque"],
];

export const ruleOf = (name: string): Rule => RULE_OF.find(([pattern]) => pattern.test(name))?.[1] ?? "arithmetic";

const widthOf = ({ type }: { type: PtxType }): number => (type === "pred" ? 1 : 8 * sizeOfType(type));

export const describeComputation = ({ name, operation }: NodeOf<"compute">): Omit<Computation, "witnesses"> => ({
  rule: ruleOf(name),
  words: name.split("."),
  inputWidths: operation.inputs.map(widthOf),
  outputWidths: operation.outputs.map(widthOf),
  signed: operation.inputs.length > 0 && isSigned(operation.inputs[0].type),
});

const STEERING_FROM: Partial<Record<Rule, number>> = {
  select: 2,
  shift: 1,
  extract: 1,
  insert: 2,
  permute: 2,
  funnel: 2,
};

/** An `and` that keeps several bits, as compilers use to compare several bit-fields at once. */
export const masksFields = (node: Node): boolean =>
  node.op === "compute" &&
  /^and\.b/.test(node.name) &&
  node.inputs.some((input) => "constant" in input && (input.constant & (input.constant - 1n)) !== 0n);

export const testsEquality = ({ name, inputs }: NodeOf<"compute">): boolean =>
  /^setp\.(?:eq|ne)\.[sub]\d+$/.test(name) && "constant" in inputs[1];

export function needsValue(rule: Rule, input: number, isSuspect: boolean[], isConstant: boolean): boolean {
  if (rule === "and" || rule === "or") return isSuspect[1 - input];
  if (rule === "compare" || rule === "product") return input === 1 && isConstant;
  const first = STEERING_FROM[rule];
  return first !== undefined && input >= first && isSuspect.slice(0, first).includes(true);
}
