/** Finds where a NaN that reaches global memory was born, and integer divisions by zero whose result is used. */
import type { Checker } from "../../engine/checker.ts";
import { tracing } from "../../services/tracing/index.ts";
import { Births } from "./births.ts";
import { CALLOUTS } from "./callouts.ts";
import { NUMERIC_INCIDENTS } from "./describe.ts";
import { inspectInfinities } from "./infinities.ts";
import { WorkerInherits } from "./layout.ts";

export const numeric: Checker = {
  name: "numeric",
  check: "numeric",
  needs: [tracing],
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  incidents: NUMERIC_INCIDENTS,
  watch: {
    enter: ({ arena, worker, job }) => arena.set(worker, WorkerInherits, Number(job.briefs.numeric !== undefined)),
    finish(run) {
      const left = run.existing(Births)?.left;
      return left && [...left.values()];
    },
  },
  inspect: inspectInfinities,
};
