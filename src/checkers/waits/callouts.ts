import { defineCallouts } from "../../engine/checker.ts";
import { Transfers } from "./transfers.ts";
import { Uses } from "./uses.ts";

export const CALLOUTS = defineCallouts("waits", {
  /** An ordinary access that may touch an operation's memory. */
  access: {
    takes: ["i32", "i32", "f64", "f64"],
    handle: (run, site, lanes, region, origin) => run.own(Uses).access(site, lanes, region, origin),
  },
  drain: { takes: [], handle: (run) => run.own(Transfers).drain() },
  /** `input` is the address of a plane with the step's input, if it has one. */
  step: {
    takes: ["i32", "i32", "f64"],
    handle: (run, site, lanes, input) => run.own(Uses).step(site, lanes, input),
  },
  /** A change to a register of the product at `issue`. */
  change: { takes: ["i32", "i32"], handle: (run, site, issue) => run.own(Uses).changeOperand(site, issue) },
  /** A use of what the product at `issue` last gave. */
  sum: {
    takes: ["i32", "i32", "i32"],
    handle: (run, site, lanes, issue) => run.own(Uses).useSum(site, lanes, issue),
  },
});
