/** A wild index is judged against the object that its pointer came from. */
import { expect, test } from "vitest";
import { SHARED_ADDRESS } from "../../src/machine/abi.ts";
import { runKernel, unset } from "./harness.ts";

const kernel = (body: string): string => `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out, .param .u64 other, .param .u64 distance, .param .align 4 .b8 taps[8], .param .u32 last) {
  .reg .b32 %t, %r<4>; .reg .b64 %out, %distance, %d<4>; .reg .pred %p;
  .shared .align 4 .b8 first[128];
  .shared .align 4 .b8 second[128];
  .local .align 4 .b8 mine[16];
  .loc 1 1 1
  ld.param.u64 %out, [out]; ld.param.u32 %r0, [distance]; cvt.s64.s32 %distance, %r0; mov.u32 %t, %tid.x;
  st.shared.u32 [first], 1; st.shared.u32 [second], 2; st.local.u32 [mine], 3;
  ${body}
  st.global.u32 [%out], %r3;
}
.file 1 "k.cu"`;

async function outcome(body: string, distance: number) {
  const out = new Int32Array(1);
  const args = [out, unset(256), distance, 0x7_0000_0005n, 9];
  const { findings, death } = await runKernel(kernel(body), "k", { block: 1, args, checks: [] });
  return { value: out[0], death, found: findings.map(({ message }) => message.en) };
}

const NEXT_VARIABLE = 2 ** SHARED_ADDRESS.shift + 1024;
const IN_SHARED = "mov.u32 %r1, first; add.s32 %r1, %r1, %r0;";
const IN_TAPS = "mov.b64 %d1, taps; add.s64 %d1, %d1, %distance;";
const SCATTER = "mul.lo.s32 %r2, %t, %t; add.s32 %r1, %r1, %r2;";

test.each(["", SCATTER, "add.s32 %r1, %r1, %t;"])("a shared index that reaches the next variable: %s", async (more) => {
  expect(await outcome(`${IN_SHARED} ${more} ld.shared.u32 %r3, [%r1];`, NEXT_VARIABLE)).toEqual({
    value: 0,
    death: "illegal-address",
    found: ["`k` reads 4,195,204 bytes past the end of `first`"],
  });
});

test.each([
  "mov.u32 %r1, first; mov.u32 %r2, second; sub.s32 %r2, %r2, %r1; shr.s32 %r2, %r2, 2; mad.lo.s32 %r1, %r2, 4, %r1;",
  "setp.eq.u32 %p, %t, 1; mov.u32 %r1, first; mov.u32 %r2, second; selp.b32 %r1, %r1, %r2, %p;",
])("a pointer that is made of two variables may name either: %s", async (pointer) => {
  expect(await outcome(`${pointer} ld.shared.u32 %r3, [%r1];`, 0)).toMatchObject({ value: 2, found: [] });
});

test.each([2 ** 24, -(2 ** 24), 0x3f80_0000])("a local index %d bytes off", async (distance) => {
  const { found } = await outcome("mov.u64 %d1, mine; add.s64 %d1, %d1, %distance; ld.local.u32 %r3, [%d1];", distance);
  expect(found).toEqual([expect.stringMatching(/(past the end|before the start) of a local array/)]);
});

test.each([
  ["shared", "mov.u64 %d1, small; st.shared.u32 [next], 4;", 2 ** SHARED_ADDRESS.shift],
  ["local", "mov.u64 %d1, mine; st.local.u32 [beyond], 4;", 4 * 2 ** 24],
])("a round %s index does not reach the next array, though its pointer has no home", async (space, start, distance) => {
  const arrays = ".shared .align 4 .b8 small[16], next[16]; .local .align 4 .b8 beyond[16];";
  const read = `and.b64 %d1, %d1, -4; add.s64 %d1, %d1, %distance; ld.${space}.u32 %r3, [%d1];`;
  expect((await outcome(`${arrays} ${start} ${read}`, distance)).found).toHaveLength(1);
  expect((await outcome(`${arrays} ${start} ${read}`, 4)).found).toEqual([]);
});

test.each([28, 33, 34, 35, 36, 37])(
  "a global index of 2 to the %d is put down to its own allocation",
  async (power) => {
    const { found } = await outcome(
      `shl.b64 %d1, %distance, ${power}; add.s64 %d1, %out, %d1; ld.global.u32 %r3, [%d1];`,
      1,
    );
    expect(found).toEqual([expect.stringContaining("past the end of the 4-byte allocation")]);
  },
);

test.each([
  "ld.param.u32 %r3, [%d1];",
  "cvta.param.u64 %d1, %d1; mul.wide.u32 %d2, %t, 4; add.s64 %d1, %d1, %d2; ld.u32 %r3, [%d1];",
])("an array in a parameter ends before the next parameter: %s", async (load) => {
  expect(await outcome(IN_TAPS + load, 4)).toMatchObject({ value: 7, found: [] });
  expect(await outcome(IN_TAPS + load, 8)).toEqual({
    value: 0,
    death: undefined,
    found: ["`k` reads 4 bytes past the end of argument 4"],
  });
});

/** As an H100 answered. */
test.each([
  ["add.s64 %d1, %out, %distance; ld.global.u32 %r3, [%d1];", 258, "misaligned-address", "(716)"],
  ["add.s64 %d1, %out, %distance; ld.global.u32 %r3, [%d1];", 1_000_000_002, "misaligned-address", "(716)"],
  ["ld.global.u32 %r3, [%distance];", 2, "misaligned-address", "(716)"],
  [`${IN_SHARED} ld.shared.u32 %r3, [%r1];`, 258, "illegal-address", "(700)"],
])("both misaligned and outside: %s at %d", async (body, distance, cause, code) => {
  const args = [new Int32Array(64), 0, distance, 0, 0];
  const { findings, death } = await runKernel(kernel(body), "k", { block: 1, args, checks: [] });
  expect([death, findings[0].notes?.at(-1)?.en]).toEqual([cause, expect.stringContaining(code)]);
});

test("under -G too, the local arrays of one function are apart", async () => {
  const body = `.local .align 4 .b8 __local_depot0[32]; .reg .b64 %SP, %SPL;
    mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL;
    add.u64 %d1, %SP, 0; add.u64 %d2, %SP, 16; add.s64 %d1, %d1, %distance;
    st.u32 [%SP+20], 5; st.u32 [%d1], 7; ld.u32 %r3, [%d2+4];`;
  const out = new Int32Array(1);
  const args = [out, unset(256), 20, 0n, 9];
  const { findings } = await runKernel(kernel(body).replace("sm_90", "sm_90, debug"), "k", {
    block: 1,
    args,
    checks: [],
  });
  expect([out[0], ...findings.map(({ rule }) => rule)]).toEqual([5, "out-of-bounds"]);
});
