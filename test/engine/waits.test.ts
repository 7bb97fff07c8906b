import { describe, expect, it } from "vitest";
import { describeLaunch } from "./harness.ts";
import { kernelOf, openRig } from "./rig.ts";

/** Each thread's own word of `tile` is at %r0, its opposite number's at %r1, and its word of `memory` at %d0. */
const PLACES = `.shared .align 8 .b64 full, empty; .reg .pred %leader; setp.eq.u32 %leader, %thread, 0;
  mov.u32 %r7, tile; mad.lo.u32 %r0, %thread, 4, %r7; xor.b32 %r1, %thread, 63; mad.lo.u32 %r1, %r1, 4, %r7;
  mad.wide.u32 %d0, %thread, 4, %memory;`.replaceAll("\n", " ");

const COPY = "cp.async.ca.shared.global [%r0], [%d0], 4;";
const COPY_MORE = "cp.async.ca.shared.global [%r0 + 256], [%d0], 4;";
const COMMIT = "cp.async.commit_group;";
const SYNC = "bar.sync 0;";
const FENCE = "fence.proxy.async;";
const read = (place = "%r0") => `ld.shared.u32 %r2, [${place}]; st.global.u32 [%d0 + 512], %r2;`;
const write = (place = "%r0") => `st.shared.u32 [${place}], %thread;`;
const init = (barrier: string, count: number) => `@%leader mbarrier.init.shared.b64 [${barrier}], ${count};`;
const expectBytes = (bytes: number) => `@%leader mbarrier.arrive.expect_tx.shared.b64 _, [full], ${bytes};`;
const load = (to = "tile") =>
  `@%leader cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [${to}], [%memory], 256, [full];`;
const STORE =
  "@%leader cp.async.bulk.global.shared::cta.bulk_group [%memory], [tile], 256; cp.async.bulk.commit_group;";
const awaitPhase = (parity: number, barrier = "full") =>
  `{ again: mbarrier.try_wait.parity.shared.b64 %p0, [${barrier}], ${parity}; @!%p0 bra again; }`;
const onlyLeader = (code: string) => `{ @!%leader bra others; ${code} others: }`;
const PRODUCT =
  "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r2, %r3, %r4, %r5}, {%n, %n, %n, %n}, %d1, 0, 1, 1, 0;";
const DESCRIBE = "and.b32 %r6, %r7, 0x3ffff; shr.u32 %r6, %r6, 4; or.b32 %r6, %r6, 0x80000; mov.b64 %d1, {%r6, 16};";
const USE_SUM = "st.global.u32 [%d0], %r2;";

/** A line marked `!` must be the only finding, and says which. Line 1 sets up the registers above. */
const CASES: Record<string, { lines: string[]; block: number }> = {};

function add(name: string, lines: string[], block = 64): void {
  CASES[name] = { lines, block };
}

const bad = (line: string, finding = "error missing-wait") => `${line} // ! ${finding}`;

add("a thread waits for its own copy", [COPY, COMMIT, "cp.async.wait_group 0;", read()]);
add("a barrier shares the wait", [COPY, "cp.async.wait_all;", SYNC, read("%r1")]);
add("no wait", [COPY, COMMIT, SYNC, bad(read("%r1"))]);
add("no commit", [COPY, "cp.async.wait_group 0;", bad(read())]);
add("the wait comes too late", [COPY, COMMIT, bad(read()), "cp.async.wait_group 0;"]);
add("the barrier comes before the wait", [COPY, COMMIT, SYNC, "cp.async.wait_group 0;", bad(read("%r1"))]);
add("the older of two groups", [COPY, COMMIT, COPY_MORE, COMMIT, "cp.async.wait_group 1;", read()]);
add("the newer of two groups", [COPY, COMMIT, COPY_MORE, COMMIT, "cp.async.wait_group 1;", bad(read("%r0 + 256"))]);
add("an empty group counts", [COPY, COMMIT, COMMIT, "cp.async.wait_group 1;", read()]);
add("the destination is overwritten", [COPY, COMMIT, bad(write()), "cp.async.wait_all;"]);
add("the source is overwritten", [COPY, COMMIT, bad("st.global.u32 [%d0], 1;"), "cp.async.wait_all;"]);
add("a copy that nobody reads needs no wait", [COPY, COMMIT]);

