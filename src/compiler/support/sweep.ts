/** The scheduler's fast path: runs a block's warps in turn for as long as they all meet at plain barriers. */

import { Block, Site, Status, Strand, Warp, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import type { CodeHooks } from "../hooks.ts";
import { startFrame } from "../lower/nodes.ts";
import { CURRENT, callFunction } from "./current.ts";

/** In instructions: how long a warp runs before the next has its turn, and a block before the clock is read. */
const FUEL = 200_000;
const BLOCK_SLICE = 1_000_000;

const frameOf = (strand: I64): I64 => i64.add(strand, Strand.byteLength);

function eachStrand(f: FunctionBuilder, block: I64, body: (strand: I64, index: I32) => void): void {
  f.count(0, Block.strandCount.load(block), 1, (index) =>
    body(f.let("i64", i64.load(element(block, index, 8), Block.strands.offset)), index),
  );
}

const passBarrier = (module: ModuleBuilder, hooks: CodeHooks[]): Callable<"none"> =>
  module.function("barrier", { block: "i64" }, undefined, (f, { block }) => {
    for (const each of hooks) each.barrier?.(f, block);
  });

/** Returns from the sweep, unless all that live wait at one plain barrier. `whenYielded` runs first if some could go on. */
function survey(f: FunctionBuilder, block: I64, whenYielded: () => void): { barrierSite: I32; exited: I32 } {
  const first = f.let("i64", i64.load(block, Block.strands.offset));
  const [barrierSite, exited] = [f.let("i32", Strand.site.load(first)), f.let("i32", 0)];
  f.block((surveyed) => {
    const status = f.let("i32", Strand.status.load(first));
    const [otherStatus, otherWait] = [f.let("i32", 0), f.let("i32", 0)];
    eachStrand(f, block, (strand) => {
      f.set(otherStatus, i32.or(otherStatus, i32.xor(Strand.status.load(strand), status)));
      f.set(
        otherWait,
        i32.or(otherWait, i32.xor(Strand.site.load(strand), barrierSite), i32.not(Strand.waiting.load(strand))),
      );
    });
    f.if(i32.eqz(i32.or(otherStatus, i32.xor(status, Status.done))), () => f.return(i32.const(1)));
    surveyed(i32.eqz(i32.or(otherStatus, otherWait, i32.xor(status, Status.blockBarrier))));

    const [irregular, yielded] = [f.let("i32", 0), f.let("i32", 0)];
    f.set(barrierSite, -1);
    eachStrand(f, block, (strand) => {
      const [own, warp] = [f.let("i32", Strand.status.load(strand)), f.let("i64", Strand.warp.load(strand))];
      f.set(yielded, i32.or(yielded, i32.eq(own, Status.ready)));
      f.set(exited, i32.or(exited, i32.xor(Warp.alive.load(warp), Warp.launched.load(warp))));
      f.if(i32.ne(own, Status.done), () => {
        const site = f.let("i32", Strand.site.load(strand));
        const absent = i32.xor(Strand.waiting.load(strand), Warp.alive.load(warp));
        const otherSite = i32.select(i32.lt_s(barrierSite, 0), 0, i32.xor(barrierSite, site));
        f.set(irregular, i32.or(irregular, i32.xor(own, Status.blockBarrier), absent, otherSite));
        f.set(barrierSite, site);
      });
    });
    f.if(yielded, whenYielded);
    f.if(irregular, () => f.return(i32.const(0)));
  });
  return { barrierSite, exited };
}

function sweep(module: ModuleBuilder, hooks: CodeHooks[], kernel: string, costPerTurn: number): Callable<"i32"> {
  return module.own("sweep", { block: "i64" }, "i32", (f, { block }) => {
    const { worker } = CURRENT;
    const deadline = f.let("i64", i64.add(Worker.spent.load(worker), BLOCK_SLICE));
    const hasTimeLeft = i64.lt_s(Worker.spent.load(worker), deadline);
    f.emit(Worker.block.store(worker, block));
    /** Besides `ready`, the status of strands that may run: that of a barrier which has just been passed. */
    const released = f.let("i32", Status.ready);
    f.loop((repeatIf) => {
      eachStrand(f, block, (strand) => {
        const status = f.let("i32", Strand.status.load(strand));
        f.block((waits) => {
          f.if(i32.ne(status, released), () => waits(i32.ne(status, Status.ready)));
          f.emit(Worker.strand.store(worker, strand), Worker.warp.store(worker, Strand.warp.load(strand)));
          f.emit(Worker.fuel.store(worker, FUEL));
          f.emit(Strand.status.store(strand, callFunction(kernel, frameOf(strand))));
          f.emit(Worker.spent.increase(worker, i64.signed(i32.sub(FUEL + costPerTurn, Worker.fuel.load(worker)))));
        });
      });
      f.set(released, Status.ready);
      const { barrierSite, exited } = survey(f, block, () => repeatIf(hasTimeLeft));
      const site = element(Worker.sites.load(worker), barrierSite, Site.byteLength);
      for (const each of hooks) each.beforeBarrier?.(f, site, exited, () => f.return(i32.const(0)));
      f.emit(passBarrier(module, hooks)(block));
      f.set(released, Status.blockBarrier);
      repeatIf(hasTimeLeft);
    });
    eachStrand(f, block, (strand) =>
      f.if(i32.ne(Strand.status.load(strand), Status.done), () => f.emit(Strand.status.store(strand, Status.ready))),
    );
    f.return(i32.const(0));
  });
}

/** Adds what `KernelExports` declares. */
export function exportEntryPoints(
  module: ModuleBuilder,
  hooks: CodeHooks[],
  kernel: string,
  costPerTurn: number,
): void {
  const run = sweep(module, hooks, kernel, costPerTurn);
  const { worker } = CURRENT;
  const prepare = module.own(
    "prepare",
    { pointer: "f64", linearId: "i32", firstThread: "i32" },
    undefined,
    (f, { pointer, linearId, firstThread }) => {
      const block = f.let("i64", i64.fromNumber(pointer));
      const [width, height] = [0, 4].map((at) => f.let("i32", i32.load(worker, Worker.gridSize.offset + at)));
      const [row, layer] = [f.let("i32", 0), f.let("i32", 0)];
      f.if(i32.ge_u(linearId, width), () => f.set(row, i32.div_u(linearId, width)));
      f.if(i32.ge_u(row, height), () => f.set(layer, i32.div_u(row, height)));
      const id = [i32.sub(linearId, i32.mul(row, width)), i32.sub(row, i32.mul(layer, height)), layer];
      f.set(firstThread, i32.add(firstThread, i32.mul(linearId, Worker.blockThreads.load(worker))));
      f.emit(...id.map((index, axis) => i32.store(block, index, Block.id.offset + axis * 4)));
      f.emit(Block.linearId.store(block, linearId), Block.firstThread.store(block, firstThread));
      for (const each of hooks) each.blockStart?.(f, block);
      eachStrand(f, block, (strand, index) => {
        const warp = f.let("i64", Strand.warp.load(strand));
        const lanes = f.let("i32", Warp.launched.load(warp));
        for (const each of hooks) each.warpStart?.(f, warp);
        f.emit(
          Warp.alive.store(warp, lanes),
          Warp.firstThread.store(warp, i32.add(firstThread, i32.shl(index, 5))),
          Strand.lanes.store(strand, lanes),
          Strand.polls.store(strand, 0),
          Strand.status.store(strand, Status.ready),
          ...startFrame(frameOf(strand), lanes, 0, 0),
        );
      });
    },
  );
  const blocks = { pointer: "f64", linearId: "i32", end: "i32", firstThread: "i32", work: "i32" } as const;
  module.own("start", blocks, "i32", (f, { pointer, linearId, end, firstThread, work }) => {
    const block = f.let("i64", i64.fromNumber(pointer));
    const deadline = f.let("i64", i64.add(Worker.spent.load(worker), i64.signed(work)));
    f.loop((repeatIf) => {
      f.emit(prepare(pointer, linearId, firstThread));
      f.if(i32.eqz(run(block)), () => f.return(i32.const(0)));
      f.set(linearId, i32.add(linearId, 1));
      const hasTimeLeft = i64.lt_s(Worker.spent.load(worker), deadline);
      repeatIf(i32.and(i32.ne(linearId, end), i32.eqz(Block.attended.load(block)), hasTimeLeft));
    });
    f.return(i32.const(1));
  });
  module.own("resume", { block: "f64" }, "i32", (f, { block }) => f.return(run(i64.fromNumber(block))));
  module.own("passBarrier", { block: "f64" }, undefined, (f, { block }) =>
    f.emit(passBarrier(module, hooks)(i64.fromNumber(block))),
  );
  module.own("syncLanes", { warp: "f64", lanes: "i32" }, undefined, (f, { warp, lanes }) => {
    for (const each of hooks) each.warpSync?.(f, i64.fromNumber(warp), lanes);
  });
  for (const name of ["prepare", "start", "resume", "passBarrier", "syncLanes"]) module.export(name);
}
