import { describe, expect, it } from "vitest";
import { openRig } from "./rig.ts";

async function findingsIn(lines: string[], shape: object) {
  const rig = openRig({ checks: ["memory", "race", "init", "sync"] });
  await rig.run(lines.map((line) => line.replaceAll("\n", " ")).join("\n"), shape);
  return rig;
}

describe("an mbarrier between two blocks", () => {
  const PAIR = { grid: 2, cluster: [2, 1, 1], block: 32 };
  /** The thread's word of `tile` is at %r0, and in the other block at %r1. That block's mbarrier is at %r2. */
  const PLACES = `.shared .align 8 .b64 full; .reg .pred %leader; setp.eq.u32 %leader, %thread, 0;
    mov.u32 %r7, tile; mad.lo.u32 %r0, %thread, 4, %r7; xor.b32 %r6, %block, 1; mov.u32 %r2, full;
    mapa.shared::cluster.u32 %r1, %r0, %r6; mapa.shared::cluster.u32 %r2, %r2, %r6;
    mad.lo.u32 %r5, %block, 32, %thread; mad.wide.u32 %d0, %r5, 4, %memory;`;
  const INIT = "@%leader mbarrier.init.shared.b64 [full], 32;";
  const MEET = "barrier.cluster.arrive; barrier.cluster.wait;";
  const MEET_RELAXED = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
  const SEND = "st.shared::cluster.u32 [%r1], %thread;";
  const READ = "ld.shared.u32 %r3, [%r0]; st.global.u32 [%d0], %r3;";
  const arrive = (how: string) => `mbarrier.arrive${how}.shared::cluster.b64 _, [%r2];`;
  const wait = (how: string) => `{ again: mbarrier.try_wait.parity${how}.shared.b64 %p0, [full], 0; @!%p0 bra again; }`;
  const [ARRIVE, WAIT, FENCE] = [arrive(".release.cluster"), wait(".acquire.cluster"), "fence.acq_rel.cluster;"];
  const WEAK = ["warning data-race 7"];

  it.each([
    ["both halves reach the cluster", ARRIVE, WAIT, []],
    ["the arrival has the default scope", arrive(""), WAIT, WEAK],
    ["the wait has the default scope", ARRIVE, wait(""), WEAK],
    ["the arrival is relaxed", arrive(".relaxed.cluster"), WAIT, WEAK],
    ["the wait is relaxed", ARRIVE, wait(".relaxed.cluster"), WEAK],
    ["fences stand in for both", FENCE + arrive(".relaxed.cluster"), wait(".relaxed.cluster") + FENCE, []],
    ["the fence is the block's", `fence.acq_rel.cta; ${arrive(".relaxed.cluster")}`, WAIT, WEAK],
  ])("passes on a store when %s", async (_, arrival, waiting, expected) => {
    const { found } = await findingsIn([PLACES, INIT, MEET, SEND, arrival, waiting, READ, MEET], PAIR);
    expect(found()).toEqual(expected);
  });

  it("frees what was read in any scope", async () => {
    const lines = [PLACES, INIT, "st.shared.u32 [%r0], 99;", MEET, READ, arrive(""), wait(""), SEND, MEET];
    expect((await findingsIn(lines, PAIR)).found()).toEqual([]);
  });

  it.each([
    ["comes before", [SEND, ARRIVE], []],
    ["does not come before", [ARRIVE, SEND], ["error use-after-free 5"]],
  ])("is all that keeps a block alive, and a store to that block %s the arrival", async (_, middle, expected) => {
    expect((await findingsIn([PLACES, INIT, MEET, ...middle, WAIT], PAIR)).found()).toEqual(expected);
  });

  const FLAG = "mov.u32 %r4, flag; mapa.shared::cluster.u32 %r4, %r4, %r6;";
  const START = [`${PLACES} .shared .b32 flag; ${FLAG}`, "@%leader st.shared.u32 [flag], 0;", MEET];
  const RAISE = "bar.sync 0; @%leader st.release.cluster.shared::cluster.u32 [%r4], 1;";
  const AWAIT = "{ again: ld.acquire.cluster.shared.u32 %r3, [flag]; setp.eq.u32 %p0, %r3, 0; @%p0 bra again; }";

  it.each([
    ["comes before", [SEND, RAISE], []],
    ["does not come before", [RAISE, SEND], ["error use-after-free 5"]],
  ])(
    "gives way to a flag that keeps a block alive, and a store to that block %s the flag",
    async (_, middle, expected) => {
      expect((await findingsIn([...START, ...middle, AWAIT], PAIR)).found()).toEqual(expected);
    },
  );

  const PUBLISH = "@%leader fence.mbarrier_init.release.cluster;";
  const POLL = "mbarrier.try_wait.parity.shared.b64 %p0, [full], 1;";

  it.each([
    ["is fenced before a relaxed barrier", [INIT, PUBLISH, MEET_RELAXED], []],
    ["comes after the barrier", [PUBLISH, MEET_RELAXED, INIT], ["error data-race 5"]],
  ])("is polled, and its initialisation %s", async (_, start, expected) => {
    expect((await findingsIn([PLACES, ...start, POLL], PAIR)).found()).toEqual(expected);
  });
});

