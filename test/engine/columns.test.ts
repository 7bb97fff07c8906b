import { expect, test } from "vitest";
import { runKernel } from "./harness.ts";
import { kernelOf } from "./rig.ts";

const [THREADS, ROW, TURNS] = [64, 256, 5];

/** Each thread adds its number to the start of its row, by an index that no proof can follow, and does `also` before the last turn. */
const walk = (also: string): string =>
  kernelOf(`
    mad.wide.u32 %d0, %thread, ${4 * ROW}, %memory; ld.global.u32 %r0, [%memory+8]; mad.wide.u32 %d0, %r0, 4, %d0; mov.u32 %r1, 0;
    AGAIN: ld.global.u32 %r2, [%d0]; add.u32 %r2, %r2, %thread; st.global.u32 [%d0], %r2; add.u32 %r1, %r1, 1;
    setp.lt.u32 %p1, %thread, 32; setp.eq.and.u32 %p1, %r1, ${TURNS - 1}, %p1; @!%p1 bra NEXT; ${also}
    NEXT: bar.sync 0; setp.lt.u32 %p0, %r1, ${TURNS}; @%p0 bra AGAIN;`);

async function run(also: string) {
  const rows = new Int32Array(THREADS * ROW);
  const { findings } = await runKernel(walk(also), "k", { block: THREADS, args: [rows, 0], checks: ["race", "init"] });
  return { firsts: rows.filter((_, index) => index % ROW === 0), rules: findings.map(({ rule }) => rule) };
}

test("a warp that goes up and down a column loads and stores each lane's own value", async () => {
  const { firsts, rules } = await run("");
  expect([...firsts]).toEqual(Array.from({ length: THREADS }, (_, thread) => TURNS * thread));
  expect(rules).toEqual([]);
});

test.each([
  `st.global.u32 [%d0+${32 * 4 * ROW}], %r1;`,
  `ld.global.u32 %r3, [%d0+${32 * 4 * ROW}]; st.global.u32 [%d0+4], %r3;`,
])("and races with another warp that does `%s` meanwhile", async (also) => {
  expect((await run(also)).rules).toEqual(["data-race"]);
});
