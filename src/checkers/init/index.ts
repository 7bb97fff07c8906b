/** Finds values that are read from memory which nothing has written, and then used. */

import type { Checker } from "../../engine/checker.ts";
import type { Text } from "../../findings/text.ts";
import { UncheckedTally } from "../../findings/unchecked-tally.ts";
import { Region, Warp } from "../../machine/abi.ts";
import { tracing } from "../../services/tracing/index.ts";
import { Allowance } from "./allowance.ts";
import { BlankValues } from "./blank-values.ts";
import { UNSET_INCIDENT, UNSET_VARIABLE_INCIDENT } from "./describe.ts";
import { BlockBits, RegionBits } from "./layout.ts";
import { beyondAllowance, scratchReads } from "./messages.ts";
import { SetBits, setBitsLength } from "./set-bits.ts";
import { SetBitsShadow } from "./shadow.ts";
import { CALLOUTS, UnsetValues } from "./unset-values.ts";

/** What was let pass at a site, and how often. */
type Passed = [what: Text, site: number, count: number];

const passed = (what: Text, counts?: Map<number, number>): Passed[] =>
  [...(counts ?? [])].map(([site, count]) => [what, site, count]);

export const init: Checker = {
  name: "init",
  check: "init",
  needs: [tracing],
  code: () => import("./code.ts"),
  upkeep: () => import("./upkeep.ts"),
  callouts: CALLOUTS,
  incidents: { unset: UNSET_INCIDENT, "unset-variable": UNSET_VARIABLE_INCIDENT },

  watch: {
    furnish({ arena, pointer, shared, sharedBytes, warps, take }) {
      const setBits = take(setBitsLength(sharedBytes) + 16);
      arena.set(pointer, BlockBits.setBits, setBits);
      arena.set(pointer, BlockBits.length, setBitsLength(sharedBytes));
      const unsetBits = take(sharedBytes);
      for (const { region, offset } of shared) {
        arena.set(region, RegionBits.setBits, setBits + offset / 4);
        arena.set(region, RegionBits.unsetBits, unsetBits + offset);
      }
      for (const local of warps.map((warp) => arena.get(warp, Warp.local))) {
        arena.set(local, RegionBits.setBits, take(setBitsLength(arena.get(local, Region.size))));
        arena.set(local, RegionBits.unsetBits, take(arena.get(local, Region.size)));
      }
    },
    read: (run, ...where) => run.own(UnsetValues).read(...where),
    finish(run) {
      const [unset, blank] = [run.existing(UnsetValues), run.existing(BlankValues)];
      if (!unset && !blank) return undefined;
      return [
        ...passed(scratchReads, unset?.excused),
        ...passed(scratchReads, blank?.excused),
        ...passed(beyondAllowance, run.existing(Allowance)?.exceeded),
      ];
    },
    wrote: ({ arena }, region, offset, length) => new SetBits(arena).mark(region, offset, length, true),
  },

  inspect({ arena }) {
    const shadow = new SetBitsShadow(arena);
    const excused = new UncheckedTally();
    return {
      shadow,
      unchecked: () => excused.list(),
      begin({ prepared, resolve, scene }) {
        shadow.beforeLaunch(prepared, resolve);
        return {
          end(brought) {
            for (const counts of brought as Passed[][])
              for (const [what, site, count] of counts) excused.add({ what, location: scene().locate(site), count });
            for (const allocation of prepared.globalRoots.map(resolve)) if (allocation) shadow.afterLaunch(allocation);
          },
        };
      },
    };
  },
};
