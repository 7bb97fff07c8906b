import type { AccessHooks, Instrumenter } from "../../compiler/hooks.ts";
import { CURRENT, callOut, tellOfLanes } from "../../compiler/support/current.ts";
import { eachRequestTo } from "../../compiler/support/requests.ts";
import { LANES, Site } from "../../machine/abi.ts";
import { followOrder, isOrderWhole } from "../../services/order/following-code.ts";
import { type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { type FamilyFacts, Heed, RegionByParent, SiteRun, WorkerHeed } from "./layout.ts";
import { CALLOUTS } from "./marks.ts";

const isHeeded = (region: I64): I32 =>
  i32.ge_u(i32.add(WorkerHeed.load(CURRENT.worker), RegionByParent.load(region)), Heed.all);

const TOLD = eachRequestTo(
  "parents",
  (code, group) => code.f.emit(tellOfLanes(code, CALLOUTS.access, group)),
  isHeeded,
);

/** A whole warp that goes on where the last one ended only lengthens its site's run. */
const IN_RUNS: AccessHooks = {
  ...TOLD,
  key: "parents.runs",
  affine(code, group) {
    const { module, f, site, plan } = code;
    const { region, origin, mask } = group;
    const lengthen = (): void => {
      const goesOn = i32.and(i64.eq(SiteRun.region.load(site), region), i64.eq(SiteRun.high.load(site), origin));
      f.rarely(i32.eqz(goesOn), () =>
        f.emit(
          callOut(module, CALLOUTS.endRun)(Site.index.load(site)),
          SiteRun.region.store(site, region),
          SiteRun.low.store(site, origin),
        ),
      );
      f.emit(SiteRun.high.store(site, i64.add(origin, LANES * plan.bytes)));
    };
    const tell = (): void => TOLD.affine?.(code, group);
    if (group.dense) f.if(i32.and(i32.eq(mask, -1), isHeeded(region)), lengthen, tell);
    else tell();
  },
};

export const instrument: Instrumenter = (kernel) => {
  const calls = (...names: string[]): boolean =>
    kernel.sites.some(({ service }) => names.includes(service?.modifiers[1] ?? ""));
  const moves = calls("MemcpyAsync", "MemsetAsync");
  const queues = moves || calls("LaunchDeviceV2");
  if (!queues && !kernel.mayBeChild) return {};
  if (queues) followOrder(kernel);
  return {
    facts: (): FamilyFacts => ({ queues, moves, isOrderWhole: isOrderWhole(kernel) }),
    access(site, access, space) {
      if (space !== "global" || access.constant) return undefined;
      // A site in a header's function is blamed on its caller, which must be asked at the time.
      return queues || (!kernel.sites[site].location && kernel.functions.length > 1) ? TOLD : IN_RUNS;
    },
  };
};
