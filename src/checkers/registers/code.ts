import type { Instrumenter } from "../../compiler/hooks.ts";
import { callOut } from "../../compiler/support/current.ts";
import { CALLOUTS } from "./pool.ts";

export const instrument: Instrumenter = ({ module, sites }) => {
  if (!sites.some(({ async }) => async?.step === "resize")) return {};
  return {
    facts: () => true,
    function: ({ f }) => ({
      node(node) {
        if (node.op !== "async" || sites[node.site].async?.step !== "resize") return;
        const numbers = node.inputs.flatMap((input) => ("constant" in input ? Number(input.constant) : []));
        if (numbers.length === 2) f.emit(callOut(module, CALLOUTS.resize)(node.site, ...numbers));
      },
    }),
  };
};
