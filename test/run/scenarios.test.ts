import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { FIXTURES, runScenario } from "./program.ts";

interface Scenario {
  name: string;
  findings: string[];
  stdout: string;
}

/** Reads the marks that fixtures/scenario.h describes. Those before a scenario in its paragraph are in its kernels. */
function scenariosOf(file: string): Scenario[] {
  const scenarios: Scenario[] = [];
  let current: Scenario = { name: "", findings: [], stdout: "" };
  const lines = readFileSync(join(FIXTURES, file), "utf8").split("\n");
  for (const [index, line] of lines.entries()) {
    const name = /^(?:SCENARIO|KERNEL)\((\w+)/.exec(line)?.[1];
    const startsParagraph = lines[index - 1] === "" && /^\S/.test(line);
    if (current.name && (name || startsParagraph)) current = { name: "", findings: [], stdout: "" };
    if (name) scenarios.push(Object.assign(current, { name }));
    for (const [, mark, value] of line.matchAll(/\/\/ (error|warning|prints): ([^/]+)/g)) {
      if (mark === "prints") current.stdout += `${value.trim()}\n`;
      else current.findings.push(`${mark} ${value.trim()} ${index + 1}`);
    }
  }
  return scenarios.filter(({ name }) => !name.startsWith("byHand"));
}

/** By how a scenario's name starts. */
const MACHINES = { onTwoCards: ["--gpus", "2"], onAJetson: ["--device", "jetson-orin"] };

const FILES = [
  "ordering",
  "waiting",
  "concurrency",
  "host",
  "kernels/memory",
  "kernels/threads",
  "kernels/patterns",
  "kernels/libraries",
  "kernels/shapes",
];

describe.each(FILES.map((name) => `${name}.cu`))("%s", (file) => {
  it.each(scenariosOf(file))("$name", async ({ name, findings, stdout }) => {
    const flags = Object.entries(MACHINES).flatMap(([prefix, each]) => (name.startsWith(prefix) ? each : []));
    const ran = await runScenario(file, name, flags);
    expect({ findings: ran.findings, stdout: ran.stdout }).toEqual({ findings: findings.sort(), stdout });
  });
});

it.each([
  ["streamsWithNamesOfTheirOwn", "stream `upload`", "stream `compute`", "stream `compute`"],
  ["streamsThatALoopMakes", "a stream", "another stream", "the stream of `sum`"],
])("a finding tells apart the %s", async (name, first, second, waiter) => {
  const [finding] = (await runScenario("ordering.cu", name)).report.findings;
  expect([finding.related?.[0].message, finding.label, finding.fixes?.[0].message]).toEqual([
    `\`fill\` is queued here, on ${first}`,
    `on ${second}`,
    `record an event after \`fill\`, and call \`cudaStreamWaitEvent\` on ${waiter} first`,
  ]);
});

describe("host-reads.cu, whose verdicts come from the machine code", () => {
  describe.each(["-O0", "-O2"])("%s", (level) => {
    it.each(scenariosOf("host-reads.cu"))("$name", async ({ name, findings }) => {
      expect((await runScenario("host-reads.cu", name, [`--nvcc-flags=${level}`])).findings).toEqual(findings.sort());
    });
  });
});
