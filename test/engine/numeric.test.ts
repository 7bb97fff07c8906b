import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeLaunch, ORIGIN, openGpu, runKernel } from "./harness.ts";

const read = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const [source, ptx] = [read("numeric.cu"), read("numeric.ptx")];

const cases = [];
let marks = [];
for (const [index, line] of source.split("\n").entries()) {
  const [, name] = /^KERNEL\((\w+)\)/.exec(line) ?? [];
  const [, rule] = /; \/\/ ([\w-]+)$/.exec(line) ?? [];
  if (line === "") marks = [];
  if (name) cases.push({ name, marks });
  if (rule) marks.push(`warning ${rule} ${index + 1}`);
}

async function findingsOf(name, checks = ["memory", "init", "race", "sync", "numeric"]) {
  const input = Float32Array.from({ length: 64 }, (_, index) => (index === 40 ? Number.NaN : index));
  return (await runKernel(ptx, name, { args: [new Float32Array(64), input, 0], checks })).findings;
}

test.each(cases)("$name", async ({ name, marks }) => {
  const findings = await findingsOf(name);
  expect(findings.map(({ severity, rule, location }) => `${severity} ${rule} ${location?.line}`)).toEqual(marks);
});

test("a finding gives the operands and threads of both births, and the store", async () => {
  const [{ message, label, related }] = await findingsOf("inHalves", ["numeric"]);
  expect([
    message.en,
    label.en,
    ...related.map((each) => `${each.location.line}: ${each.message.en}`),
  ]).toMatchInlineSnapshot(`
    [
      "\`inHalves\` writes a NaN to element 23 of the 256-byte allocation from cudaMalloc; the infinity behind it is born on this line",
      "thread 23 of block 0 computes half(69000) = inf",
      "64: thread 23 of block 0 computes inf - inf = NaN",
      "64: thread 23 of block 0 writes the NaN here",
    ]
  `);
});

test.each([
  ["in the launch that made it", false, "out[T] = 1 / in[T];"],
  ["where it is used, once the host has replaced it with one of its own", true, "out[T] = in[T] - in[zero];"],
])("an infinity that has passed through launches is blamed %s", async (_, isReplaced, line) => {
  const { gpu } = openGpu({ checks: ["numeric"] });
  const program = gpu.load([ptx]);
  const arrays = [0, 1, 2, 3].map(() => gpu.memory.allocate("device", 128, ORIGIN));
  const valuesOf = (index) => {
    const { buffer, byteOffset } = gpu.memory.view(arrays[index], 0, 128);
    return new Float32Array(buffer, byteOffset, 32);
  };
  valuesOf(0)
    .fill(1)
    .fill(0, isReplaced ? 5 : 0, 6);
  for (const [index, name] of ["leaveInfinities", "passOn", "subtractFirst"].entries()) {
    if (isReplaced && index === 2) valuesOf(2).fill(1)[0] = Number.POSITIVE_INFINITY;
    const pointers = BigInt64Array.of(BigInt(arrays[index + 1].address), BigInt(arrays[index].address), 0n);
    await gpu.launch(describeLaunch(program.kernel(name), new Uint8Array(pointers.buffer, 0, 20)));
  }
  expect(gpu.findings().map(({ location }) => source.split("\n")[location.line - 1].trim())).toEqual([line]);
  await gpu.close();
});

test("nothing is found with the checker off", async () => {
  expect(await findingsOf("overflowThenRatio", ["memory", "init"])).toEqual([]);
});
