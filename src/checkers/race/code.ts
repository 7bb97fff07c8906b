import type { AccessCode, AccessHooks, Instrumenter, Interleaving, LaneGroup } from "../../compiler/hooks.ts";
import { accessesOf } from "../../compiler/ir.ts";
import type { AccessPlan } from "../../compiler/support/access-plan.ts";
import { clearOffsets, laneBit, lastLane, placeOf } from "../../compiler/support/current.ts";
import { LANES } from "../../machine/abi.ts";
import { bytesOf, isStrong, mayBeIn } from "../../machine/compiled.ts";
import { isCheckedFirst } from "../../services/order/following.ts";
import { announceFlags, followingFor, followOrder, hasPartialSyncs } from "../../services/order/following-code.ts";
import { type Synchroniser, synchroniserFor } from "../../services/order/strong-code.ts";
import { traceFrom } from "../../services/tracing/code.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i64, v128 } from "../../wasm/wat.ts";
import type { CellPlan } from "./cell-view.ts";
import { raceFactsOf } from "./kernel-facts.ts";
import { needsRaceCheck, recordBroadcast, recordLanes, recordRewrite, settleAccess } from "./lane-code.ts";
import { BlockCells, HasPrecedents, PRECEDENTS, Precedent, WarpPrecedents } from "./layout.ts";
import { AGE, Recall } from "./recall.ts";
import { defineReplay, leaveTrace, recall, restartRecall, SCATTERED, shapeOf } from "./recall-code.ts";
import { assignRoles, maySignalInShared, mayWinAddress, mixesReads, readsStronglyOnlyToPoll } from "./roles.ts";
import { recordRun } from "./run-code.ts";
import { claimLanes, claimRow, isContended } from "./stripe-code.ts";

/** How the cells of one access are kept. */
interface Keeping extends Pick<CellPlan, "cached" | "lists" | "journals" | "mbarrier" | "polls" | "signals"> {
  /** A store that can never be excused for writing the value that was there. */
  updates: boolean;
  /** It takes part in acquire and release. */
  ordered: boolean;
  inCluster: boolean;
  recalls: boolean;
}

const cellPlanOf = ({ kind, bytes, space }: AccessPlan, keeping: Keeping): CellPlan => ({
  ...keeping,
  kind,
  bytes,
  space: keeping.inCluster ? "cluster" : space,
});

/** Clears the cells of all shared variables, which lie side by side. */
function clearSharedCells(f: FunctionBuilder, block: I64): void {
  const cells = f.let("i64", BlockCells.start.load(block));
  f.count(0, BlockCells.bytes.load(block), 16, (at) => f.emit(v128.store(element(cells, at, 1), v128.zero)));
}

function forgetPrecedents(f: FunctionBuilder, warp: I64): void {
  const table = f.let("i64", WarpPrecedents.address(warp));
  f.count(0, PRECEDENTS.count, 1, (index) => f.emit(Precedent.mine.store(element(table, index, PRECEDENTS.bytes), 0)));
  f.emit(HasPrecedents.store(warp, 0));
}

function recordUniform(code: AccessCode, { mask, region, origin }: LaneGroup, keeping: Keeping): void {
  const { module, f, plan, site } = code;
  const settle = (lane: I32): void =>
    f.emit(settleAccess(module, cellPlanOf(plan, keeping))(site, lane, region, origin, 0));
  f.block((done) => {
    done(i32.eqz(needsRaceCheck(code, region)));
    done(recordBroadcast(module, cellPlanOf(plan, keeping))(site, mask, region, origin));
    if (keeping.lists) return f.eachBit(mask, settle);
    settle(i32.ctz(mask));
    f.if(i32.and(mask, i32.sub(mask, 1)), () => settle(lastLane(mask)));
  });
}

