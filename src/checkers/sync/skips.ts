/** Tells a thread that has branched around a barrier from one that has returned early, by where it left the kernel. */
import { passParkedOn, type Shapes } from "../../compiler/analysis/shapes.ts";
import {
  accessesIn,
  type BasicBlock,
  type IrFunction,
  type Node,
  nodesOf,
  onlyExits,
  registersOf,
} from "../../compiler/ir.ts";
import type { SourcePosition } from "../../ptx/module.ts";
import type { Skip } from "./barriers.ts";

function reachableFrom(start: BasicBlock[], stopsAt: (block: BasicBlock) => boolean = () => false): BasicBlock[] {
  const reached = new Set(start.filter((block) => !stopsAt(block)));
  for (const { successors } of reached) for (const next of successors) if (!stopsAt(next)) reached.add(next);
  return [...reached];
}

/** The registers that can differ between the warps of a block, though not within one. */
function byWarp(fn: IrFunction): Set<number> {
  const differing = new Set<number>();
  for (let before = -1; before !== differing.size; ) {
    before = differing.size;
    for (const node of nodesOf(fn)) {
      const isPosition = node.op === "special" && /^(?:%tid\.|%warpid|ballot)/.test(node.name);
      if (isPosition || registersOf(node.inputs).some((each) => differing.has(each)))
        for (const output of node.outputs) differing.add(output);
    }
  }
  return differing;
}

/** For each basic block, the later ones to which other threads of the block can have gone meanwhile. */
function othersDuring(fn: IrFunction, shapes: Shapes): Set<number>[] {
  const differing = byWarp(fn);
  const diverges = ({ terminator: { op, inputs } }: BasicBlock): boolean =>
    op === "branch" && registersOf(inputs).some((each) => differing.has(each) || shapes.of(each) === "varying");
  const others = fn.blocks.map(() => new Set<number>());
  for (let changed = true; changed; )
    changed = fn.blocks.map((block) => passParkedOn(others, block, diverges(block))).includes(true);
  return others;
}

/**
 * The compiler may merge a return's last statements with the kernel's; that tail then takes its values from both paths,
 * and has nothing to do with the rest of the block. In a loop, `break` makes such a tail too, but keeps its lines.
 */
function isMergedReturn(barrier: BasicBlock, after: BasicBlock[], common: BasicBlock[]): boolean {
  const accesses = accessesIn(common);
  const cooperates =
    common.some(({ terminator }) => terminator.op === "barrier") ||
    accesses.some(({ facts }) => facts.space === "shared");
  if (cooperates || common.includes(barrier)) return false;
  const writes = accesses.filter(({ facts }) => facts.kind !== "load");
  if (after.includes(barrier))
    return writes.length > 0 && writes.every(({ position }) => !position || position.isGuess);
  const own = reachableFrom(barrier.successors, (block) => common.includes(block));
  const computed = new Set(own.flatMap(({ nodes }) => nodes.flatMap(({ outputs }) => outputs)));
  return common.some(({ nodes }) => nodes.some(({ inputs }) => registersOf(inputs).some((each) => computed.has(each))));
}

/** A merged statement has no line, or that of one of the two. So a store on a later line than all the rest was written once. */
function hasOwnLines(fn: IrFunction, common: BasicBlock[]): boolean {
  const outermost = (position: SourcePosition | undefined): SourcePosition | undefined =>
    position?.inlinedAt ? outermost(position.inlinedAt) : position;
  const lineOf = ({ position }: Node): number => (position?.isGuess ? 0 : (outermost(position)?.line ?? 0));
  const before = fn.blocks.filter((block) => !common.includes(block)).flatMap(({ nodes }) => nodes.map(lineOf));
  const last = before.reduce((a, b) => Math.max(a, b), 0);
  return accessesIn(common).some((node) => node.facts.kind !== "load" && lineOf(node) > last);
}

/** Gives each way out of a function a bit. Beyond 32, several share one. */
export function exitBits({ blocks }: IrFunction): Map<BasicBlock, number> {
  const leaves = (block: BasicBlock): boolean =>
    ["exit", "return"].includes(block.terminator.op) ? !onlyExits(block) : block.successors.some(onlyExits);
  return new Map(blocks.filter(leaves).map((block, at) => [block, 1 << (at % 32)]));
}

/** For blocks that end in a barrier, or in a call that may hold one. */
export function findSkips(fn: IrFunction, shapes: Shapes, waiting: BasicBlock[]): Skip[] {
  const [others, bits] = [othersDuring(fn, shapes), exitBits(fn)];
  const exitsOf = (blocks: BasicBlock[]): number => blocks.reduce((all, block) => all | (bits.get(block) ?? 0), 0);
  return waiting.map((block) => {
    const after = reachableFrom(block.successors);
    const elsewhere = others[block.index];
    const ofOthers = new Set(reachableFrom(fn.blocks.filter(({ index }) => elsewhere.has(index))));
    const common = after.filter((each) => ofOthers.has(each));
    const isSure = after.some(({ index }) => elsewhere.has(index)) && !isMergedReturn(block, after, common);
    const isDoubtful = !isSure && hasOwnLines(fn, common);
    return { around: isSure || isDoubtful ? exitsOf(common) : 0, after: exitsOf(after), isDoubtful };
  });
}
