import { expect, it } from "vitest";
import { openRig } from "./rig.ts";

/** A barrier of one warp costs that warp a round, so the first warp opens the first meeting, and the second the next. */
const HANDOVER = `setp.lt.u32 %p0, %thread, 32; setp.eq.u32 %p1, %thread, 32; setp.eq.u32 %p2, %thread, 0;
  @%p0 bar.sync 2, 32;
  bar.sync 1, 64;
  @!%p0 bar.sync 3, 32;
  @!%p0 bar.sync 3, 32;
  @%p1 st.global.u32 [%memory], 7;
  bar.sync 1, 64;
  @%p2 ld.global.u32 %r0, [%memory]; @%p2 st.global.u32 [%memory+4], %r0;`;

it("a warp that an earlier warp has just released is not counted at the barrier again", async () => {
  const { run, words, found } = openRig();
  expect((await run(HANDOVER, { block: 64 })).death).toBeUndefined();
  expect([words[1], found()]).toEqual([7, []]);
});
