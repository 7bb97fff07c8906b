/** Addresses that the compiler takes apart, and the near misses in which it must not. */
import { expect, test } from "vitest";
import { runKernel, unset } from "./harness.ts";

const THREADS = 64;

/** `%got` goes to the thread's word of `out`. `%index` is `%t ^ 5`, which is not affine. */
const kernelWith = (body: string) => `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 data, .param .u64 out) {
  .reg .b64 %data, %out, %mine, %base, %wide, %address; .reg .b32 %t, %index, %lane, %warp, %at, %got, %v<4>; .reg .pred %p;
  .shared .align 4 .b8 tile[${4 * THREADS}];
  .loc 1 1 1
  ld.param.u64 %data, [data]; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; xor.b32 %index, %t, 5;
  ${body}
  mad.wide.u32 %mine, %t, 4, %out; st.global.u32 [%mine], %got;
  ret;
}
.file 1 "k.cu"`;

const LOAD = "ld.global.u32 %got, [%address];";
const APART = "and.b32 %lane, %t, 31; and.b32 %warp, %t, -32;";

test.each([
  ["an index", `mul.wide.s32 %wide, %index, 4; add.s64 %address, %data, %wide; ${LOAD}`, (t) => t ^ 5],
  [
    "an index that changes before the load",
    `mul.wide.s32 %wide, %index, 4; add.s32 %index, %index, 1; add.s64 %address, %data, %wide; ${LOAD}`,
    (t) => t ^ 5,
  ],
  [
    "an array that changes before the load",
    `mad.wide.u32 %address, %index, 4, %data; add.s64 %data, %data, 4; ${LOAD}`,
    (t) => t ^ 5,
  ],
  [
    "a negative index",
    `sub.s32 %at, %index, 40; add.s64 %base, %data, 160; mad.wide.s32 %address, %at, 4, %base; ${LOAD}`,
    (t) => t ^ 5,
  ],
  [
    "an index into a generic pointer to shared memory",
    `mov.u32 %at, tile; mad.lo.s32 %at, %t, 4, %at; st.shared.u32 [%at], %t; bar.sync 0;
    mov.u64 %wide, tile; cvta.shared.u64 %base, %wide; mad.wide.u32 %address, %index, 4, %base; ld.u32 %got, [%address];`,
    (t) => t ^ 5,
  ],
  [
    "an or of a warp's start and a lane",
    `${APART} mul.lo.s32 %at, %warp, 3; or.b32 %got, %at, %lane;`,
    (t) => ((t & -32) * 3) | (t & 31),
  ],
  [
    "an or whose sides share a bit",
    `${APART} shl.b32 %at, %t, 4; or.b32 %got, %at, %lane;`,
    (t) => (t << 4) | (t & 31),
  ],
  [
    "the third word of a strided vector",
    "mad.wide.u32 %address, %t, 48, %data; ld.global.v4.u32 {%v0, %v1, %got, %v3}, [%address];",
    (t) => 12 * t + 2,
  ],
])("each lane gets the value of %s", async (_, body, expected) => {
  const [data, out] = [Uint32Array.from({ length: 12 * THREADS }, (_, at) => at), new Uint32Array(THREADS)];
  const { findings } = await runKernel(kernelWith(body), "k", {
    block: THREADS,
    args: [data, out],
    checks: ["memory"],
  });
  expect([findings, [...out]]).toEqual([[], Array.from({ length: THREADS }, (_, t) => expected(t))]);
});

/** Each thread stores a word in every `step` bytes, except that the last turn's lane 63 stores none if `skips`. */
const fillAndRead = (
  step: number,
  skips: boolean,
): string => `mad.wide.u32 %address, %t, ${step}, %data; mov.u32 %at, 0; mov.u32 %got, 0;
again:
  add.s32 %v0, %at, %t; setp.ne.u32 %p, %v0, ${skips ? THREADS + 1 : -1};
  @%p st.global.u32 [%address], %t;
  ld.global.u32 %v1, [%address]; mad.lo.s32 %got, %v1, 3, %got;
  add.s64 %address, %address, ${THREADS * step}; add.s32 %at, %at, 1; setp.lt.u32 %p, %at, 3; @%p bra again;`;

test.each([
  [4, false],
  [4, true],
  [12, false],
  [12, true],
])("under a lease, loads that are %i bytes apart find one unset word: %s", async (step, skips) => {
  const args = [unset(4 * THREADS * step), new Uint32Array(THREADS)];
  const { findings } = await runKernel(kernelWith(fillAndRead(step, skips)), "k", {
    block: THREADS,
    args,
    checks: ["init"],
  });
  expect(findings.map(({ rule }) => rule)).toEqual(skips ? ["uninitialized-read"] : []);
});
