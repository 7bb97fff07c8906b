/** The generated code that orders accesses by barriers and warp syncs. */

import type { CodeHooks, Instrumenter } from "../../compiler/hooks.ts";
import { callOut, MASK } from "../../compiler/support/current.ts";
import { Block, LANES, PLANE, Strand, Warp } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i32x4, i64, v128 } from "../../wasm/wat.ts";
import { advance } from "./advance-code.ts";
import { CALLOUTS } from "./callouts.ts";
import { followingFor, isSequenced, needsOneThread } from "./following-code.ts";
import { journalFence } from "./journal-code.ts";
import { BlockEpochs, BlockReads, LastEntry, WarpEpochs } from "./layout.ts";

const ROW_VECTORS = Array.from({ length: PLANE / 16 }, (_, index) => WarpEpochs.pairs.offset + index * 16);

const passBarrier = (module: ModuleBuilder): Callable =>
  module.function("epoch.barrier", { block: "i64" }, undefined, (f, { block }) => {
    const eachWarp = (body: (warp: I64) => void): void =>
      f.count(0, Block.strandCount.load(block), 1, (index) =>
        body(f.let("i64", Strand.warp.load(i64.load(element(block, index, 8), Block.strands.offset)))),
      );
    const latest = f.let("i32", 0);
    eachWarp((warp) =>
      f.set(latest, i32.select(i32.gt_u(WarpEpochs.now.load(warp), latest), WarpEpochs.now.load(warp), latest)),
    );
    const { now, bound } = advance(f, latest);
    f.emit(BlockEpochs.lastBarrier.store(block, bound));
    eachWarp((warp) =>
      f.emit(
        WarpEpochs.now.store(warp, now),
        WarpEpochs.lastSync.store(warp, bound),
        WarpEpochs.accessedSinceSync.store(warp, 0),
      ),
    );
  });

const syncLanes = (module: ModuleBuilder): Callable =>
  module.function("epoch.lanes", { warp: "i64", lanes: "i32" }, undefined, (f, { warp, lanes }) => {
    f.if(i32.eqz(WarpEpochs.accessedSinceSync.load(warp)), () => f.return());
    const { now, bound } = advance(f, f.let("i32", WarpEpochs.now.load(warp)));
    f.emit(WarpEpochs.now.store(warp, now));
    f.if(i32.eqz(i32.and(Warp.alive.load(warp), i32.not(lanes))), () => {
      f.emit(WarpEpochs.lastSync.store(warp, bound), WarpEpochs.accessedSinceSync.store(warp, 0));
      f.return();
    });
    const eachRow = (mask: I32, body: (row: I64, lane: I32) => void): void =>
      f.eachBit(mask, (lane) => body(f.let("i64", element(warp, lane, PLANE)), lane));
    f.if(i32.eqz(WarpEpochs.lastPartialSync.load(warp)), () =>
      eachRow(i32.const((2 ** LANES - 1) | 0), (row) =>
        f.emit(...ROW_VECTORS.map((at) => v128.store(row, v128.zero, at))),
      ),
    );
    f.emit(WarpEpochs.lastPartialSync.store(warp, bound));
    // Each lane comes to know all that any of them knew, and all that they have done until now.
    const known = ROW_VECTORS.map(() => f.let("v128", v128.zero));
    eachRow(lanes, (row, lane) => {
      f.emit(i32.store(element(row, lane, 4), bound, WarpEpochs.pairs.offset));
      for (const [index, at] of ROW_VECTORS.entries())
        f.set(known[index], i32x4.max_u(known[index], v128.load(row, at)));
    });
    eachRow(lanes, (row) => f.emit(...ROW_VECTORS.map((at, index) => v128.store(row, known[index], at))));
  });

export const instrument: Instrumenter = (kernel) => ({
  ...keepEpochs(kernel.module),
  function: ({ f }) => ({
    node(node) {
      if (node.op !== "fence") return;
      const { module, sites } = kernel;
      if (followingFor(kernel) === "journal") journalFence(module, f, node.site, MASK, sites[node.site].fence);
      else f.emit(callOut(module, CALLOUTS.fence)(node.site, MASK));
    },
  }),
  serial: () => needsOneThread(kernel),
  sequences: () => isSequenced(kernel),
  facts: () => followingFor(kernel),
});

const keepEpochs = (module: ModuleBuilder): CodeHooks => ({
  blockStart: (f, block) =>
    f.emit(
      ...[BlockEpochs.lastBarrier, BlockReads.hasRead, BlockReads.mayHaveAcquired].map((field) =>
        field.store(block, 0),
      ),
    ),
  warpStart(f, warp) {
    const { now, lastSync, lastPartialSync, accessedSinceSync } = WarpEpochs;
    f.emit(...[now, lastSync, lastPartialSync, accessedSinceSync, LastEntry].map((field) => field.store(warp, 0)));
  },
  barrier: (f, block) => f.emit(passBarrier(module)(block)),
  warpSync: (f, warp, lanes) => f.emit(syncLanes(module)(warp, lanes)),
});
