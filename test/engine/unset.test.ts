import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeLaunch, ORIGIN, openGpu, runKernel, unset } from "./harness.ts";

const read = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const [source, ptx] = [read("unset.cu"), read("unset.ptx")];

/** A mark belongs to the kernel of its paragraph. */
const cases = [];
let marks = [];
for (const [index, line] of source.split("\n").entries()) {
  const [, name] = /^KERNEL\((\w+)\)/.exec(line) ?? [];
  if (line === "") marks = [];
  if (name) cases.push({ name, marks });
  if (line.includes("; // unset")) marks.push(`error uninitialized-read ${index + 1}`);
}

async function findingsOf(name) {
  const args = [new Int32Array(256), Int32Array.from({ length: 256 }, (_, index) => index), unset(1024)];
  return (await runKernel(ptx, name, { block: 64, args, checks: ["init"] })).findings;
}

test.each(cases)("$name", async ({ name, marks }) => {
  const findings = await findingsOf(name);
  expect(findings.map(({ severity, rule, location }) => `${severity} ${rule} ${location?.line}`)).toEqual(marks);
});

test.each([
  ["stagedThroughShared", /element \d+ of the 1,024-byte allocation/],
  ["tailOfAReduction", /element (5\d|6[0-3]) of `s`/],
])("%s names the memory that was first unset", async (name, memory) => {
  expect((await findingsOf(name))[0].message.en).toMatch(memory);
});

test("a field that every warp leaves out is followed only so often, and the rest is counted", async () => {
  const { gpu, launch } = openGpu({ checks: ["init"] });
  await launch(ptx, "fieldLeftOutOfAResult", { grid: 300, args: [new Int32Array(256), new Int32Array(256), 0] });
  expect([gpu.findings(), gpu.unchecked().map(({ count }) => count)]).toEqual([[], [300 - 256]]);
  await gpu.close();
});

test.each([
  [0n, []],
  [1n, [expect.stringMatching(/some bits of which nothing has written$/)]],
])("a byte's unset bits outlast the launch and follow a copy, case %#", async (isHigh, messages) => {
  const { gpu } = openGpu({ checks: ["init"] });
  const program = gpu.load([ptx]);
  const [out, first, second] = [128, 32, 32].map((bytes) => gpu.memory.allocate("device", bytes, ORIGIN));
  const launch = (name, ...values) => {
    const kernel = program.kernel(name);
    const parameters = new Uint8Array(BigInt64Array.from(values, BigInt).buffer, 0, kernel.parameterBytes);
    return gpu.launch(describeLaunch(kernel, parameters));
  };
  await launch("setsLowBitField", 0, 0, first.address);
  gpu.memory.copy(second, 0, first, 0, 32);
  await launch("readsBitField", out.address, second.address, isHigh);
  expect(gpu.findings().map(({ message }) => message.en)).toEqual(messages);
  expect(gpu.memory.uninitialised(second, 0, 32)).toBeUndefined();
  await gpu.close();
});