/** Records and performs lanes in batches, each of which ends at a lane that must be settled. */
function recordInTurn(code: AccessCode, group: Interleaving, keeping: Keeping): void {
  const { module, f, plan, site } = code;
  const { region, origin, perform } = group;
  const cellPlan = cellPlanOf(plan, keeping);
  const mask = f.let("i32", group.mask);
  f.block((finished) => {
    f.if(i32.eqz(needsRaceCheck(code, region)), () => {
      perform(mask);
      finished(1);
    });
    const performAllBut = (left: I32): void => {
      f.if(i32.ne(left, mask), () => perform(i32.xor(mask, left)));
      finished(i32.eqz(left));
      f.set(mask, left);
    };
    if (!keeping.ordered && !keeping.inCluster && plan.kind !== "atomic")
      performAllBut(f.let("i32", claimLanes(module, cellPlan)(site, mask, region, origin)));
    f.loop((repeatIf) => {
      performAllBut(f.let("i32", recordLanes(module, cellPlan)(site, mask, region, origin)));
      const lane = f.let("i32", i32.ctz(mask));
      const offset = f.let("i64", placeOf(origin, lane));
      const silent = plan.kind !== "store" || keeping.updates ? 0 : group.changesNothing(lane, offset);
      f.emit(settleAccess(module, cellPlan)(site, lane, region, offset, silent));
      perform(laneBit(lane));
      f.set(mask, i32.xor(mask, laneBit(lane)));
      repeatIf(mask);
    });
  });
}

const RECALLED: Pick<AccessHooks, "affine" | "scattered"> = {
  affine: (code, group) =>
    recall(code, group, i64.or(i64.and(group.stepX, 0xffff_ffff), i64.shl(group.stepY, 32)), group.spellOut),
  scattered: (code, group) => recall(code, group, SCATTERED),
};

const keepCells = (keeping: Keeping): AccessHooks => ({
  key: ["race", ...Object.entries(keeping).flatMap(([name, holds]) => (holds ? name : []))].join("."),
  recordsLoads: true,
  busy: needsRaceCheck,

  ...(keeping.recalls && RECALLED),

  uniform(code, group) {
    if (keeping.recalls && keeping.ordered) leaveTrace(code);
    else if (keeping.recalls) recall(code, group, i64.const(0), () => clearOffsets(code.f));
    recordUniform(code, group, keeping);
  },

  tryBroadcast(code, region, rows, giveUpIf) {
    const { module, f, plan, site } = code;
    f.if(needsRaceCheck(code, region), () => {
      for (const { offset, lanes } of rows)
        f.if(lanes, () =>
          giveUpIf(i32.eqz(recordBroadcast(module, cellPlanOf(plan, keeping))(site, lanes, region, offset))),
        );
    });
  },

  tryCopy: (code, region, _starts, _bytes, giveUpIf) => giveUpIf(needsRaceCheck(code, region)),

  tryStrided(code, region, origin, step, giveUpIf) {
    const { module, f, plan, site } = code;
    if (plan.kind !== "store" || plan.space !== "global") return giveUpIf(needsRaceCheck(code, region));
    f.if(needsRaceCheck(code, region), () =>
      giveUpIf(i32.eqz(recordRewrite(module, cellPlanOf(plan, keeping))(site, region, origin, step))),
    );
  },

  tryRun(code, { region, offset, first, count }, giveUp) {
    const { module, f, plan, site } = code;
    const cellPlan = cellPlanOf(plan, keeping);
    f.block((done) => {
      done(i32.eqz(needsRaceCheck(code, region)));
      if (!keeping.inCluster) {
        const mask = f.let("i32", i32.shl(i32.shr_u(-1, i32.sub(LANES, count)), first));
        const left = f.let("i32", claimRow(module, cellPlan)(site, mask, region, offset));
        done(i32.eqz(left));
        f.if(i32.or(i32.ne(left, mask), isContended(cellPlan)), giveUp);
      }
      f.if(i32.eqz(recordRun(module, cellPlan)(site, region, offset, first, count)), giveUp);
    });
  },

  interleave(code, group) {
    if (keeping.recalls && keeping.ordered) leaveTrace(code);
    recordInTurn(code, group, keeping);
  },
});

