import { type I32, type I64, i32 } from "../../wasm/wat.ts";
import type { AccessCode, AccessHooks, LaneGroup } from "../hooks.ts";
import { clearOffsets } from "./current.ts";

export type Visit = (code: AccessCode, group: LaneGroup) => void;

/** Hooks that look at every request with `Worker.offsets` filled, unless `matters` says that they need not. */
export function eachRequest(
  key: string,
  visit: Visit,
  matters?: (code: AccessCode, region: I64, only?: I64) => I32,
): AccessHooks {
  const when = (code: AccessCode, region: I64, only: I64 | undefined, body: () => void): void =>
    matters ? code.f.if(matters(code, region, only), body) : body();
  return {
    key,
    uniform: (code, group) =>
      when(code, group.region, group.origin, () => {
        clearOffsets(code.f);
        visit(code, group);
      }),
    affine: (code, group) =>
      when(code, group.region, undefined, () => {
        group.spellOut();
        visit(code, group);
      }),
    scattered: (code, group) => when(code, group.region, undefined, () => visit(code, group)),
  };
}

/** The same, where what `matters` says of a region holds for a whole launch. Requests to the others may go unheard. */
export const eachRequestTo = (key: string, visit: Visit, matters: (region: I64) => I32): AccessHooks => ({
  ...eachRequest(key, visit, (_, region) => matters(region)),
  lease: { allows: (_, region) => i32.eqz(matters(region)) },
});