const TRACKED = [init("full", 64), SYNC, COPY, "cp.async.mbarrier.arrive.noinc.shared.b64 [full];"];
add("an mbarrier tracks copies", [...TRACKED, awaitPhase(0), read("%r1")]);
add("it does not track later ones", [...TRACKED, COPY_MORE, awaitPhase(0), bad(read("%r0 + 256"))]);
add("a plain arrival tracks none", [
  ...[init("full", 64), SYNC, COPY, "mbarrier.arrive.shared.b64 _, [full];"],
  ...[awaitPhase(0), bad(read("%r1"))],
]);

const LOADED = [init("full", 1), SYNC, expectBytes(256), load()];
add("all wait for a bulk copy", [...LOADED, awaitPhase(0), read()]);
add("one waits, and tells the others", [...LOADED, onlyLeader(awaitPhase(0)), SYNC, read()]);
add("one waits, and tells nobody", [...LOADED, SYNC, onlyLeader(awaitPhase(0)), bad(read())]);
add("no barrier follows the initialisation", [
  init("full", 1),
  expectBytes(256),
  load(),
  bad(awaitPhase(0), "error data-race"),
]);
add("a barrier is no wait", [...LOADED, SYNC, bad(read()), awaitPhase(0)]);
add("the parity is never flipped", [
  ...[...LOADED, awaitPhase(0), SYNC, expectBytes(256), load(), SYNC],
  ...[bad(awaitPhase(0)), read()],
]);
add("a phase is skipped", [
  ...[...LOADED, onlyLeader(awaitPhase(0)), expectBytes(256), load("tile + 256")],
  ...[awaitPhase(1).replace("{", "{ setp.lt.u32 %p1, %thread, 32; @%p1 bra over;").replace("}", "over: }")],
  ...[onlyLeader(awaitPhase(1)), bad(`@!%p1 ld.shared.u32 %r2, [%r0 + 256];`)],
]);
add("the second copy is not expected", [...LOADED, load("tile + 256"), awaitPhase(0), bad(read("%r0 + 256"))]);
add("too many bytes are expected", [
  init("full", 1),
  SYNC,
  expectBytes(512),
  load(),
  bad(awaitPhase(0), "error deadlock"),
]);
add("too few bytes are expected", [
  init("full", 1),
  SYNC,
  expectBytes(128),
  load(),
  bad(awaitPhase(0), "error deadlock"),
]);
add("too few arrive", [init("full", 64), SYNC, expectBytes(256), load(), bad(awaitPhase(0), "error deadlock")]);
add("too many arrive", [
  init("full", 1),
  SYNC,
  bad("mbarrier.arrive.shared.b64 _, [full];", "error barrier-divergence"),
]);
const BACK_OFF = "mov.u64 %d2, %globaltimer; add.s64 %d3, %d3, %d2; add.s32 %r6, %r6, 1; nanosleep.u32 %r6;";
add("the wait backs off by the clock", [
  ...[init("full", 1), SYNC, expectBytes(512), load()],
  bad(
    `again: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @%p0 bra over; ${BACK_OFF} bra again; over:`,
    "error deadlock",
  ),
]);
add("a load outlasts its block", [init("full", 1), expectBytes(256), bad(load(), "warning missing-wait")]);

const READ_ONCE = [init("empty", 64), ...LOADED, awaitPhase(0), read(), "mbarrier.arrive.shared.b64 _, [empty];"];
const REFILL = [expectBytes(256), load(), onlyLeader(awaitPhase(1))];
add("a stage is refilled once it is empty", [...READ_ONCE, onlyLeader(awaitPhase(0, "empty")), ...REFILL]);

const STORED = [write(), FENCE, SYNC, STORE];
const [AWAIT_READ, AWAIT_ALL] = ["cp.async.bulk.wait_group.read 0;", "cp.async.bulk.wait_group 0;"];
const READ_BACK = "ld.global.u32 %r2, [%d0];";
add("a source is reused after its wait", [...STORED, AWAIT_READ, SYNC, write()]);
add("a source is reused too early", [...STORED, SYNC, bad(write()), AWAIT_READ]);
add("a store is read back", [...STORED, AWAIT_ALL, SYNC, READ_BACK]);
add("only its source was waited for", [...STORED, AWAIT_READ, SYNC, bad(READ_BACK)]);
add("a store outlasts its block", [write(), FENCE, SYNC, bad(STORE, "warning missing-wait")]);
add("all lanes issue one store", [
  write(),
  FENCE,
  SYNC,
  "setp.lt.u32 %leader, %thread, 32;",
  bad(STORE, "warning data-race"),
  AWAIT_ALL,
]);
add("a store is issued twice", [...STORED, bad(STORE), AWAIT_ALL]);
add("no proxy fence", [write(), SYNC, bad(STORE), AWAIT_ALL]);
add("the fence comes before the store", [FENCE, write(), SYNC, bad(STORE), AWAIT_ALL]);
add("the issuing thread fences for all", [write(), SYNC, `@%leader ${FENCE}`, STORE, AWAIT_ALL]);
add("it fences before the barrier", [write(), `@%leader ${FENCE}`, SYNC, bad(STORE), AWAIT_ALL]);
add("the fence is for global memory", [write(), "fence.proxy.async.global;", SYNC, bad(STORE), AWAIT_ALL]);
const WRITTEN = [init("full", 1), "st.global.u32 [%d0], 1;"];
add("global stores are fenced", [...WRITTEN, FENCE, SYNC, expectBytes(256), load(), awaitPhase(0)]);
add("global stores are not fenced", [...WRITTEN, SYNC, expectBytes(256), bad(load()), awaitPhase(0)]);

