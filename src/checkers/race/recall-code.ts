/** The generated code that follows, learns and replays the traces that `recall.ts` describes. */

import type { AccessCode, LaneGroup } from "../../compiler/hooks.ts";
import { Chunk } from "../../compiler/lower/chunk.ts";
import { CURRENT, laneBit, placeOf } from "../../compiler/support/current.ts";
import { LANES, PLANE, Worker } from "../../machine/abi.ts";
import type { AccessKind } from "../../machine/compiled.ts";
import { BlockEpochs, WarpEpochs } from "../../services/order/layout.ts";
import { type Callable, caller, type FunctionBuilder, type ModuleBuilder } from "../../wasm/builder.ts";
import { hashOf } from "../../wasm/hashing.ts";
import { element, type I32, type I64, i32, i64, v128 } from "../../wasm/wat.ts";
import type { CellPlan } from "./cell-view.ts";
import { isPrivateShared, recordLanes, settleAccess } from "./lane-code.ts";
import { AGE, DEBT, RECALL_BYTES, Recall, Recalling, ROOTS, Root, VISITS_START, Visit } from "./recall.ts";
import { claimLanes } from "./stripe-code.ts";

const { worker } = CURRENT;
const REPLAY = "race.replay";
const KINDS: AccessKind[] = ["load", "store", "atomic"];
const VECTORS = Array.from({ length: PLANE / 16 }, (_, index) => index * 16);

/** In place of the steps of an access that has none. No affine one has these. */
export const SCATTERED = i64.const(2n ** 62n);

export const shapeOf = ({ kind, bytes }: Pick<CellPlan, "kind" | "bytes">): number => bytes * 4 + KINDS.indexOf(kind);

const ACCESS = { site: "i64", mask: "i32", region: "i64", origin: "i32", steps: "i64" } as const;

const sinceBarrier = (epoch: I32, block: I64): I32 => i32.sub(epoch, BlockEpochs.lastBarrier.load(block));

/** Which lanes such a sync has put in order is not part of a trace. */
const hasPartialSync = (warp: I64, block: I64): I32 =>
  i32.gt_u(WarpEpochs.lastPartialSync.load(warp), BlockEpochs.lastBarrier.load(block));

/** At the start of a block, and after each barrier. */
export function restartRecall(f: FunctionBuilder, block: I64, ageing: number): void {
  const age = f.let("i32", i32.add(Recall.age.load(block), ageing));
  const isOld = i32.ge_u(age, AGE.least);
  f.emit(
    Recall.age.store(block, i32.select(isOld, AGE.least, age)),
    Recall.state.store(block, i32.select(isOld, Recalling.notYet, Recalling.off)),
  );
}

function findTrace(f: FunctionBuilder, block: I64, site: I64, origin: I32): void {
  const hash = hashOf(i32.add(i32.wrap(site), i32.mul(origin, 3)), ROOTS.shift);
  const root = f.let("i64", element(Recall.memory.load(block), hash, ROOTS.bytes));
  const debt = f.let("i32", Root.debt.load(root));
  f.emit(
    Root.debt.store(root, i32.sub(debt, i32.ne(debt, 0))),
    Recall.state.store(block, i32.select(i32.gt_u(debt, DEBT.most), Recalling.off, Recalling.following)),
    Recall.mayLearn.store(block, 1),
    Recall.root.store(block, root),
    Recall.expected.store(block, Root.first.load(root)),
    Recall.last.store(block, 0),
  );
}

