/** Finds kernels that step through a pitched allocation by another stride than its pitch. */
import type { Footprint } from "../../engine/api.ts";
import type { Checker } from "../../engine/checker.ts";
import type { Finding } from "../../findings/finding.ts";
import type { Rows } from "../../machine/allocation.ts";
import { alignUp } from "../../wasm/struct.ts";
import { describeMismatch } from "./describe.ts";
import { CALLOUTS, type Reach, Reaches, RegionRows } from "./layout.ts";

/** A vector that holds a row's last element may reach this far. */
const WIDEST_VECTOR = 16;

/**
 * It is legal to work on the padding too. But a kernel that uses the pitch treats the last row like the others, so it
 * ends as far to the right as it has been anywhere, or else at the end of a row's data.
 */
function usesAnotherStride({ pitch, width, count }: Rows, touched: Footprint[], reach: number): boolean {
  const end = Math.max(...touched.map((each) => each.end));
  const column = ((end - 1) % pitch) + 1;
  const isPacked = end === width * count && end <= pitch * (count - 1);
  const stride = (end - width) / (count - 1);
  const takesEachRow = touched.some((each) => each.end === end && each.bytes % (width * count) === 0);
  const isSpread = takesEachRow && Number.isInteger(stride) && stride >= width && stride < pitch;
  return (
    isPacked || (isSpread && column === width) || column < width || (column > width && column + WIDEST_VECTOR < reach)
  );
}

export const pitch: Checker = {
  name: "pitch",
  check: "memory",
  footprints: "reads",
  code: () => import("./code.ts"),
  callouts: CALLOUTS,
  watch: { finish: (run) => run.existing(Reaches)?.bySite },

  inspect({ arena, memory }) {
    const found = new Map<string, Finding>();
    return {
      shadow: {
        allocate() {},
        pitch({ region }, rows) {
          const padding = alignUp(rows.width, WIDEST_VECTOR);
          if (rows.count < 2 || padding >= rows.pitch || rows.pitch >= 2 ** 31) return;
          arena.set(region, RegionRows.pitch, rows.pitch);
          arena.set(region, RegionRows.padding, padding);
        },
      },
      begin: (launch) => ({
        review({ footprints, death }, brought) {
          if (brought.length === 0) return;
          const reaches = (brought as Map<number, Reach>[])
            .flatMap((bySite) => [...bySite.values()])
            .sort((a, b) => a.site - b.site);
          for (const { site, region } of death ? [] : reaches) {
            const allocation = memory.withRegion(region);
            const touched = footprints.filter((each) => each.allocation === allocation);
            const reach = Math.max(...reaches.filter((each) => each.region === region).map(({ column }) => column));
            const key = launch.launch.kernel.symbol;
            if (found.has(key) || !allocation?.rows || touched.length === 0) continue;
            if (usesAnotherStride(allocation.rows, touched, reach))
              found.set(key, describeMismatch(launch.scene(), site, allocation, allocation.rows, touched));
          }
        },
      }),
      findings: () => [...found.values()],
    };
  },
};