const [START, END] = ["wgmma.fence.sync.aligned;", "wgmma.commit_group.sync.aligned;"];
const awaitProducts = (pending: number) => `wgmma.wait_group.sync.aligned ${pending};`;
const FACTORS = [DESCRIBE, write(), FENCE, SYNC];
const MULTIPLIED = [...FACTORS, START, PRODUCT, END];
add("a product is waited for", [...MULTIPLIED, "mov.b32 %r6, %r2;", awaitProducts(0), USE_SUM, write()], 128);
add("its sums are used early", [...MULTIPLIED, bad(USE_SUM), awaitProducts(0)], 128);
add(
  "a copy of its sums is",
  [...MULTIPLIED, "mov.b32 %r6, %r2;", bad("add.f32 %r6, %r6, %r6;"), awaitProducts(0)],
  128,
);
add("its group may stay pending", [...MULTIPLIED, awaitProducts(1), bad(USE_SUM)], 128);
add(
  "the wait is on the path taken",
  [...MULTIPLIED, "setp.eq.u32 %p1, %n, 0;", `@%p1 ${awaitProducts(0)}`, USE_SUM],
  128,
);
add("its factor is overwritten", [...MULTIPLIED, SYNC, bad(write()), awaitProducts(0)], 128);
add("its factor is not fenced", [DESCRIBE, write(), SYNC, START, bad(PRODUCT), END, awaitProducts(0)], 128);
add("its registers are not fenced", [...FACTORS, bad(PRODUCT), END, awaitProducts(0)], 128);
add(
  "its factor is still being copied",
  [DESCRIBE, COPY, COMMIT, SYNC, START, bad(PRODUCT), END, awaitProducts(0)],
  128,
);
add(
  "each of its warps has waited for its own copies",
  [DESCRIBE, COPY, SYNC, "cp.async.wait_all;", START, bad(PRODUCT, "warning missing-wait"), END, awaitProducts(0)],
  128,
);

const [SCALE, FINISH] = ["add.f32 %r2, %r2, %r2;", [END, awaitProducts(0)]];
const LATE = bad(PRODUCT, "warning missing-wait");
add("its sums are scaled for the next", [...MULTIPLIED, awaitProducts(0), SCALE, LATE, ...FINISH], 128);
add("they are fenced again", [...MULTIPLIED, awaitProducts(0), SCALE, START, PRODUCT, ...FINISH], 128);
add("they go straight on", [...MULTIPLIED, "mov.b32 %r6, %r2; mov.b32 %r2, %r6;", PRODUCT, ...FINISH], 128);
add("its factor is loaded after the fence", [...FACTORS, START, "ld.shared.u32 %n, [%r0];", LATE, ...FINISH], 128);
add(
  "only arithmetic has slipped past the fence",
  [...FACTORS, "ld.shared.u32 %n, [%r0];", START, "add.f32 %n, %n, %n;", PRODUCT, ...FINISH],
  128,
);

async function run(lines: string[], block = 64, checks?: string[]) {
  const rig = openRig({ checks: checks ?? ["memory", "race", "init", "sync"] });
  await rig.run([PLACES, ...lines].join("\n"), { block });
  return rig;
}

const expectedIn = (lines: string[]): string[] =>
  lines.flatMap((line, index) => (line.includes("// !") ? `${line.split("// ! ")[1]} ${index + 2}` : []));