/** Steps on in the trace. Returns whether the access is another than it has, and must be learnt. */
const follow = (module: ModuleBuilder, isScattered: boolean): Callable<"i32"> =>
  module.function(`recall.follow.${isScattered}`, ACCESS, "i32", (f, { site, mask, region, origin, steps }) => {
    const [block, warp] = [f.let("i64", CURRENT.block), f.let("i64", CURRENT.warp)];
    f.rarely(i32.eq(Recall.state.load(block), Recalling.notYet), () => findTrace(f, block, site, origin));
    const state = f.let("i32", Recall.state.load(block));
    f.if(i32.ne(state, Recalling.following), () => f.return(i32.eq(state, Recalling.learning)));
    const visit = f.let("i64", Recall.expected.load(block));
    const differsIf = (condition: I32): void => f.rarely(condition, () => f.return(i32.const(1)));
    differsIf(i64.eqz(visit));
    for (const [field, value] of [
      [Visit.site, site],
      [Visit.warp, warp],
      [Visit.region, region],
      [Visit.steps, steps],
    ] as const)
      differsIf(i64.ne(field.load(visit), value));
    for (const [field, value] of [
      [Visit.mask, mask],
      [Visit.origin, origin],
    ] as const)
      differsIf(i32.ne(field.load(visit), value));
    for (const epoch of ["now", "lastSync"] as const)
      differsIf(i32.ne(Visit[epoch].load(visit), sinceBarrier(WarpEpochs[epoch].load(warp), block)));
    differsIf(hasPartialSync(warp, block));
    if (isScattered) {
      const changes = f.let("v128", v128.zero);
      Chunk.all(f, LANES, (chunk) => {
        const [[own], [known]] = [
          chunk.load(worker, Worker.offsets.offset, "b32"),
          chunk.load(visit, Visit.offsets.offset, "b32"),
        ];
        f.set(changes, v128.or(changes, v128.and(v128.xor(own, known), chunk.expand(mask))));
      });
      differsIf(v128.any_true(changes));
    }
    f.emit(
      Recall.last.store(block, visit),
      Recall.expected.store(block, Visit.next.load(visit)),
      WarpEpochs.accessedSinceSync.store(warp, 1),
    );
    f.return(i32.const(0));
  });

function copyOffsets(f: FunctionBuilder, to: I64, from: I64): void {
  const [target, source] = [to, from].map((each) => f.let("i64", each));
  f.emit(...VECTORS.map((at) => v128.store(target, v128.load(source, at), at)));
}

/** Enters in the cells what has followed a trace so far. */
const catchUp = (module: ModuleBuilder): Callable =>
  module.function("recall.catchUp", {}, undefined, (f) => {
    const block = f.let("i64", CURRENT.block);
    const [root, last] = [Recall.root.load(block), Recall.last.load(block)];
    f.if(i32.eq(Recall.state.load(block), Recalling.following), () => {
      f.if(i64.ne(last, 0), () => f.emit(caller(REPLAY, ["i64", "i64"], "none")(Root.first.load(root), last)));
      f.emit(Root.debt.increase(root, DEBT.perFailure));
    });
    f.emit(Recall.state.store(block, Recalling.off));
  });

/** For an access whose cells tell what it orders: there is no trace from it to the next barrier. */
export const leaveTrace = ({ module, f }: AccessCode): void =>
  f.if(Recall.state.load(CURRENT.block), () => f.emit(catchUp(module)()));

/** Adds the access in `Worker.offsets` to the trace. It is struck out again if it turns out to be in conflict. */
const learn = (module: ModuleBuilder): Callable =>
  module.function("recall.learn", { ...ACCESS, shape: "i32" }, undefined, (f, access) => {
    const [block, warp] = [f.let("i64", CURRENT.block), f.let("i64", CURRENT.warp)];
    const [root, last] = [f.let("i64", Recall.root.load(block)), f.let("i64", Recall.last.load(block))];
    f.emit(catchUp(module)());
    f.if(i32.or(i32.eqz(Recall.mayLearn.load(block)), hasPartialSync(warp, block)), () => f.return());
    const link = f.let("i64", i64.select(i64.eqz(last), Root.first.address(root), Visit.next.address(last)));
    f.if(i64.eqz(i64.load(link)), () => {
      const start = f.let("i32", i32.add(Recall.used.load(block), VISITS_START));
      f.if(i32.ge_u(start, RECALL_BYTES), () => f.return());
      f.emit(
        i64.store(link, element(Recall.memory.load(block), start, 1)),
        Recall.used.increase(block, Visit.byteLength),
      );
    });
    const visit = f.let("i64", i64.load(link));
    f.if(i64.ne(Visit.next.load(visit), 0), () => f.emit(Visit.site.store(Visit.next.load(visit), 0)));
    f.emit(
      ...(["site", "region", "steps"] as const).map((name) => Visit[name].store(visit, access[name])),
      ...(["mask", "origin", "shape"] as const).map((name) => Visit[name].store(visit, access[name])),
      ...(["now", "lastSync"] as const).map((name) =>
        Visit[name].store(visit, sinceBarrier(WarpEpochs[name].load(warp), block)),
      ),
      Visit.warp.store(visit, warp),
      Recall.last.store(block, visit),
      Recall.state.store(block, Recalling.learning),
    );
    copyOffsets(f, Visit.offsets.address(visit), Worker.offsets.address(worker));
  });

