import { describe, expect, it } from "vitest";
import { openRig } from "./rig.ts";

const host = { admit: () => ({ residentBlocks: 264 }) };
const STREAMS = { default: 0, perThread: 2, tail: 3, fireAndForget: 4 };

/** Calls the device runtime with these arguments, each a number of bits and a value. */
const call = (name: string, ...values: [bits: number, value: string | number][]) => `{
  .param .b32 status; ${values.map(([bits, value], at) => `.param .b${bits} a${at}; st.param.b${bits} [a${at}], ${value};`).join(" ")}
  call.uni (status), __cudaCDP2${name}, (${values.map((_, at) => `a${at}`)}); }`;

const by = (thread: number, code: string) => `{ setp.ne.u32 %p1, %thread, ${thread}; @%p1 bra done; ${code} done: }`;

/** Launches the same kernel as one block of 64 threads, with `role` for its `n`. */
const queue = (role: number | string, stream: number | string) => `{
  .param .b64 code; .param .align 4 .b8 grid[12]; .param .align 4 .b8 block[12]; .param .b32 bytes; .param .b64 buffer;
  mov.u64 %d1, k; st.param.b64 [code], %d1; st.param.b32 [bytes], 0;
  ${[0, 4, 8].map((at) => `st.param.b32 [grid + ${at}], 1; st.param.b32 [block + ${at}], ${at ? 1 : 64};`).join(" ")}
  call.uni (buffer), __cudaCDP2GetParameterBufferV2, (code, grid, block, bytes);
  ld.param.b64 %d2, [buffer]; st.u64 [%d2], %memory; st.u32 [%d2 + 8], ${role};
  ${call("LaunchDeviceV2", [64, "%d2"], [64, stream])} }`;

const launch = (role = 1, stream: number | string = STREAMS.default) => by(0, queue(role, stream));

/** The two children are lines 2 and 3, and the parent starts at line 4. Each thread's own word is at %d0. */
async function runFamily(parent: string[], [first, second = ""]: string[], grid = 1) {
  const rig = openRig({ checks: ["memory", "race", "init", "sync"] });
  const asChild = (code: string, at: number) =>
    `{ setp.ne.u32 %p0, %n, ${at + 1}; @%p0 bra other; ${code} ret; other: }`;
  const lines = ["mad.wide.u32 %d0, %thread, 4, %memory;", ...[first, second].map(asChild), ...parent];
  await rig.run(lines.map((line) => line.replaceAll("\n", " ")).join("\n"), { block: 64, grid, host });
  return rig;
}

const read = (to: number) => `ld.global.u32 %r0, [%d0]; st.global.u32 [%d0 + ${to}], %r0;`;
const WRITE = "st.global.u32 [%d0], %thread;";
const ifParity = (parity: number, code: string) =>
  `and.b32 %r1, %thread, 1; setp.eq.u32 %p2, %r1, ${parity}; @%p2 ${code}`;

describe("a parent", () => {
  it.each([
    ["reads what its child writes", [launch(), read(256)], WRITE, ["error missing-sync 5"]],
    ["reads it before the launch", [read(256), "bar.sync 0;", launch()], WRITE, []],
    ["reads it before a tail launch runs", [launch(1, STREAMS.tail), read(256)], WRITE, []],
    ["reads what its child only reads", [launch(), read(256)], read(512), []],
    ["reads one word in the middle", [launch(), by(17, read(256))], WRITE, ["error missing-sync 5"]],
    ["writes between its child's words", [launch(), ifParity(0, WRITE)], ifParity(1, WRITE), []],
    ["launches before all its warps have written", [WRITE, launch()], read(512), ["error missing-sync 4"]],
    ["launches from the warp that runs last", [by(5, WRITE), by(63, queue(1, 0))], read(512), ["error missing-sync 4"]],
    ["launches from the thread that wrote", [by(63, WRITE), by(63, queue(1, 0))], read(512), []],
    ["launches after a warp sync", [by(5, WRITE), "bar.warp.sync -1;", launch()], read(512), []],
    ["launches after a barrier", [WRITE, "bar.sync 0;", launch()], read(512), []],
    ["writes what its child writes", [launch(), WRITE], WRITE, ["warning missing-sync 5"]],
    [
      "adds atomically, as its child does",
      [launch(), "red.global.add.u32 [%d0], 1;"],
      "red.global.add.u32 [%d0], 1;",
      [],
    ],
  ])("%s", async (_, parent, child, expected) => {
    expect((await runFamily(parent, [child])).found()).toEqual(expected);
  });

  it("is held against its grandchildren too", async () => {
    expect((await runFamily([launch(), read(256)], [launch(2, STREAMS.tail), WRITE])).found()).toEqual([
      "error missing-sync 5",
    ]);
  });

  const OWN = "mad.wide.u32 %d3, %block, 4, %memory; st.global.u32 [%d3], 1;";
  const lastLaunches = (fence: string) =>
    by(0, `${fence} atom.global.add.u32 %r0, [%memory + 1000], 1; setp.eq.u32 %p2, %r0, 0; @%p2 ret; ${queue(1, 0)}`);

  it.each([
    ["the last to take a ticket, after a fence", lastLaunches("fence.acq_rel.gpu;"), []],
    ["the last to take a ticket, with no fence", lastLaunches(""), ["warning missing-sync 4"]],
    ["just the last", `setp.eq.u32 %p2, %block, 0; @%p2 ret; ${launch()}`, ["error missing-sync 4"]],
  ])("launches from a block that is %s", async (_, last, expected) => {
    expect((await runFamily([by(0, OWN), last], [read(512)], 2)).found()).toEqual(expected);
  });
});

