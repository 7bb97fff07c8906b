import { describe, expect, it } from "vitest";
import { openRig } from "./rig.ts";

/** Block `n` sets the flag and leaves; the others go on to the loop. */
const STARTER = "setp.eq.u32 %p0, %block, %n; @%p0 st.volatile.global.u32 [%memory], 1; @%p0 ret;";

const LOOPS = {
  "a reducing barrier": `
    again: ld.volatile.global.u32 %r0, [%memory]; setp.ne.u32 %p1, %r0, 0; bar.red.or.pred %p2, 0, %p1; @!%p2 bra again;`,
  "a plain barrier": `
    again: bar.sync 0; ld.volatile.global.u32 %r0, [%memory]; setp.eq.u32 %p1, %r0, 0; @%p1 bra again;`,
  "a counted barrier": `
    again: bar.sync 1, 64; ld.volatile.global.u32 %r0, [%memory]; setp.eq.u32 %p1, %r0, 0; @%p1 bra again;`,
  "a relay through shared memory": `
    setp.eq.u32 %p1, %thread, 0; again: @%p1 ld.volatile.global.u32 %r0, [%memory]; @%p1 st.shared.u32 [tile], %r0; \
    bar.sync 0; ld.shared.u32 %r1, [tile]; bar.sync 0; setp.eq.u32 %p2, %r1, 0; @%p2 bra again;`,
};

describe.each(Object.entries(LOOPS))("a polling loop that holds %s", (_, loop) => {
  it("gives way to a later block, and is a deadlock when no block sets the flag or the one that does cannot start", async () => {
    const { run, words, found } = openRig({ timeoutSeconds: 20 });
    expect((await run(STARTER + loop, { grid: 5, block: 64, n: 4 })).death).toBeUndefined();
    expect(found()).toEqual([]);
    words[0] = 0;
    expect((await run(STARTER + loop, { grid: 5, block: 64, n: 9 })).death).toBe("deadlock");
    expect((await run(STARTER + loop, { grid: 5, block: 64, n: 4, residentBlocks: 4 })).death).toBe("deadlock");
    expect(found()).toEqual(["error deadlock 2"]);
  });
});

it("a loop that counts its turns in memory gives way too, after the same number every time", async () => {
  const counting = `${STARTER}
    again: red.global.add.u32 [%memory+4], 1; ld.volatile.global.u32 %r0, [%memory]; setp.ne.u32 %p1, %r0, 0;
    bar.red.or.pred %p2, 0, %p1; @!%p2 bra again;`;
  const { run, words, found } = openRig();
  const counts = [];
  for (let time = 0; time < 3; time++) {
    words.fill(0);
    await run(counting, { grid: 3, block: 64, n: 2 });
    counts.push(words[1]);
  }
  expect(counts[0]).toBeGreaterThan(128);
  expect({ counts, found: found() }).toEqual({ counts: [counts[0], counts[0], counts[0]], found: [] });
});

describe("a wait for a flag that nobody sets", () => {
  const LOOK = "ld.volatile.global.u32 %r0, [%memory]; setp.eq.u32 %p1, %r0, 0;";
  const COUNT = "add.u32 %r1, %r1, 1;";

  it.each([
    ["counts its turns", `${COUNT} ${LOOK} @%p1 bra again;`],
    ["adds up the clock", `mov.u32 %r2, %clock; add.u32 %r1, %r1, %r2; ${LOOK} @%p1 bra again;`],
    [
      "sleeps longer and longer",
      `${LOOK} @!%p1 bra out; ${COUNT} setp.lt.u32 %p2, %r1, 9; @%p2 bra again; nanosleep.u32 %r1; bra again;`,
    ],
    [
      "counts its tries at a lock",
      `${COUNT} atom.global.cas.b32 %r0, [%memory], 1, 2; setp.ne.u32 %p1, %r0, 1; @%p1 bra again;`,
    ],
    ["counts its votes", `${COUNT} ${LOOK} vote.sync.any.pred %p2, %p1, -1; @%p2 bra again;`],
    ["counts its barriers", `${COUNT} bar.sync 0; ${LOOK} @%p1 bra again;`],
  ])("is a deadlock though it %s", async (_, loop) => {
    const { run } = openRig({ timeoutSeconds: 10 });
    const { death } = await run(`mov.u32 %r1, 0; again: ${loop} out: st.global.u32 [%memory + 4], %r1;`, { block: 64 });
    expect(death).toBe("deadlock");
  });

  it.each([
    ["gives up after many turns", `${COUNT} ${LOOK} setp.lt.and.u32 %p1, %r1, 9000, %p1; @%p1 bra again;`],
    [
      "looks at another way out now and then",
      `${LOOK} @!%p1 bra out; ${COUNT} setp.ne.u32 %p2, %r1, 9000; @%p2 bra again; setp.eq.u32 %p2, %n, 0; @!%p2 bra again;`,
    ],
    [
      "sets the flag itself in the end",
      `${COUNT} setp.eq.u32 %p2, %r1, 9000; @%p2 st.volatile.global.u32 [%memory], 1; ${LOOK} @%p1 bra again;`,
    ],
  ])("is none if it %s", async (_, loop) => {
    expect((await openRig().run(`mov.u32 %r1, 0; again: ${loop} out:`, { block: 1 })).death).toBeUndefined();
  });
});

it("a wait that gives up by the clock is no deadlock", async () => {
  const { run, found } = openRig();
  const { death } = await run(`
    mov.u64 %d0, %clock64; add.u64 %d0, %d0, 3000000;
    again: ld.volatile.global.u32 %r0, [%memory]; mov.u64 %d1, %clock64; setp.lt.u64 %p0, %d1, %d0;
    setp.eq.and.u32 %p1, %r0, 0, %p0; @%p1 bra again;`);
  expect({ death, found: found() }).toEqual({ death: undefined, found: [] });
});

it.each([
  { peek: "", found: [] },
  { peek: "ld.global.u32 %r1, [%memory]; st.global.u32 [%memory+8], %r1;", found: ["data-race"] },
])("a volatile flag may be set while it is polled, but not after a plain read: '$peek'", async ({ peek, found }) => {
  const { gpu, run } = openRig();
  const body = `
    setp.eq.u32 %p0, %block, 0; @!%p0 bra OTHERS; ${peek} ret;
    OTHERS: setp.eq.u32 %p0, %block, 3; @%p0 bra SET;
    WAIT: ld.volatile.global.u32 %r0, [%memory]; setp.eq.u32 %p1, %r0, 0; @%p1 bra WAIT; membar.gl; ret;
    SET: membar.gl; st.volatile.global.u32 [%memory], 1;`;
  expect((await run(body, { grid: 4, block: 1 })).death).toBeUndefined();
  expect(gpu.findings().map(({ rule }) => rule)).toEqual(found);
});