/** Comes before an access is checked, and settles whether it need be. */
export function recall(code: AccessCode, { mask, region, origin }: LaneGroup, steps: I64, spellOut?: () => void): void {
  const { module, f, plan, site } = code;
  f.block((done) => {
    done(i32.eq(Recall.state.load(CURRENT.block), Recalling.off));
    done(isPrivateShared(site));
    const access = [site, mask, region, i32.wrap(origin), steps];
    done(i32.eqz(follow(module, steps === SCATTERED)(...access)));
    spellOut?.();
    f.emit(learn(module)(...access, shapeOf(plan)));
  });
}

function enterInCells(module: ModuleBuilder, f: FunctionBuilder, plan: CellPlan, visit: I64): void {
  const [site, region] = [Visit.site.load(visit), Visit.region.load(visit)];
  const origin = i64.signed(Visit.origin.load(visit));
  const left = f.let("i32", Visit.mask.load(visit));
  if (plan.kind !== "atomic") f.set(left, claimLanes(module, plan)(site, left, region, origin));
  f.block((done) =>
    f.loop((repeatIf) => {
      done(i32.eqz(left));
      f.set(left, recordLanes(module, plan)(site, left, region, origin));
      done(i32.eqz(left));
      const lane = f.let("i32", i32.ctz(left));
      f.emit(settleAccess(module, plan)(site, lane, region, placeOf(origin, lane), 0));
      f.set(left, i32.xor(left, laneBit(lane)));
      repeatIf(1);
    }),
  );
}

/** Defines what enters a trace's accesses in the cells, each as its warp at that time. `plans` has one for each shape. */
export function defineReplay(module: ModuleBuilder, plans: CellPlan[]): void {
  module.own(REPLAY, { visit: "i64", last: "i64" }, undefined, (f, { visit, last }) => {
    const running = f.let("i64", CURRENT.warp);
    const offsets = VECTORS.map((at) => f.let("v128", v128.load(worker, Worker.offsets.offset + at)));
    const lastBarrier = f.let("i32", BlockEpochs.lastBarrier.load(CURRENT.block));
    const { now, lastSync, lastPartialSync, accessedSinceSync } = WarpEpochs;
    const fields = [now, lastSync, lastPartialSync, accessedSinceSync];
    f.loop((repeatIf) => {
      const warp = f.let("i64", Visit.warp.load(visit));
      const present = fields.map((field) => f.let("i32", field.load(warp)));
      f.emit(
        Worker.warp.store(worker, warp),
        now.store(warp, i32.add(lastBarrier, Visit.now.load(visit))),
        lastSync.store(warp, i32.add(lastBarrier, Visit.lastSync.load(visit))),
        lastPartialSync.store(warp, 0),
      );
      copyOffsets(f, Worker.offsets.address(worker), Visit.offsets.address(visit));
      for (const plan of plans)
        f.if(i32.eq(Visit.shape.load(visit), shapeOf(plan)), () => enterInCells(module, f, plan, visit));
      f.emit(...fields.map((field, at) => field.store(warp, present[at])));
      const goesOn = f.let("i32", i64.ne(visit, last));
      f.set(visit, Visit.next.load(visit));
      repeatIf(goesOn);
    });
    f.emit(
      Worker.warp.store(worker, running),
      ...VECTORS.map((at, index) => v128.store(worker, offsets[index], Worker.offsets.offset + at)),
    );
  });
}