describe("a child reads what its sibling writes", () => {
  const RACE = ["error missing-sync 3"];
  const both = (first: number | string, second: number | string) => [launch(1, first), launch(2, second)];
  const make = (what: string, register: string) =>
    `add.u64 %d3, %memory, 1016; ${call(`${what}CreateWithFlags`, [64, "%d3"], [32, 1])} ld.global.u64 ${register}, [%d3];`;
  const MAKE = by(0, make("Stream", "%d4") + make("Stream", "%d5") + make("Event", "%d6"));
  const RECORD = by(0, call("EventRecord", [64, "%d6"], [64, "%d4"]));
  const AWAIT = by(0, call("StreamWaitEvent", [64, "%d5"], [64, "%d6"], [32, 0]));

  it.each([
    ["in the block's default stream", both(0, 0), []],
    ["there, from another thread", [launch(1), by(40, queue(2, 0))], []],
    ["in two threads' own streams", [launch(1, STREAMS.perThread), by(40, queue(2, STREAMS.perThread))], RACE],
    ["in one thread's own", both(STREAMS.perThread, STREAMS.perThread), []],
    ["both fired and forgotten", both(STREAMS.fireAndForget, STREAMS.fireAndForget), RACE],
    ["as a tail launch", both(STREAMS.fireAndForget, STREAMS.tail), []],
    ["in one named stream", [MAKE, ...both("%d4", "%d4")], []],
    ["in two", [MAKE, ...both("%d4", "%d5")], RACE],
    ["in two that an event joins", [MAKE, launch(1, "%d4"), RECORD, AWAIT, launch(2, "%d5")], []],
    ["in two, with the event recorded too early", [MAKE, RECORD, launch(1, "%d4"), AWAIT, launch(2, "%d5")], RACE],
  ])("%s", async (_, parent, expected) => {
    expect((await runFamily(parent, [WRITE, read(512)])).found()).toEqual(expected);
  });

  it.each([
    [252, RACE],
    [256, []],
  ])("in another stream, at byte %i of 256", async (from, expected) => {
    const later = by(0, `ld.global.u32 %r0, [%memory + ${from}]; st.global.u32 [%memory + 512], %r0;`);
    expect((await runFamily(both(STREAMS.fireAndForget, 0), [WRITE, later])).found()).toEqual(expected);
  });

  it("in the default streams of two blocks", async () => {
    const { found } = await runFamily([by(0, `add.u32 %r2, %block, 1; ${queue("%r2", 0)}`)], [WRITE, read(512)], 2);
    expect(found()).toEqual(RACE);
  });

  it.each([
    [STREAMS.default, []],
    [STREAMS.perThread, RACE],
  ])("where that is a fill in stream %i", async (stream, expected) => {
    const fill = by(0, call("MemsetAsync", [64, "%memory"], [32, 0], [64, 8], [64, stream]));
    expect((await runFamily([fill, launch(2)], ["", read(512)])).found()).toEqual(expected);
  });

  const raise = (fence: string) =>
    `${WRITE} ${fence} bar.sync 0; ${by(0, "st.volatile.global.u32 [%memory + 1000], 1;")}`;
  const look = (at: number) =>
    `ld.acquire.gpu.global.u32 %r3, [%memory + ${at}]; setp.eq.u32 %p2, %r3, 7; @%p2 ret; ${read(512)}`;

  it.each([
    ["a fenced flag", "fence.acq_rel.gpu;", 1000, [], 1],
    ["a flag with no fence", "", 1000, ["warning missing-sync 3"], 0],
    ["another word than the flag", "fence.acq_rel.gpu;", 1004, RACE, 0],
  ])("after %s", async (_, fence, at, expected, unchecked) => {
    const { found, gpu } = await runFamily(both(STREAMS.fireAndForget, 0), [raise(fence), look(at)]);
    expect([found(), gpu.unchecked().length]).toEqual([expected, unchecked]);
  });
});
