/** The generated code around a strong access, which may acquire and release. */
import type { AccessCode, LaneGroup } from "../../compiler/hooks.ts";
import { callOut, laneBit } from "../../compiler/support/current.ts";
import { Site } from "../../machine/abi.ts";
import type { AccessFacts } from "../../machine/compiled.ts";
import { type I32, i64 } from "../../wasm/wat.ts";
import { CALLOUTS } from "./callouts.ts";
import type { Following } from "./following.ts";
import { formOfAccess, journalAccess } from "./journal-code.ts";

export interface Synchroniser {
  /** Equal for those that emit equal code. */
  key: string;
  /** `body` performs the lanes that it is given, and may check them. */
  around(code: AccessCode, group: LaneGroup, body: (mask: I32) => void): void;
}

/** Atomics go one lane at a time, since each may read what the last one wrote. */
const LIVE: Synchroniser = {
  key: "live",
  around({ module, f, plan, site }, { mask, region, origin }, body) {
    const announce = (lanes: I32): void => {
      const where = [Site.index.load(site), lanes, i64.toNumber(region), i64.toNumber(origin)];
      const mayLock = f.let("i32", callOut(module, CALLOUTS.synchronise)(...where));
      body(lanes);
      f.if(mayLock, () => f.emit(callOut(module, CALLOUTS.performed)()));
    };
    if (plan.kind === "atomic") f.eachBit(mask, (lane) => announce(f.let("i32", laneBit(lane))));
    else announce(mask);
  },
};

export function synchroniserFor(following: Following, access: AccessFacts, isShared: boolean): Synchroniser {
  if (following === "live") return LIVE;
  const form = formOfAccess(access, isShared);
  return {
    key: `journal${form}`,
    around: (code, group, body) => journalAccess(code, group, form, () => body(group.mask)),
  };
}
