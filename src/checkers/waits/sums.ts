/** Finds where a product's accumulators may be used before its wait. Whether they are is then asked as the kernel runs. */
import { LocalSpans } from "../../compiler/analysis/local-spans.ts";
import type { KernelView } from "../../compiler/hooks.ts";
import {
  accessesOf,
  type IrFunction,
  type Node,
  type NodeOf,
  type Register,
  registerOf,
  registersOf,
} from "../../compiler/ir.ts";
import { type AsyncFacts, bytesOf } from "../../machine/compiled.ts";

export interface EarlyUse {
  site: number;
  issue: number;
}

/** `wgmma.wait_group` allows at most seven groups to stay pending. */
const OLDEST = 8;
/** The compiler copies accumulators freely, and ptxas folds those copies away. */
export const ONLY_MOVES = /^(?:mov|selp|prmt)\.|^cvt\.[su]\d+\.[su]\d+$/;

/**
 * The words of local memory that each access can reach. They count as registers, with numbers below zero. An array ends
 * where a variable of another type starts.
 */
function localWordsIn(fn: IrFunction): Map<Node, Register[]> {
  const spans = new LocalSpans(fn);
  const placed = accessesOf(fn).flatMap((node) => ({ node, from: 0, to: 0, ...spans.of(node) }));
  const wordsOf = ({ node, from, to }: (typeof placed)[number]): Register[] => {
    const others = to - from > bytesOf(node.facts) ? placed : [];
    const end = others
      .filter((other) => other.from > from && other.node.facts.elementBytes !== node.facts.elementBytes)
      .reduce((least, other) => Math.min(least, other.from), to);
    return Array.from({ length: Math.ceil(end / 4) - (from >> 2) }, (_, word) => -1 - (from >> 2) - word);
  };
  return new Map(placed.map((each) => [each.node, wordsOf(each)]));
}

/** What may hold at one point of a function. */
class Pending {
  /** For each register, the products whose sums it may hold. */
  readonly holders: Map<Register, number[]>;
  /** For each of those, the fewest groups that have been committed since it was issued. */
  readonly ages: Map<number, number>;
  /** Between a product's `issue` and `complete`. */
  isInside: boolean;

  constructor(from?: Pending) {
    this.holders = new Map(from?.holders);
    this.ages = new Map(from?.ages);
    this.isInside = from?.isInside ?? false;
  }

  /** Returns whether that added anything. */
  include(other: Pending): boolean {
    let changed = false;
    for (const [register, issues] of other.holders) {
      const known = this.holders.get(register) ?? [];
      const added = issues.filter((issue) => !known.includes(issue));
      if (added.length > 0) this.holders.set(register, [...known, ...added]);
      changed ||= added.length > 0;
    }
    for (const [issue, age] of other.ages) {
      if (age >= (this.ages.get(issue) ?? Number.POSITIVE_INFINITY)) continue;
      this.ages.set(issue, age);
      changed = true;
    }
    return changed;
  }

  step({ step, issue = 0 }: AsyncFacts, { inputs }: Node): void {
    this.isInside = step === "issue";
    if (step === "complete") {
      for (const register of registersOf(inputs)) this.holders.set(register, [issue]);
      this.ages.set(issue, 0);
    } else if (step === "commit") for (const [each, age] of this.ages) this.ages.set(each, Math.min(OLDEST, age + 1));
    else if (step === "wait" && "constant" in inputs[0]) this.wait(Number(inputs[0].constant));
  }

  /** Returns the products whose sums the node uses. */
  pass(node: Node, localWords: Map<Node, Register[]>): number[] {
    if (this.holders.size === 0) return [];
    if (node.op === "access" && node.facts.space === "local") {
      this.spill(node, localWords.get(node) ?? []);
      return [];
    }
    const read = this.isInside ? [] : registersOf(node.inputs);
    const issues = [...new Set(read.flatMap((register) => this.holders.get(register) ?? []))];
    const moves = node.op === "compute" && ONLY_MOVES.test(node.name);
    for (const output of node.outputs) {
      if (moves && issues.length > 0) this.holders.set(output, issues);
      else this.holders.delete(output);
    }
    return moves ? [] : issues;
  }

  /** Where an index is not known, a store holds sums for certain nowhere, and a load gives them only if every word does. */
  private spill({ facts, inputs, outputs }: NodeOf<"access">, words: Register[]): void {
    const isExact = 4 * words.length === bytesOf(facts) && facts.elementBytes === 4;
    const hold = (place: Register, sources: (Register | undefined)[]): void => {
      const held = sources.map((source) => (source === undefined ? [] : (this.holders.get(source) ?? [])));
      const issues = held[0]?.filter((issue) => held.every((each) => each.includes(issue))) ?? [];
      if (issues.length > 0) this.holders.set(place, issues);
      else this.holders.delete(place);
    };
    for (const [at, output] of outputs.entries()) hold(output, isExact ? [words[at]] : words);
    if (facts.kind === "store")
      for (const [at, word] of words.entries()) hold(word, isExact ? [registerOf(inputs[at + 1])] : []);
  }

  private wait(allowed: number): void {
    for (const [issue, age] of this.ages) if (age > allowed) this.ages.delete(issue);
    for (const [register, issues] of this.holders) {
      const left = issues.filter((issue) => this.ages.has(issue));
      if (left.length > 0) this.holders.set(register, left);
      else this.holders.delete(register);
    }
  }
}

/** The first use on each line of a basic block stands for the others. */
export function findEarlySums({ sites, addSite }: KernelView, fn: IrFunction): Map<Node, EarlyUse[]> {
  const found = new Map<Node, EarlyUse[]>();
  if (!sites.some(({ async }) => async?.queue === "mma")) return found;
  const localWords = localWordsIn(fn);

  const walk = (index: number, entry: Pending, use?: (node: Node, issues: number[]) => void): Pending => {
    const state = new Pending(entry);
    for (const node of fn.blocks[index].nodes) {
      const facts = node.op === "async" ? sites[node.site].async : undefined;
      if (facts?.queue === "mma") state.step(facts, node);
      else {
        const issues = state.pass(node, localWords);
        if (issues.length > 0) use?.(node, issues);
      }
    }
    return state;
  };

  const entries = new Map([[0, new Pending()]]);
  for (const stale = new Set([0]); stale.size > 0; ) {
    const index = Math.min(...stale);
    stale.delete(index);
    const state = walk(index, entries.get(index) ?? new Pending());
    for (const { index: next } of fn.blocks[index].successors) {
      const known = entries.get(next);
      if (!known) entries.set(next, new Pending(state));
      if (!known || known.include(state)) stale.add(next);
    }
  }

  for (const [index, entry] of entries) {
    const asked = new Set<string>();
    walk(index, entry, (node, issues) => {
      if (node.op !== "compute" && node.op !== "access" && node.op !== "put") return;
      const key = `${node.position?.file} ${node.position?.line} ${issues}`;
      if (asked.has(key)) return;
      asked.add(key);
      const site = node.op === "access" ? node.site : addSite(fn, node);
      found.set(
        node,
        issues.map((issue) => ({ site, issue })),
      );
    });
  }
  return found;
}
