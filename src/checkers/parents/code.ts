import type { Instrumenter } from "../../compiler/hooks.ts";
import { CURRENT, tellOfLanes } from "../../compiler/support/current.ts";
import { eachRequest } from "../../compiler/support/requests.ts";
import { followOrder, isOrderWhole } from "../../services/order/following-code.ts";
import { i32 } from "../../wasm/wat.ts";
import { type FamilyFacts, Heed, RegionByParent, WorkerHeed } from "./layout.ts";
import { CALLOUTS } from "./marks.ts";

const QUEUEING_CALLS = ["LaunchDeviceV2", "MemcpyAsync", "MemsetAsync"];

const TOLD = eachRequest(
  "parents",
  (code, group) => code.f.emit(tellOfLanes(code, CALLOUTS.access, group)),
  (_, region) => i32.ge_u(i32.add(WorkerHeed.load(CURRENT.worker), RegionByParent.load(region)), Heed.all),
);

export const instrument: Instrumenter = (kernel) => {
  const queues = kernel.sites.some(({ service }) => QUEUEING_CALLS.includes(service?.modifiers[1] ?? ""));
  if (!queues && !kernel.mayBeChild) return {};
  if (queues) followOrder(kernel);
  return {
    facts: (): FamilyFacts => ({ queues, isOrderWhole: isOrderWhole(kernel) }),
    access: (_, access, space) => (space === "global" && !access.constant ? TOLD : undefined),
  };
};