it.each(Object.entries(CASES))("%s", async (_, { lines, block }) => {
  const { found, gpu } = await run(lines, block);
  expect(found()).toEqual(expectedIn(lines));
  for (const { message, label, related = [], arithmetic = [], notes = [], fixes } of gpu.findings()) {
    const words = (language: "en" | "zh") => [
      `${message[language]} (${label?.[language]})`,
      ...related.map((each) => `line ${each.location.line}: ${each.message[language]}`),
      ...arithmetic.map(({ value, meaning }) => `${value} ${meaning[language]}`),
      ...[...notes, ...fixes.map((fix) => fix.message)].map((text) => text[language]),
    ];
    expect([...words("en"), ...words("zh")].join("\n")).toMatchSnapshot();
  }
});

describe("the race checker", () => {
  it("finds a stage that is refilled while it is read", async () => {
    const { found, words, run: launch } = openRig();
    words.fill(1, 64, 128);
    const refill = REFILL.map((line) => line.replace("%memory", "%memory + 256"));
    await launch([PLACES, ...READ_ONCE, ...refill].join("\n"), { block: 32 });
    expect(found()).toEqual([expect.stringMatching(/^error data-race/)]);
  });

  it("follows phases by itself", async () => {
    expect((await run(CASES["a stage is refilled once it is empty"].lines, 64, ["race"])).found()).toEqual([]);
  });
});

it.each(["no wait", "one waits, and tells the others", "no proxy fence"])("%s needs no other checker", async (name) => {
  const { lines } = CASES[name];
  expect((await run(lines, 64, ["sync"])).found()).toEqual(expectedIn(lines));
});

it.each([
  ["the same array", 0, ["error missing-wait 3"]],
  ["its other half", 512, []],
])("a second parameter overwrites a copy's source, and points to %s", async (_, distance, expected) => {
  const { gpu, found } = openRig();
  const overwrite = "ld.param.u64 %d1, [other]; mad.wide.u32 %d1, %thread, 4, %d1; st.global.u32 [%d1], 1;";
  const ptx = kernelOf([PLACES, COPY, overwrite, "cp.async.wait_all;"].join("\n"));
  const kernel = gpu.load([ptx.replace(".param .u32 n", ".param .u64 other, .param .u32 n")]).kernel("k");
  const [{ address }] = gpu.memory.live();
  const parameters = new Uint8Array(BigInt64Array.of(BigInt(address), BigInt(address + distance), 0n).buffer, 0, 20);
  await gpu.launch(describeLaunch(kernel, parameters, { block: 64 }));
  expect(found()).toEqual(expected);
});

it.each([
  ["the writer fences", FENCE, "", []],
  ["the reader fences", "", FENCE, []],
  ["neither does", "", "", ["error missing-wait 7"]],
])("a bulk copy reads another block's stores, and %s", async (_, writer, reader, expected) => {
  const { run: launch, found } = openRig({ checks: ["memory", "race", "init", "sync"] });
  const flag = "[%memory + 1000]";
  const lines = [
    `setp.eq.u32 %p1, %block, 1; @%p1 bra reader; st.global.u32 [%d0], 1; ${writer} ${SYNC}`,
    `@%leader st.release.gpu.global.u32 ${flag}, 1; ret;`,
    `reader: ld.acquire.gpu.global.u32 %r2, ${flag}; setp.eq.u32 %p1, %r2, 0; @%p1 bra reader; ${reader}`,
    ...[init("full", 1) + SYNC, expectBytes(256), load(), awaitPhase(0)],
  ];
  await launch([PLACES, ...lines].join("\n"), { block: 64, grid: 2 });
  expect(found()).toEqual(expected);
});

it("counts the fence that it does not ask for after cp.async", async () => {
  const { found, gpu } = await run([
    COPY,
    "cp.async.wait_all;",
    SYNC,
    STORE.replace("%memory", "%memory + 512"),
    AWAIT_ALL,
  ]);
  expect(found()).toEqual([]);
  expect(gpu.unchecked().map(({ location }) => location?.line)).toEqual([5]);
});

it("fills what a partial copy does not read", async () => {
  const { words, run: launch } = openRig();
  words.fill(0x0403_0201, 0, 4);
  const copy = "mov.u32 %r0, 7; cp.async.cg.shared.global [tile], [%memory], 16, %r0; cp.async.wait_all;";
  await launch(
    `${copy} ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [tile]; st.global.v4.b32 [%memory], {%r0, %r1, %r2, %r3};`,
    {
      block: 1,
    },
  );
  expect([...words.slice(0, 4)]).toEqual([0x0403_0201, 0x0003_0201, 0, 0]);
});
