import { expect, it } from "vitest";
import { openRig } from "./rig.ts";

const OWN = "mov.u32 %r7, tile; mad.lo.u32 %r6, %thread, 4, %r7; st.shared.u32 [%r6], %thread;";
const KEEP = "mad.wide.u32 %d0, %thread, 4, %memory; st.global.u32 [%d0 + 256], %r0;";
const other = (flip: number) =>
  `xor.b32 %r1, %thread, ${flip}; mad.lo.u32 %r1, %r1, 4, %r7; ld.shared.u32 %r0, [%r1]; ${KEEP}`;
const LOOK = `ld.relaxed.gpu.global.u32 %r0, [%memory]; ${KEEP}`;
const SET = "setp.eq.u32 %p0, %thread, 40; @%p0 st.global.u32 [%memory], 1;";

it.each([
  ["warp-sync", [OWN, "bar.warp.sync -1;", other(32)]],
  ["no-barrier", [OWN, other(32), "bar.warp.sync -1;"]],
  ["plain-store", [LOOK, SET]],
  ["no-barrier", [SET, LOOK]],
])("a race has the pattern %s: %s", async (pattern, lines) => {
  const { gpu, run } = openRig({ checks: ["race"] });
  await run(lines.join("\n"), { block: 64 });
  expect(gpu.findings()).toMatchObject([{ evidence: { pattern } }]);
});
