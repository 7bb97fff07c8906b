/** Finds a grid with too few threads for its array, where no other launch makes up for it. */
import type { Footprint } from "../../engine/api.ts";
import type { Checker } from "../../engine/checker.ts";
import type { Finding } from "../../findings/finding.ts";
import type { Allocation } from "../../machine/allocation.ts";
import { describeShortfall } from "./describe.ts";
import { findShortfall } from "./shortfall.ts";
import { type Guards, valueOfSize } from "./sizes.ts";

/** What launches have done to one allocation. */
interface History {
  /** The highest offset at which one of them began, as one that works on the rest would. */
  latestStart: number;
  /** For each kernel, the least and the most that it has reached. */
  ends: Map<string, [least: number, most: number]>;
}

/** One that begins further on than this is no stencil over the whole array. */
const NEAR_START = 64;

export const grids: Checker = {
  name: "grids",
  check: "memory",
  footprints: "reads",
  code: () => import("./code.ts"),

  inspect({ memory }) {
    const histories = new WeakMap<Allocation, History>();
    const suspects = new Map<string, { kernel: string; history: History; end: number; finding: Finding }>();

    function note(kernel: string, { allocation, start, end }: Footprint): History {
      const history = histories.get(allocation) ?? { latestStart: 0, ends: new Map() };
      const known = history.ends.get(kernel);
      history.latestStart = Math.max(history.latestStart, start);
      if (!known) histories.set(allocation, history);
      if (!known || end < known[0] || end > known[1])
        history.ends.set(kernel, [Math.min(known?.[0] ?? end, end), Math.max(known?.[1] ?? end, end)]);
      return history;
    }

    return {
      begin: (view) => ({
        review({ footprints, death }) {
          const { launch, prepared, scene } = view;
          const { symbol } = launch.kernel;
          for (const footprint of footprints) note(symbol, footprint);
          if (death) return;
          const shortfall = findShortfall(launch, prepared.image.facts.plugins.grids as Guards, footprints, (size) =>
            valueOfSize(size, view, memory),
          );
          const key = shortfall && `${symbol} ${launch.test}`;
          if (!key || suspects.has(key)) return;
          const { footprint } = shortfall;
          const finding = describeShortfall(scene(), shortfall);
          suspects.set(key, { kernel: symbol, history: note(symbol, footprint), end: footprint.end, finding });
        },
      }),
      findings: () =>
        [...suspects.values()].flatMap(({ kernel, history, end, finding }) => {
          const [least, most] = history.ends.get(kernel) ?? [0, 0];
          const isMadeUp = history.latestStart >= Math.min(end, NEAR_START) || most - least > NEAR_START;
          return isMadeUp ? [] : finding;
        }),
    };
  },
};
