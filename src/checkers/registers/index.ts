/** Finds a `setmaxnreg` that waits for ever, because its block does not have the registers, or that PTX leaves undefined. */
import type { Checker } from "../../engine/checker.ts";
import type { Unchecked } from "../../findings/report.ts";
import { order } from "../../services/order/index.ts";
import { alignUp } from "../../wasm/struct.ts";
import { REGISTER_INCIDENTS, UNKNOWN_POOL } from "./describe.ts";
import { CALLOUTS, Pool } from "./pool.ts";

/** Each thread gets its registers in eights. */
const REGISTER_UNIT = 8;

export const registers: Checker = {
  name: "registers",
  check: "sync",
  needs: [order],
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  incidents: REGISTER_INCIDENTS,

  watch: {
    blockEnd(run) {
      const brief = run.job.briefs.registers as { initial?: number } | undefined;
      if (brief) run.block.own(Pool).settle(run, brief.initial);
    },
    ignoresBlockEnds: ({ plugins }) => !plugins.registers,
  },

  inspect() {
    const unknown = new Map<string, Unchecked>();
    return {
      begin({ launch: { kernel, pooledRegisters }, prepared, job }) {
        if (!prepared.image.facts.plugins.registers || pooledRegisters === "fixed") return undefined;
        job.briefs.registers = { initial: pooledRegisters && alignUp(pooledRegisters, REGISTER_UNIT) };
        if (!pooledRegisters) unknown.set(kernel.symbol, { what: UNKNOWN_POOL, count: 1, location: kernel.location() });
        return undefined;
      },
      unchecked: () => [...unknown.values()],
    };
  },
};