describe("setmaxnreg", () => {
  const split = (producer: number, consumer: number) => [
    "setp.lt.u32 %p0, %thread, 128;",
    `@%p0 setmaxnreg.dec.sync.aligned.u32 ${producer};`,
    `@!%p0 setmaxnreg.inc.sync.aligned.u32 ${consumer};`,
  ];

  it.each([
    [24, 240, 168, []],
    [40, 232, 161, []],
    [40, 240, "fixed", []],
    [24, 240, 160, ["error deadlock 3"]],
  ])("goes to %i and %i registers from %s", async (producer, consumer, pooledRegisters, expected) => {
    expect((await findingsIn(split(producer, consumer), { block: 384, pooledRegisters })).found()).toEqual(expected);
  });

  const GROUP = "shr.u32 %r0, %thread, 7; setp.eq.u32 %p0, %r0, 0; setp.lt.u32 %p1, %thread, 64;";
  const set = (guard: string, action: string, count: number) =>
    `${guard} setmaxnreg.${action}.sync.aligned.u32 ${count};`;
  const [BORROW, RETURN, LEND, MEET] = [
    set("@%p0", "inc", 160),
    set("@%p0", "dec", 96),
    set("@!%p0", "dec", 96),
    "bar.sync 0;",
  ];

  it.each([
    ["borrows what a later `dec` would give back", [BORROW, MEET, RETURN], ["error deadlock 2"]],
    ["borrows what is lent only after a barrier", [BORROW, MEET, LEND], ["error deadlock 2"]],
    ["borrows what is lent meanwhile, and gives it back", [BORROW, LEND, MEET, RETURN], []],
    ["lowers by `inc`", [set("", "inc", 96)], ["error api-error 2"]],
    ["raises by `dec`", [set("", "dec", 64), MEET, set("", "dec", 96)], ["error api-error 4"]],
    ["keeps its count by both", [set("", "dec", 128), set("", "inc", 128)], []],
    ["splits a warpgroup", [set("@%p1", "dec", 96)], ["error barrier-divergence 2"]],
    ["gives a warpgroup two counts", [set("@%p1", "dec", 96), set("@!%p1", "dec", 64)], ["error barrier-divergence 2"]],
    ["gives it one count on two lines", [set("@%p1", "dec", 96), set("@!%p1", "dec", 96)], []],
    ["changes twice with no barrier", [set("", "dec", 96), set("", "dec", 64)], ["warning missing-wait 3"]],
  ])("%s", async (_, lines, expected) => {
    expect((await findingsIn([GROUP, ...lines], { block: 256, pooledRegisters: 128 })).found()).toEqual(expected);
  });

  it("shows the sum that does not fit", async () => {
    const { gpu } = await findingsIn(split(40, 240), { block: 384, pooledRegisters: 168 });
    expect(gpu.findings()[0].arithmetic?.map(({ value }) => value)).toEqual([5120, 61_440, 64_512]);
  });

  it("is counted as unchecked where the registers are not known", async () => {
    const { found, gpu } = await findingsIn(split(40, 240), { block: 384 });
    expect([found(), gpu.unchecked().length]).toEqual([[], 1]);
  });
});
