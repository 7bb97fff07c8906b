import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runKernel } from "./harness.ts";

const read = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const [source, ptx] = [read("debug.cu"), read("debug.ptx")];

/** A mark belongs to the kernel of its paragraph. */
const cases = [];
let marks = [];
for (const [index, line] of source.split("\n").entries()) {
  const [, name] = /^KERNEL\((\w+)\)/.exec(line) ?? [];
  const [, finding] = /; \/\/ (\w+ [\w-]+)$/.exec(line) ?? [];
  if (line === "") marks = [];
  if (name) cases.push({ name, marks });
  if (finding) marks.push(`${finding} ${index + 1}`);
}

test.each(cases)("under -G, $name", async ({ name, marks }) => {
  const args = [Int32Array.from({ length: 100 }, (_, index) => index), 100];
  const { findings } = await runKernel(ptx, name, { block: 128, args, checks: ["init", "race", "sync"] });
  expect(findings.map(({ severity, rule, location }) => `${severity} ${rule} ${location?.line}`)).toEqual(marks);
});
