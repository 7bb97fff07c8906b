import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../run/program.ts";

const cwd = join(import.meta.dirname, "fixtures");

test("output, findings and counters are the same on one thread and on three", async () => {
  const on = (threads) => run(["large.cu", "--checks", "no-source", "--threads", threads], { cwd });
  const [one, three] = [await on("1"), await on("3")];
  expect(one.stdout).toContain(`thread 0\nthread 200000\nthread 400000\n${6 * 2 ** 19} counted`);
  expect(one.findings.filter((finding) => finding.startsWith("error"))).toEqual([
    "error data-race 22",
    "error out-of-bounds 21",
  ]);
  expect(three.stdout).toBe(one.stdout);
  expect(three.findings).toEqual(one.findings);
  expect(three.report.kernels).toEqual(one.report.kernels);
  const overrun = ({ report }) => report.findings.find(({ rule }) => rule === "out-of-bounds");
  expect(overrun(three)).toEqual(overrun(one));
  expect(overrun(one).count).toBe(1000);
});

test("a program whose workers would start early is still told of a ulimit that leaves them no room", async () => {
  const words = ["atomics.cu", "--checks", "no-source", "--threads", "3"];
  await run(words, { cwd });
  const command = [process.execPath, join(import.meta.dirname, "../../dist/cli.js"), "run", ...words];
  const { status, stderr } = spawnSync("bash", ["-c", 'ulimit -v 2000000; exec "$@"', "-", ...command], {
    cwd,
    encoding: "utf8",
  });
  expect(stderr).toContain("`ulimit -v`");
  expect(status).toBe(2);
});

test("atomics on several threads are all performed, in each thread's order, and before it reads them back", async () => {
  const { stdout, findings } = await run(["atomics.cu", "--checks", "no-source", "--threads", "3"], { cwd });
  const count = 2n ** 19n;
  const squares = ((count - 1n) * count * (2n * count - 1n)) / 6n;
  const round = [
    `totals ${squares} ${count / 2n} ${count - 1n} ${count / 2n} ${count / 2n}`,
    ...["in order", "read back", "read back", "tickets", "tokens"].map((what) => `${what} ${count}`),
  ];
  expect(stdout).toBe(`${round.join("\n")}\n`.repeat(8));
  expect(findings.filter((finding) => finding.startsWith("error"))).toEqual([]);
});

const twoKernels = (...flags: string[]) => run(["two-kernels.cu", "--checks", "race,init", ...flags], { cwd });

test("no race is missed between two workers that are at one element at once", async () => {
  const { report, findings } = await twoKernels("--threads", "2", "--kernel", "twice");
  expect(findings).toEqual(["error data-race 10"]);
  expect(report.findings[0].count).toBe(4 * 2 ** 20);
});

test("a kernel that --kernel leaves out is counted as unchecked, and what it writes is set", async () => {
  const { report, findings, stdout } = await twoKernels("--kernel", "pos*");
  expect(stdout).toBe(`${2 ** 20}\n`.repeat(4));
  expect(findings).toEqual(["error uninitialized-read 16"]);
  expect(report.findings[0].count).toBe(4);
  expect(report.unchecked).toContainEqual(
    expect.objectContaining({ what: expect.stringContaining("`lab::twice<int>`"), count: 4 }),
  );
});

test("a --kernel that matches no launch is no pass", async () => {
  const { report, status } = await twoKernels("--kernel", "posit");
  expect(status).toBe(2);
  expect(report.partial).toContain("`twice`, `positive`");
});

test.each([
  { twist: "none", total: "12288000\n", found: [] },
  { twist: "awaitsHost", total: "12288000\n", found: [] },
  { twist: "awaitsKernel", total: "12288000\n", found: [] },
  { twist: "unfenced", total: "12288000\n", found: ["error data-race 32"] },
  { twist: "silent", total: "", found: ["error deadlock 14"] },
  { twist: "traps", total: "", found: ["error device-assert 28"] },
])(
  "blocks that wait for each other on two threads, one of which does this: $twist",
  async ({ twist, total, found }) => {
    const { stdout, findings } = await run(["chain.cu", "--checks", "race,sync", "--threads", "2", "--", twist], {
      cwd,
    });
    expect({ stdout, findings }).toEqual({ stdout: total, findings: found });
  },
);

test.each([
  { twist: "none", found: [] },
  { twist: "collides", found: ["data-race 13 1024"] },
  { twist: "inPlace", found: ["data-race 12 262144"] },
  { twist: "overruns", found: ["out-of-bounds 13 5"] },
  { twist: "replaced", found: ["uninitialized-read 12 262144"] },
  { twist: "dangles", found: ["use-after-free 12 262144"] },
])("a late launch of a loop is judged by its own arguments: $twist", async ({ twist, found }) => {
  for (const threads of ["1", "3"]) {
    const words = ["repeats.cu", "--checks", "no-source,no-access", "--threads", threads, "--", twist];
    const { report } = await run(words, { cwd });
    expect(report.findings.map(({ rule, location, count }) => `${rule} ${location?.line} ${count}`)).toEqual(found);
  }
});

test("the drill that a known program is given leaves no trace in its output or its report", async () => {
  const words = ["repeats.cu", "--checks", "no-source", "--threads", "2", "--", "none", String(Date.now())];
  const [first, second] = [await run(words, { cwd }), await run(words, { cwd })];
  expect([first.stdout, second.stdout]).toEqual(["780\n", "780\n"]);
  expect(second.report.kernels).toEqual(first.report.kernels);
  expect(second.findings).toEqual(first.findings);
});

test.each([
  { past: "where one thread empties it", threads: "1", ticks: "400", fences: "1", found: [] },
  { past: "where one thread empties it", threads: "1", ticks: "400", fences: "0", found: ["error data-race 15"] },
  { past: "many pages of each worker", threads: "3", ticks: "400", fences: "1", found: [] },
  { past: "all the room that workers have", threads: "3", ticks: "2800", fences: "0", found: ["error data-race 15"] },
])("a journal is followed past $past, with fences: $fences", async ({ threads, ticks, fences, found }) => {
  const words = ["long-journal.cu", "--checks", "race", "--threads", threads, "--", ticks, fences];
  const { stdout, findings, report } = await run(words, { cwd });
  expect({ stdout, findings }).toEqual({ stdout: "499500\n", findings: found });
  expect(report.unchecked.filter(({ location }) => location)).toEqual([]);
});

test.each(["1", "3"])("all that a launch touches is held against another stream, on %s threads", async (threads) => {
  const { report } = await run(["spans.cu", "--checks", "sync", "--threads", threads], { cwd });
  expect(report.findings.map(({ rule, severity, count }) => `${severity} ${rule} ${count}`)).toEqual([
    `error missing-sync ${3 * 16}`,
  ]);
});
