import type { AccessHooks, Instrumenter } from "../../compiler/hooks.ts";
import { CURRENT, tellOfLanes } from "../../compiler/support/current.ts";
import { Block, Region } from "../../machine/abi.ts";
import { isOrderWhole } from "../../services/order/following-code.ts";
import { i64 } from "../../wasm/wat.ts";
import { CALLOUTS, type PeerFacts } from "./visits.ts";

const noteVisits = (variables: number): AccessHooks => ({
  key: `peers${variables}`,
  scattered(code, group) {
    const isElsewhere = i64.gt_u(
      i64.sub(group.region, Block.sharedRegions.load(CURRENT.block)),
      variables * Region.byteLength,
    );
    code.f.if(isElsewhere, () => code.f.emit(tellOfLanes(code, CALLOUTS.visit, group)));
  },
});

export const instrument: Instrumenter = (kernel) => ({
  facts: (): PeerFacts => ({ isOrderWhole: isOrderWhole(kernel) }),
  access: (_site, _facts, space) =>
    kernel.reachesPeers && space === "shared" ? noteVisits(kernel.shared.length) : undefined,
});
