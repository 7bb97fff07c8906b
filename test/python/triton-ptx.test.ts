/** Triton without Python, from what fixtures/record_triton.py wrote. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { requireDevice } from "../../src/devices/index.ts";
import { createGpu } from "../../src/engine/gpu.ts";
import type { Finding } from "../../src/findings/finding.ts";
import { CHECKERS } from "../../src/findings/rule-ids.ts";
import { Dialects } from "../../src/runtime/python/dialects.ts";
import { checkersFor } from "../../src/session/checkers.ts";
import { isUserFile } from "../../src/toolchain/user-files.ts";
import { describeLaunch, ORIGIN } from "../engine/harness.ts";

const read = (file: string): string => readFileSync(join(import.meta.dirname, "fixtures", file), "utf8");
const LINES = read("triton_tests.py").split("\n");

interface Tensor {
  shape: number[];
  values: Float32Array | Uint16Array;
  isUnset?: boolean;
}

const floats = (shape: number[], at: (index: number) => number = () => 0): Tensor => ({
  shape,
  values: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, index) => at(index)),
});

/** Runs a recording with four warps, and gives its findings in Triton's terms. */
async function launch(
  file: string,
  programs: number,
  given: Record<string, Tensor | number>,
  device = "h100",
  printed: string[] = [],
) {
  const checkers = checkersFor(new Set(CHECKERS));
  const gpu = createGpu({
    device: requireDevice(device),
    debug: {},
    checkers,
    timeoutSeconds: 60,
    isUserFile,
  });
  onTestFinished(() => gpu.close());
  const ptx = read(`triton/${file}.ptx`);
  const program = gpu.load([ptx]);
  const [symbol] = program.kernelSymbols();
  const kernel = program.kernel(symbol);
  if (!kernel) throw new Error(`${file} has no kernel`);
  const parameters = Buffer.alloc(kernel.parameterBytes);
  const downloads: (() => void)[] = [];
  const passed = Object.entries(given).map(([name, tensor], position) => {
    const { offset } = kernel.parameters[position];
    if (typeof tensor === "number") {
      parameters.writeInt32LE(tensor, offset);
      return { name };
    }
    const { shape, values, isUnset } = tensor;
    const [bytes, itemBytes] = [new Uint8Array(values.buffer), values.BYTES_PER_ELEMENT];
    const allocation = gpu.memory.allocate("device", bytes.length, ORIGIN);
    gpu.memory.view(allocation, 0, bytes.length).set(bytes);
    if (!isUnset) gpu.memory.markInitialised(allocation, 0, bytes.length);
    downloads.push(() => bytes.set(gpu.memory.view(allocation, 0, bytes.length)));
    parameters.writeBigUInt64LE(BigInt(allocation.address), offset);
    const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, itemBytes));
    return { name, array: { address: allocation.address, shape, strides, dtype: `float${8 * itemBytes}`, itemBytes } };
  });
  const shared = Number(/(\d+) bytes of shared/.exec(ptx)?.[1]);
  const { output = [] } = await gpu.launch(
    describeLaunch(kernel, parameters, { grid: programs, block: 128, shared, arguments: passed }),
  );
  printed.push(Buffer.from(output).toString());
  for (const download of downloads) download();
  const dialects = new Dialects();
  dialects.note(symbol, "triton");
  return gpu.findings().flatMap(dialects.translate);
}

function said({ rule, location, message, label, related = [], notes = [], fixes }: Finding) {
  const words = [
    message,
    label,
    ...related.map((each) => each.message),
    ...notes,
    ...fixes.map((each) => each.message),
  ];
  const [en, zh] = (["en", "zh"] as const).map((language) => words.map((each) => each?.[language]).join("\n"));
  return { isAnnounced: LINES[(location?.line ?? 0) - 1].endsWith(`# <- ${rule}`), en, zh };
}

it("finds a store without a mask, in the tensor's shape and the program's number", async () => {
  const findings = await launch("double", 2, { source: floats([200]), target: floats([20, 10]), n: 200 });
  const [{ isAnnounced, en, zh }] = findings.map(said);
  expect({ count: findings.length, isAnnounced }).toEqual({ count: 1, isAnnounced: true });
  expect(en).toMatch(/`target`\nindex \[20, 0\], but its shape is \(20, 10\).*by program 1\..*`tl.store` a `mask=`/s);
  expect(zh).toContain("program 1");
  expect(en + zh).not.toMatch(/thread|block|线程/);
});

it("finds programs that store to one element", async () => {
  const findings = await launch("stored-sums", 3, { table: floats([48, 32], (index) => index), sums: floats([32]) });
  const [{ isAnnounced, en, zh }] = findings.map(said);
  expect({ count: findings.length, isAnnounced }).toEqual({ count: 1, isAnnounced: true });
  expect(en).toMatch(/two programs write `sums\[\d+\]`.*program 1 writes.*program 0 writes.*`tl.atomic_add`/s);
  expect(en + zh).not.toMatch(/thread|block|线程/);
});

it("sums through shared memory and atomics, and finds a sum that starts from unset memory", async () => {
  const [table, sums] = [floats([48, 32], (index) => index % 32), floats([32])];
  expect(await launch("atomic-sums", 3, { table, sums })).toEqual([]);
  expect([...sums.values]).toEqual(Array.from({ length: 32 }, (_, column) => 48 * column));
  const findings = await launch("atomic-sums", 3, { table, sums: { ...sums, isUnset: true } });
  expect(findings.map(said)).toMatchObject([{ isAnnounced: true }]);
});

it("lets the threads that hold copies of a small tile read it while its owners write it", async () => {
  const values = floats([16], () => 1);
  expect(await launch("normalise", 1, { values, stride: 1 })).toEqual([]);
  expect(values.values).toEqual(floats([16], (index) => 1 / 16 + index).values);
});

it.each([
  ["owners that share an element", "normalise", 1, { values: floats([16], () => 1), stride: 0 }],
  ["programs that share a tile", "normalise", 2, { values: floats([16], () => 1), stride: 1 }],
  ["a copy that is used", "scale-and-count", 1, { values: floats([128]), count: floats([1]) }],
])("still finds %s", async (_, file, programs, given) => {
  expect(await launch(file, programs, given)).toMatchObject([{ rule: "data-race", severity: "error" }]);
});

it("follows the 32-bit pointers to local memory of `tl.device_print`, and of `tl.sin` for a large angle", async () => {
  const printed: string[] = [];
  expect(await launch("show", 1, { values: floats([1], () => 1e6) }, "h100", printed)).toEqual([]);
  expect(printed.join()).toContain("value: -0.34999");
});

it.each([
  ["product-sm80", "a100"],
  ["product-sm90", "h100"],
])("multiplies by `tl.dot` in %s, and finds nothing", async (file, device) => {
  const HALVES = [0x0000, 0x3c00, 0x4000, 0x4200, 0x4400];
  const [left, right] = [(index: number) => (index * 7) % 5, (index: number) => (index * index) % 3];
  const halves = (at: (index: number) => number): Tensor => ({
    shape: [64, 64],
    values: Uint16Array.from({ length: 64 * 64 }, (_, index) => HALVES[at(index)]),
  });
  const out = floats([64, 64]);
  expect(await launch(file, 1, { left: halves(left), right: halves(right), out }, device)).toEqual([]);
  const terms = (index: number): number[] =>
    Array.from({ length: 64 }, (_, inner) => left(index - (index % 64) + inner) * right(inner * 64 + (index % 64)));
  expect(out.values).toEqual(floats([64, 64], (index) => terms(index).reduce((a, b) => a + b)).values);
});