/** For a strong access, with its checks if it has any: a read that cannot race may still acquire. */
function inOrder({ key, around }: Synchroniser, checks: AccessHooks | undefined, checksFirst: boolean): AccessHooks {
  const [before, during] = checksFirst ? [checks, undefined] : [undefined, checks];
  return {
    key: `${checks?.key ?? "ordered"}.${key}`,
    laneByLane: true,
    uniform(code, group) {
      clearOffsets(code.f);
      before?.uniform?.(code, group);
      around(code, group, () => {
        during?.uniform?.(code, group);
        group.load();
      });
    },
    interleave(code, group) {
      before?.interleave?.(code, { ...group, perform: () => {} });
      around(code, group, (mask) =>
        during?.interleave ? during.interleave(code, { ...group, mask }) : group.perform(mask),
      );
    },
  };
}

export const instrument: Instrumenter = (kernel) => {
  const roles = assignRoles(kernel);
  announceFlags(kernel);
  const hasVolatiles = Object.values(roles).some(({ strength }) => strength === "volatile");
  const winsAddress = kernel.functions.some(mayWinAddress);
  if (winsAddress || (hasVolatiles && kernel.polling.loops.size > 0)) followOrder(kernel);
  const followsShared = winsAddress || kernel.reachesPeers || maySignalInShared(kernel, roles);
  const needsLists = hasPartialSyncs(kernel) || mixesReads(kernel, roles);
  const listsCrowds = (): boolean => needsLists || followingFor(kernel) !== undefined;
  const checkedInShared = kernel.functions
    .flatMap(accessesOf)
    .filter(({ site, facts }) => mayBeIn(facts, "shared") && roles[site].checked);
  const onlyPolls = readsStronglyOnlyToPoll(kernel, roles);
  const recalls = checkedInShared.length > 0 && !kernel.reachesPeers;
  traceFrom(kernel, (node) => node.op === "access" && roles[node.site].droppable !== undefined);
  return {
    facts: () => ({ ...raceFactsOf(kernel, roles), recalls }),
    blockStart(f, block) {
      if (kernel.reachesPeers) clearSharedCells(f, block);
      if (!recalls) return;
      restartRecall(f, block, AGE.perBlock);
      const plans = checkedInShared.map(
        ({ facts }): CellPlan => ({
          kind: facts.kind,
          bytes: bytesOf(facts),
          space: "shared",
          cached: false,
          mbarrier: false,
          polls: false,
          signals: false,
          lists: listsCrowds(),
          journals: followingFor(kernel) === "journal",
        }),
      );
      defineReplay(kernel.module, [...new Map(plans.map((plan) => [shapeOf(plan), plan])).values()]);
    },
    barrier: (f, block) => f.if(i64.ne(Recall.memory.load(block), 0), () => restartRecall(f, block, AGE.perBarrier)),
    warpStart(f, warp) {
      if (listsCrowds()) f.rarely(HasPrecedents.load(warp), () => forgetPrecedents(f, warp));
    },
    access(site, facts, space) {
      const { checked, strength, updates = false } = roles[site];
      if (space === "local") return undefined;
      const isShared = space === "shared";
      const mayOrder = (!isShared || followsShared) && isStrong(facts) && !facts.mbarrier && strength !== "plain";
      const following = mayOrder ? followingFor(kernel) : undefined;
      const keeping = {
        updates,
        ordered: following !== undefined,
        cached: facts.cached === true && space === "global",
        inCluster: kernel.reachesPeers && isShared,
        mbarrier: facts.mbarrier === true,
        polls: following === "journal" && facts.kind === "load" && roles[site].purpose === "polled",
        signals: following === "journal" && !isShared && facts.kind === "store" && strength === "volatile" && onlyPolls,
        lists: listsCrowds(),
        journals: followingFor(kernel) === "journal",
        recalls: isShared && recalls,
      };
      const checks = checked ? keepCells(keeping) : undefined;
      return following
        ? inOrder(synchroniserFor(following, facts, isShared), checks, isCheckedFirst(following, facts))
        : checks;
    },
  };
};
