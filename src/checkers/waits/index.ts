/** Finds uses of an asynchronous operation's memory or registers that no wait or fence puts after it. */

import type { Checker } from "../../engine/checker.ts";
import { lineOf } from "../../findings/line-key.ts";
import type { Unchecked } from "../../findings/report.ts";
import { Region } from "../../machine/abi.ts";
import { order } from "../../services/order/index.ts";
import { phases } from "../../services/phases/index.ts";
import { CALLOUTS } from "./callouts.ts";
import { WAIT_INCIDENTS } from "./describe.ts";
import { waitFacts } from "./facts.ts";
import { LOG_ENTRIES, LogEntry, RegionMarks, SLOTS, WarpLog } from "./layout.ts";
import { UNFENCED_COPY } from "./messages.ts";
import { explainStuck } from "./stuck.ts";
import { Transfers } from "./transfers.ts";
import { Uses } from "./uses.ts";

export const waits: Checker = {
  name: "waits",
  check: "sync",
  needs: [order, phases],
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  incidents: WAIT_INCIDENTS,

  watch: {
    furnish({ arena, facts, warps, shared, take }) {
      const own = waitFacts(facts);
      if (!own) return;
      for (const warp of warps) arena.set(warp, WarpLog.entries, take(LOG_ENTRIES * LogEntry.byteLength));
      const doubts = take(SLOTS * 4);
      for (const { region } of shared) {
        arena.set(region, RegionMarks.marks, take(4 * Math.ceil(arena.get(region, Region.size) / 2 ** own.granule)));
        arena.set(region, RegionMarks.doubts, doubts);
      }
    },
    blockEnd: (run) => waitFacts(run.kernel.facts) && run.own(Uses).endBlock(),
    ignoresBlockEnds: (facts) => !waitFacts(facts),
    stuck: explainStuck,
    finish: (run) => waitFacts(run.kernel.facts) && [...run.own(Transfers).excused],
  },

  inspect({ arena }) {
    const excused = new Map<string, Unchecked>();
    return {
      begin({ prepared: { image, kernel }, resolve }) {
        const facts = waitFacts(image.facts);
        if (!facts) return undefined;
        const aliased = facts.aliases.flatMap(
          ([own, other]) => (resolve(own) === resolve(other) && resolve(own)) || [],
        );
        const mark = (isAliased: number) => (): void => {
          for (const { region } of aliased) arena.set(region, RegionMarks.isAliased, isAliased);
        };
        return {
          enter: mark(1),
          leave: mark(0),
          end(brought) {
            for (const site of (brought as number[][]).flat()) {
              const location = image.facts.sites[site].location ?? kernel.location();
              excused.set(lineOf(location), { what: UNFENCED_COPY, count: 1, location });
            }
            return undefined;
          },
        };
      },
      unchecked: () => [...excused.values()],
    };
  },
};
