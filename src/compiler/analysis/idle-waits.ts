/** Finds loops that only a change in memory can end, though they may count their turns or read the clock to back off. */
import { type BasicBlock, type Node, type Register, registersOf, type Terminator } from "../ir.ts";

const PRIVATE = ["compute", "special", "parameter", "symbol", "localObject", "async", "fence"];
/** Through these a thread's values reach memory or other threads. */
const OUTWARD = ["access", "put", "take", "shuffle", "barrier", "meet"];

const readsAny = ({ inputs }: Node | Terminator, registers: Set<Register>): boolean =>
  registersOf(inputs).some((register) => registers.has(register));

/**
 * `body` has the blocks of one loop. While memory stays as it is, every turn must make the same accesses and pass the same
 * ways out. A block is wayward if a count or the clock decides whether it runs, so it may hold neither.
 */
export function onlyWaits(body: BasicBlock[]): boolean {
  const nodes = body.flatMap((block) => block.nodes);
  if (!nodes.every(({ op }) => PRIVATE.includes(op) || OUTWARD.includes(op))) return false;
  const [{ index: header }] = body;
  const end = header + body.length;
  /** By block, the registers that may differ from turn to turn. */
  const changingAt = new Map([[header, new Set(nodes.flatMap(({ outputs }) => outputs))]]);
  let waywardUntil = header;
  for (const { index, nodes: own, terminator, successors } of body) {
    const changing = changingAt.get(index) ?? new Set();
    const isWayward = index < waywardUntil;
    for (const node of own) {
      const changes = isWayward || readsAny(node, changing) || (node.op === "special" && node.name === "%clock64");
      if (changes && OUTWARD.includes(node.op)) return false;
      for (const output of node.outputs) changing[changes ? "add" : "delete"](output);
    }
    const strays = isWayward || readsAny(terminator, changing);
    if (OUTWARD.includes(terminator.op) ? strays : !["jump", "branch"].includes(terminator.op)) return false;
    for (const { index: next } of successors) {
      const leaves = next < header || next >= end;
      if (leaves ? strays : next > header && next <= index) return false;
      if (strays) waywardUntil = Math.max(waywardUntil, next === header ? end : next);
      if (next > index) changingAt.set(next, new Set([...(changingAt.get(next) ?? []), ...changing]));
    }
  }
  return true;
}
