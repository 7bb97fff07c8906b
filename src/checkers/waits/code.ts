import type { AccessCode, AccessHooks, Instrumenter, KernelView } from "../../compiler/hooks.ts";
import { nodesOf } from "../../compiler/ir.ts";
import { CURRENT, callOut, copyOffsets, MASK, placeOf, tellOfLanes } from "../../compiler/support/current.ts";
import { eachRequest, eachRequestTo, type Visit } from "../../compiler/support/requests.ts";
import { LANES, Site, WARPGROUP, Warp } from "../../machine/abi.ts";
import {
  type AccessFacts,
  bytesOf,
  isStrong,
  MAP_STEPS,
  mayAlias,
  mayBeIn,
  type Root,
} from "../../machine/compiled.ts";
import { followOrder } from "../../services/order/following-code.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { CALLOUTS } from "./callouts.ts";
import type { WaitFacts } from "./facts.ts";
import { LOG_ENTRIES, LogEntry, RegionMarks, WarpLog } from "./layout.ts";
import { findLateChanges } from "./operands.ts";
import { findEarlySums } from "./sums.ts";

type Space = "global" | "shared";

const COARSEST_GRANULE = 4;
const TOLD_STEPS = ["complete", "commit", "wait", "track", "fence", ...MAP_STEPS];

const tell: Visit = (code, group) => code.f.emit(tellOfLanes(code, CALLOUTS.access, group));

const log: Visit = ({ module, f, site }, { mask, region, origin }) => {
  const warp = f.let("i64", CURRENT.warp);
  f.if(i32.eq(WarpLog.length.load(warp), LOG_ENTRIES), () => f.emit(callOut(module, CALLOUTS.drain)()));
  const entry = f.let("i64", element(WarpLog.entries.load(warp), WarpLog.length.load(warp), LogEntry.byteLength));
  f.emit(
    WarpLog.length.increase(warp, 1),
    LogEntry.region.store(entry, region),
    LogEntry.origin.store(entry, origin),
    LogEntry.site.store(entry, Site.index.load(site)),
    LogEntry.lanes.store(entry, mask),
    ...copyOffsets(entry, LogEntry.distances.offset),
  );
};

const LOGGED = eachRequest("waits.logged", log);

/** The warps start and finish a product together, so each answers for a quarter of what they all read. */
const LOGGED_IN_SHARES = eachRequest("waits.shares", (code, group) => {
  const lanes = LANES / WARPGROUP.warps;
  const share = i32.shl(2 ** lanes - 1, i32.mul(Warp.index.load(CURRENT.warp), lanes));
  const mask = code.f.let("i32", i32.and(group.mask, share));
  code.f.if(mask, () => log(code, { ...group, mask }));
});

const STORE = eachRequest("waits.store", tell);
const GLOBAL_LOAD = eachRequest("waits.global", tell, (_, region) => RegionMarks.isCopiedTo.load(region));

const isAliased = (region: I64): I32 => RegionMarks.isAliased.load(region);
const IF_ALIASED = {
  logged: eachRequestTo("waits.logged.aliased", log, isAliased),
  told: eachRequestTo("waits.told.aliased", tell, isAliased),
};

/** A load calls out only while its warp may not know that the last copy to its cells is over. */
function sharedLoad(granule: number): AccessHooks {
  const doubtsAt = ({ f, plan }: AccessCode, marks: I64, doubts: I64, offset: I64): I32 => {
    const first = f.let("i64", i64.add(marks, i64.shl(i64.shr_u(offset, granule), 2)));
    const cells = Array.from({ length: Math.ceil(plan.bytes / 2 ** granule) }, (_, cell) => i32.load(first, 4 * cell));
    return i32.or(...cells.map((slot) => i32.load(element(doubts, slot, 4))));
  };
  const ofOwnWarp = (warps: I32): I32 => i32.and(i32.shr_u(warps, Warp.index.load(CURRENT.warp)), 1);
  const visit: Visit = (code, group) => {
    const { f } = code;
    const [marks, doubts] = [RegionMarks.marks, RegionMarks.doubts].map((each) =>
      f.let("i64", each.load(group.region)),
    );
    const warps = f.let("i32", 0);
    f.eachBit(group.mask, (lane) =>
      f.set(warps, i32.or(warps, doubtsAt(code, marks, doubts, placeOf(group.origin, lane)))),
    );
    f.if(ofOwnWarp(warps), () => tell(code, group));
  };
  return eachRequest(`waits.shared.${granule}`, visit, (code, region, only) =>
    only
      ? ofOwnWarp(doubtsAt(code, RegionMarks.marks.load(region), RegionMarks.doubts.load(region), only))
      : i32.const(1),
  );
}

