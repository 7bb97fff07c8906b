/**
 * Joins the code of a function's blocks. They lie in order inside nested labels, so a forward jump is one branch, and the
 * rest go through a table. Long code is cut into parts, which V8 optimises side by side, and each in far less time.
 */
import { Frame, Status } from "../../machine/abi.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { type Expr, type I32, i32, i64, type ResultType, type Statement } from "../../wasm/wat.ts";
import type { Loop } from "../ir.ts";
import { FRAME, MASK } from "../support/current.ts";
import { unpark } from "../support/parking.ts";
import { ELSEWHERE, type FunctionContext, functionName } from "./context.ts";
import { blockLabel, DISPATCH, NEXT_BLOCK } from "./control.ts";

/** In instructions. */
const PART = 8000;
const LEAVE = "leave";

interface Part {
  start: number;
  end: number;
}

const sizeOf = ({ operands }: Expr<ResultType>): number => operands.reduce((sum, each) => sum + sizeOf(each), 1);

/** No cut goes through a loop that fits in a part. */
export function partsOf(sizes: number[], loops: Loop[], partSize: number): Part[] {
  const before = [0];
  for (const size of sizes) before.push(before[before.length - 1] + size);
  const between = (start: number, end: number): number => before[end] - before[start];
  const short = loops.filter(({ header, latch }) => between(header, latch + 1) <= partSize);
  const parts = [{ start: 0, end: sizes.length }];
  for (let block = 1; block < sizes.length; block++) {
    const last = parts[parts.length - 1];
    if (between(last.start, block) < partSize || between(block, sizes.length) < partSize / 2) continue;
    if (short.some(({ header, latch }) => header < block && block <= latch)) continue;
    last.end = block;
    parts.push({ start: block, end: sizes.length });
  }
  return parts;
}

export function joinBlocks(context: FunctionContext, code: Statement[]): void {
  const { f, fn, module } = context;
  const sizes = code.map(sizeOf);
  const parts = partsOf(sizes, fn.loops, PART);
  if (parts.length === 1) return emitWhole(context, code);
  const calls = parts.map((part, index) =>
    module.own(`${functionName(fn.linked)}.${index}`, { frame: "i64" }, "i32", (inner) => {
      inner.borrowVariables(f);
      emitPart({ ...context, f: inner }, code, part);
    })(FRAME),
  );
  f.open("loop", DISPATCH);
  const labels = parts.map(({ start }) => blockLabel(start));
  const table = parts.flatMap(({ start, end }, index) => new Array(end - start).fill(labels[index]));
  openTable(f, Frame.block.load(FRAME), labels, table);
  for (const call of calls) {
    f.end();
    const status = f.let("i32", call);
    f.jumpIf(i32.eq(status, ELSEWHERE), DISPATCH);
    f.return(status);
  }
  f.end();
}

function emitWhole(context: FunctionContext, code: Statement[]): void {
  const { f, fn } = context;
  openDispatch(context);
  const labels = fn.blocks.map(({ index }) => blockLabel(index));
  openTable(f, NEXT_BLOCK, labels, labels);
  emitBlocks(f, code);
  f.end();
}

function emitPart(context: FunctionContext, code: Statement[], { start, end }: Part): void {
  const { f, fn } = context;
  const blocks = fn.blocks.slice(start, end);
  const labels = blocks.map(({ index }) => blockLabel(index));
  const targets = new Set(blocks.flatMap(({ successors }) => successors.map(({ index }) => index)));
  const later = [...targets].filter((index) => index >= end);
  f.open("block", LEAVE);
  openDispatch(context);
  openTable(f, i32.sub(NEXT_BLOCK, start), [...labels, ...later.map(blockLabel)], [...labels, LEAVE]);
  emitBlocks(f, code.slice(start, end));
  for (const target of later) {
    f.end();
    f.set(NEXT_BLOCK, target);
    f.jump(LEAVE);
  }
  f.end();
  f.end();
  f.emit(Frame.block.store(FRAME, NEXT_BLOCK), Frame.mask.store(FRAME, MASK));
  f.return(i32.const(ELSEWHERE));
}

/** Goes on where the frame says. With no active lanes, it takes up the earliest parked ones. */
function openDispatch({ f, module, calleeFrame, layout }: FunctionContext): void {
  f.set(calleeFrame, i64.add(FRAME, layout.bytes));
  f.set(MASK, Frame.mask.load(FRAME));
  f.set(NEXT_BLOCK, Frame.block.load(FRAME));
  f.open("loop", DISPATCH);
  f.if(i32.eqz(MASK), () => {
    f.if(i32.eqz(Frame.parkedCount.load(FRAME)), () => f.return(i32.const(Status.done)));
    f.set(NEXT_BLOCK, Frame.nextParked.load(FRAME));
    f.set(MASK, unpark(module)(FRAME));
  });
}

/** Opens a block for each label, the first innermost, and jumps by the table. */
function openTable(f: FunctionBuilder, index: I32, labels: string[], table: string[]): void {
  for (const label of labels.toReversed()) f.open("block", label);
  f.jumpBy(index, table);
}

function emitBlocks(f: FunctionBuilder, code: Statement[]): void {
  for (const block of code) {
    f.end();
    f.emit(block);
  }
}
