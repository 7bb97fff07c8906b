import type { AccessFacts } from "../../machine/compiled.ts";
import { accessesOf, type IrFunction, registersOf } from "../ir.ts";

/** Notes the atomics whose result is never used, and returns them. */
export function dropUnusedResults(fn: IrFunction): AccessFacts[] {
  const atomics = accessesOf(fn).filter(({ facts: { operation } }) => operation && operation[0] !== "cas");
  if (atomics.length === 0) return [];
  const steps = fn.blocks.flatMap(({ nodes, terminator }) => [...nodes, terminator]);
  const used = new Set(steps.flatMap(({ inputs }) => registersOf(inputs)));
  const blind = atomics.filter(({ outputs }) => !outputs.some((output) => used.has(output))).map(({ facts }) => facts);
  for (const facts of blind) facts.returnsOld = false;
  return blind;
}

/** Numbers the operations of such atomics, and returns one atomic for each number. */
export function numberBlindAtomics(blind: AccessFacts[]): AccessFacts[] {
  const examples: AccessFacts[] = [];
  for (const facts of blind)
    facts.blind =
      examples.find(({ operation }) => `${operation}` === `${facts.operation}`)?.blind ?? examples.push(facts);
  const sums = examples.every(({ operation }) => /^add,[su]32$/.test(`${operation}`));
  for (const facts of blind) facts.sums = sums;
  return examples;
}
