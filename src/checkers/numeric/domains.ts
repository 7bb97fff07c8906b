/**
 * Some maths functions answer an argument outside their domain with a constant NaN. nvcc inlines them and leaves no name,
 * so they are known by a constant of their own among the instructions of one source position.
 */
import { type IrFunction, type Node, type NodeOf, nodesOf, type Register, type Source } from "../../compiler/ir.ts";
import type { Format } from "./formats.ts";

/** Not those of `NAN` and `nanf`. */
const NANS = new Map<bigint, Format>([
  [0x7fff_ffffn, "f32"],
  [0xfff8_0000_0000_0000n, "f64"],
]);

const SIGNATURES = new Set(
  Object.values({
    "powf, tgammaf": 0x3b52_e7dbn,
    "fmodf, remainderf, remquof": 0x0b80_0000n,
    "y0f, ynf": 0x3ee4_c176n,
    y1f: 0x3fd9_6ac4n,
    jnf: 0x5863_5fa9n,
    pow: 0x3ed0_f5d2_41ad_3b5an,
    "fmod, remainder, remquo": 0xf_ffff_ffff_ffffn,
    asin: 0x3fe2_6666n,
    erfinv: 0x3e78_5cbe_5287_8635n,
    tgamma: 0xc00c_0000n,
    "y0, yn": 0x3fe9_7f4a_8f9d_3f28n,
    y1: 0x3ff4_c6f2_0813_2576n,
    jn: 0x430c_6bf5_2634_0000n,
  }),
);

/** Where it is not inlined, the signature of `pow` lies in this function. */
const POWER = "__internal_accurate_pow";

const isSignature = (node: Node): boolean =>
  node.op === "enter"
    ? node.callee.declared.name === POWER
    : node.inputs.some((input) => "constant" in input && SIGNATURES.has(input.constant));

export interface Domains {
  /** The moves and selects that may give the NaN, with the input that has it. */
  choices: Map<Node, { call: number; format: Format; input: number }>;
  /** The instructions that see the arguments, and so would see a NaN that came with them. */
  looks: Map<Node, number>;
}

/** The constant of each register that only ever gets one. */
function constantsIn(nodes: Node[]): Map<Register, bigint | undefined> {
  const constants = new Map<Register, bigint | undefined>();
  for (const node of nodes) {
    const [input] =
      node.op === "compute" && node.name.startsWith("mov.") && node.inputs.length === 1 ? node.inputs : [];
    const value = input && ("constant" in input ? input.constant : constants.get(input.register));
    for (const output of node.outputs) constants.set(output, constants.has(output) ? undefined : value);
  }
  return constants;
}

/** Calls are numbered from `firstCall`. */
export function findDomains(fn: IrFunction, firstCall: number): Domains {
  const domains: Domains = { choices: new Map(), looks: new Map() };
  const nodes = [...nodesOf(fn)];
  const keyOf = ({ position }: Node): string => JSON.stringify({ ...position, isGuess: undefined });
  const calls = new Map(nodes.filter(isSignature).map((node, index) => [keyOf(node), firstCall + index]));
  if (calls.size === 0) return domains;
  const constants = constantsIn(nodes);
  const formatOf = (source: Source): Format | undefined =>
    NANS.get(("constant" in source ? source.constant : constants.get(source.register)) ?? 0n);

  for (const node of nodes) {
    if (node.op !== "compute" || !/^(?:mov|selp|abs|setp)\..*f(?:32|64)$/.test(node.name)) continue;
    const call = calls.get(keyOf(node));
    if (call === undefined) continue;
    if (isLook(node)) domains.looks.set(node, call);
    else if (constants.get(node.outputs[0]) === undefined) {
      const input = node.inputs.findIndex(formatOf);
      const format = input >= 0 && formatOf(node.inputs[input]);
      if (format) domains.choices.set(node, { call, format, input });
    }
  }
  return domains;
}

const isLook = ({ name }: NodeOf<"compute">): boolean => /^(?:abs|setp)\./.test(name);
