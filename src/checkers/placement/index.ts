/** Finds an access that is wider than its shared variable's alignment, where the variables before that one misalign it. */
import type { Checker } from "../../engine/checker.ts";
import { MISPLACED } from "./describe.ts";
import { CALLOUTS } from "./layout.ts";

export const placement: Checker = {
  name: "placement",
  check: "memory",
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  incidents: { misplaced: MISPLACED },
};
