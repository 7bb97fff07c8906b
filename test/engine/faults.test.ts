/** Faults are recorded for many lanes at once, which must come to the same as one by one. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { runKernel } from "./harness.ts";

const WORDS = 64;

const PTX = `.version 8.0
.target sm_90
.address_size 64
.visible .entry pick(.param .u64 values, .param .u64 indexes, .param .u64 picked) {
  .reg .b32 %t, %index, %value; .reg .b64 %base, %at;
  .loc 1 1 1
  mov.u32 %t, %tid.x;
  ld.param.u64 %base, [indexes]; mad.wide.u32 %at, %t, 4, %base; ld.global.u32 %index, [%at];
  .loc 1 2 1
  ld.param.u64 %base, [values]; mad.wide.s32 %at, %index, 4, %base; ld.global.u32 %value, [%at];
  .loc 1 3 1
  ld.param.u64 %base, [picked]; mad.wide.u32 %at, %t, 4, %base; st.global.u32 [%at], %value;
}
.file 1 "pick.cu"`;

const isInside = (index) => index >= 0 && index < WORDS;
const index = fc.oneof(fc.integer({ min: -8, max: WORDS + 8 }), fc.integer({ min: -100_000, max: 100_000 }));
const mixed = fc.array(index, { minLength: 40, maxLength: 64 }).filter((indexes) => !indexes.every(isInside));

test("in a warp of good and bad addresses, just the bad ones are dropped and counted", async () => {
  await fc.assert(
    fc.asyncProperty(mixed, async (indexes) => {
      const values = Int32Array.from({ length: WORDS }, (_, at) => at + 1);
      const picked = new Int32Array(indexes.length).fill(-1);
      const args = [values, Int32Array.from(indexes), picked];
      const { findings, death } = await runKernel(PTX, "pick", { block: indexes.length, args, checks: ["memory"] });
      const faulty = indexes.flatMap((each, thread) => (isInside(each) ? [] : thread));
      expect(death).toBeUndefined();
      expect([...picked]).toEqual(indexes.map((each) => (isInside(each) ? each + 1 : 0)));
      expect(findings).toMatchObject([
        {
          rule: "out-of-bounds",
          count: faulty.length,
          evidence: {
            threads: faulty.length,
            first: { thread: [faulty[0], 0, 0] },
            outline: { left: faulty[0], right: faulty.at(-1) },
          },
        },
      ]);
    }),
    { seed: 3, numRuns: 25, endOnFailure: true },
  );
});
