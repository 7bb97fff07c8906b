import type { Instrumenter } from "../../compiler/hooks.ts";
import { tellOfLanes } from "../../compiler/support/current.ts";
import { eachRequest } from "../../compiler/support/requests.ts";
import { bytesOf } from "../../machine/compiled.ts";
import { CALLOUTS, type Placement, placementOf } from "./layout.ts";

const TOLD = eachRequest("placement", (code, group) => code.f.emit(tellOfLanes(code, CALLOUTS.access, group)));

/** A pointer that the kernel rounds up by itself has no home, and so is left alone. */
export const instrument: Instrumenter = ({ shared, functions: [kernel] }) => {
  const placement = placementOf(shared, kernel.linked.module.debug);
  return {
    facts: (): Placement => placement,
    access(_, access, space) {
      const start = space === "shared" && access.home?.space === "shared" ? placement[access.home.variable] : 0;
      return start % bytesOf(access) === 0 ? undefined : TOLD;
    },
  };
};
