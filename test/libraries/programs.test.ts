import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { drywarpRun, workspace } from "../toolchain/support.ts";

/** The .txt files hold what the programs printed with NVIDIA's libraries, on an H100 or H200 with CUDA 13.0. */
const fixture = (name: string): string => join(import.meta.dirname, "fixtures", name);
const recorded = (name: string): string => readFileSync(fixture(`${name}.txt`), "utf8");
const { write } = workspace();

const DECIMAL = /-?\d+\.\d+/g;

/** Gives the recorded spelling to each number that differs from it by rounding alone. */
function rounded(actual: string, wanted: string, tolerance: number): string {
  const numbers = wanted.match(DECIMAL) ?? [];
  return actual.replace(DECIMAL, (number) => {
    const other = numbers.shift() ?? "";
    return Math.abs(Number(number) - Number(other)) <= tolerance ? other : number;
  });
}

describe.each([
  ["cufft", 0.02],
  ["cublas", 0],
  ["cublas-lu", 0.002],
  ["cublaslt", 0.05],
  ["curand", 0.00011],
])("%s", (library, tolerance) => {
  test("computes what NVIDIA's library does, linked without being asked for", () => {
    const { stdout, report } = drywarpRun([fixture(`${library}.cu`)]);
    expect(rounded(stdout, recorded(library), tolerance)).toBe(recorded(library));
    expect(report.findings.filter((finding) => finding.severity === "error")).toEqual([]);
  });

  test("refuses what NVIDIA's library refuses, and says why", () => {
    const { stdout, report } = drywarpRun([fixture(`${library}.cu`)], ["mistakes"]);
    expect(stdout).toBe(recorded(`${library}-mistakes`));
    const refusals = stdout.match(/\): [1-9]\d*$/gm) ?? [];
    const reported = report.findings.filter(
      ({ rule, message }) => rule === "api-error" && !message.includes("returns success"),
    );
    expect(reported.reduce((sum, { count = 1 }) => sum + count, 0)).toBe(refusals.length);
  });
});

test.each(["cublas", "cufft", "curand"])("%s has the statuses, special values and deaths of an H100", (library) => {
  expect(drywarpRun([fixture(`${library}-rules.cpp`), "--checks", "no-source"]).stdout).toBe(
    recorded(`${library}-rules`),
  );
});

test("cuBLAS's typed vector routines take the types that NVIDIA's do", () => {
  expect(drywarpRun([fixture("cublas-types.cpp"), "--checks", "no-source"]).stdout).toBe(recorded("cublas-types"));
});

describe("faults", () => {
  const marked = readFileSync(fixture("faults.cpp"), "utf8")
    .split("\n")
    .flatMap((text, index) => {
      const [, name, rule] = /\/\/ ([\w-]+): ([\w-]+)$/.exec(text) ?? [];
      return name ? [{ name, rule, line: index + 1 }] : [];
    });

  test.each(marked)("$name gives $rule", ({ name, rule, line }) => {
    const { report } = drywarpRun([fixture("faults.cpp"), "--nvcc-flags=-lcublas -lcufft_static"], [name]);
    const found = report.findings.filter((finding) => finding.rule !== "memory-leak");
    expect(found.map((finding) => [finding.rule, finding.location?.line])).toEqual(
      rule === "nothing" ? [] : [[rule, line]],
    );
  });

  test("a function that drywarp lacks is named, whichever headers are in use", () => {
    const source = write(
      "solve.cpp",
      "#include <cublas_v2.h>\nint main() {\n  return cublasSetSmCountTarget(0, 1);\n}\n",
    );
    expect(drywarpRun([source]).report.findings).toMatchObject([
      { rule: "unsupported", message: expect.stringContaining("cublasSetSmCountTarget"), location: { line: 3 } },
    ]);
  });
});