const couldClash = (a: AccessFacts, b: AccessFacts, space: Space): boolean =>
  (a.kind !== "load" || b.kind !== "load") && mayBeIn(b, space);

const mayClash = (a: AccessFacts, b: AccessFacts, space: Space): boolean => couldClash(a, b, space) && mayAlias(a, b);

function aliasesAmong(own: AccessFacts[], accesses: AccessFacts[]): WaitFacts["aliases"] {
  const rootsOf = (all: AccessFacts[], writes: boolean): Root[] => [
    ...new Set(all.flatMap((each) => (mayBeIn(each, "global") && (!writes || each.kind !== "load") ? each.roots : []))),
  ];
  const pairs = (mine: Root[], others: Root[]): WaitFacts["aliases"] =>
    mine.flatMap((root) => others.filter((other) => other !== root).map((other): [Root, Root] => [root, other]));
  return [
    ...pairs(rootsOf(own, false), rootsOf(accesses, true)),
    ...pairs(rootsOf(own, true), rootsOf(accesses, false)),
  ];
}

function factsOf({ sites, functions, synchronises, reachesPeers }: KernelView, accesses: AccessFacts[]): WaitFacts {
  const own = accesses.filter(({ issue }) => issue !== undefined);
  const unfenced = own.filter(({ issue = 0 }) => sites[issue].async?.queue !== "copy");
  const stores = accesses.filter(({ issue, kind }) => issue === undefined && kind !== "load");
  const isFenced = (space: Space, clashes = mayClash): boolean =>
    unfenced.some((each) => mayBeIn(each, space) && stores.some((store) => clashes(each, store, space)));
  const isFollowed = synchronises || isFenced("shared");
  const counted = functions
    .flatMap((fn) => [...nodesOf(fn)])
    .flatMap((node) => {
      const facts = node.op === "async" && node.inputs.length > 0 ? sites[node.site].async : undefined;
      return facts?.step === "complete" && facts.queue !== "mma" ? (facts.issue ?? []) : [];
    });
  const pieces = own.filter((access) => mayBeIn(access, "shared")).map((access) => Math.log2(bytesOf(access)));
  return {
    granule: Math.max(2, Math.min(COARSEST_GRANULE, ...new Set(pieces))),
    counted,
    fenced: { global: isFenced("global", isFollowed ? couldClash : mayClash), shared: isFenced("shared") },
    signals:
      reachesPeers ||
      sites.some(({ barrier }) => barrier?.mode.startsWith("cluster")) ||
      accesses.some((access) => isStrong(access) && access.issue === undefined && mayBeIn(access, "global")),
    aliases: aliasesAmong(own, accesses),
  };
}

export const instrument: Instrumenter = (kernel) => {
  const { module, sites } = kernel;
  if (!sites.some(({ async }) => async?.step === "issue")) return {};
  const accesses = sites.flatMap(({ access }) => (access && !access.mbarrier && !access.constant ? access : []));
  const own = accesses.filter(({ issue }) => issue !== undefined);
  const facts = factsOf(kernel, accesses);
  if (facts.fenced.global || facts.fenced.shared) followOrder(kernel);
  const loads = { global: GLOBAL_LOAD, shared: sharedLoad(facts.granule) };
  return {
    facts: () => facts,
    warpStart: (f, warp) => f.emit(WarpLog.length.store(warp, 0)),

    access(_, access, space) {
      if (space === "local" || access.mbarrier || access.constant) return undefined;
      const isOwn = access.issue !== undefined;
      const others = (isOwn ? accesses : own).filter((other) => couldClash(access, other, space));
      if (!others.some((other) => mayAlias(access, other)))
        return space === "global" && others.length > 0 ? IF_ALIASED[isOwn ? "logged" : "told"] : undefined;
      if (isOwn) return access.byWarpgroup ? LOGGED_IN_SHARES : LOGGED;
      return access.kind === "load" ? loads[space] : STORE;
    },

    function({ f, fn }) {
      const [early, changes] = [findEarlySums(kernel, fn), findLateChanges(kernel, fn)];
      return {
        node(node, values) {
          for (const { site, issue } of early.get(node) ?? []) f.emit(callOut(module, CALLOUTS.sum)(site, MASK, issue));
          for (const issue of changes.get(node) ?? [])
            f.emit(callOut(module, CALLOUTS.change)(kernel.addSite(fn, node), issue));
          if (node.op !== "async") return;
          const { step = "", queue } = sites[node.site].async ?? {};
          if (!TOLD_STEPS.includes(step)) return;
          const hasInput = node.inputs.length > 0 && !(step === "complete" && queue === "mma");
          const input = hasInput ? values.planes(node.inputs) : i64.const(0);
          f.emit(callOut(module, CALLOUTS.step)(node.site, MASK, i64.toNumber(input)));
        },
      };
    },
  };
};
