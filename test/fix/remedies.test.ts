/** Each snippet marks the finding's line with `//!`, and its related lines with `//?`. */
import { expect, test } from "vitest";
import type { Evidence, Finding, RacePattern } from "../../src/findings/finding.ts";
import { verbatim } from "../../src/findings/text.ts";
import { edited } from "../../src/fix/draft.ts";
import { readCode } from "../../src/host/code.ts";
import { remediesFor } from "../../src/repair/index.ts";

const file = "a.cu";

const marked = (source: string, mark: string) =>
  source.split("\n").flatMap((text, at) => (text.endsWith(mark) ? { file, line: at + 1 } : []));

/** The source after the first remedy, with its spacing evened out. */
async function cured(rule: Finding["rule"], source: string, evidence?: Evidence): Promise<string | undefined> {
  const [message, [location]] = [verbatim(""), marked(source, "//!")];
  const related = marked(source, "//?").map((each) => ({ message, location: each }));
  const finding: Finding = { rule, severity: "error", message, fixes: [], location, related, evidence };
  const [remedy] = remediesFor(finding, await readCode([finding], [], () => source));
  return (
    remedy?.edits &&
    edited(Buffer.from(source), remedy.edits)
      ?.toString()
      .replace(/(?:\s|\/\/[!?])+/g, " ")
  );
}

const overrun = (sizeBytes: number, highestOffset: number, integers: (number | null)[] = []): Evidence => ({
  kind: "overrun",
  grid: [4, 1, 1],
  block: [256, 1, 1],
  integers,
  first: { block: [3, 0, 0], thread: [232, 0, 0] },
  threads: 24,
  elementBytes: 4,
  sizeBytes,
  lowestOffset: sizeBytes,
  highestOffset,
});

const kernel = (body: string, host = ""): string => `
__global__ void k(float *a, int m, int n) {
  __shared__ float s[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  ${body}
}
void host(int m, int n) {
  float *a;
  ${host}
  k<<<(n + 255) / 256, 256>>>(a, m, n);
}`;

test.for<[string, string, string | undefined]>([
  ["by the size that makes the grid, of two that are equal", "a[i] = 1; //!", "if (i < n) a[i] = 1;"],
  ["by a strict bound", "if (i <= n) a[i] = 1; //!", "if (i < n) a[i] = 1;"],
  ["with a zero under a sum", "s[t] = a[i]; //!\n __syncthreads(); s[t] += s[0];", "s[t] = i < n ? a[i] : 0;"],
  ["with no zero under a maximum", "s[t] = a[i]; //!\n __syncthreads(); s[t] = max(s[t], s[0]);", undefined],
  ["never where the index is data", "if (i < n) a[(int)s[t]] = 1; //!", undefined],
])("an overrun is guarded %s", async ([, body, wanted]) => {
  const source = await cured("out-of-bounds", kernel(body), overrun(4000, 4092, [null, 1000, 1000]));
  expect(source).toEqual(wanted && expect.stringContaining(wanted));
});

test("an allocation grows only to a size that the program names", async () => {
  const source = (size: string) => kernel("if (i < n) a[i] = 1; //!", `cudaMalloc(&a, ${size}); //?`);
  const integers = [null, 500, 1000];
  const grown = expect.stringContaining("cudaMalloc(&a, n * sizeof(float))");
  expect(await cured("out-of-bounds", source("n"), overrun(1000, 3996, integers))).toEqual(grown);
  expect(await cured("out-of-bounds", source("m * sizeof(float)"), overrun(2000, 3996, integers))).toEqual(grown);
  expect(await cured("out-of-bounds", source("n * sizeof(float)"), overrun(4000, 4400, integers))).toBeUndefined();
});

test.for<[RacePattern, string, string | undefined]>([
  ["lost-update", "a[0] -= t; //!", "atomicAdd(&a[0], -(t));"],
  ["lost-update", "a[0] = 3 * a[0] + t; //!", undefined],
  ["collision", "a[t % 8] += 1; //!", "atomicAdd(&a[t % 8], 1);"],
  ["collision", "a[t / 16 * 8 + t % 16] += 1; //!", undefined],
  ["overlap", "a[t * 2 + m] += 1; //!", undefined],
  ["no-barrier", "s[t] = 1; //?\n a[i] = s[0]; //!", "s[t] = 1; __syncthreads(); a[i] = s[0]; }"],
  ["no-barrier", "if (i < n) {\n s[t] = 1; //?\n a[i] = s[0]; //!\n }", "} __syncthreads(); if (i < n) { a[i]"],
  [
    "next-turn",
    "while (m--) {\n s[t] = m; //?\n __syncthreads();\n a[i] += s[0]; //!\n }",
    "m; __syncthreads(); a[i] += s[0]; __syncthreads(); }",
  ],
  [
    "in-place",
    "if (t > 0) s[t] += s[t - 1]; //!",
    "if (t > 0) staged = s[t - 1]; __syncthreads(); if (t > 0) s[t] += staged;",
  ],
  ["warp-sync", "s[t] = 1; //?\n __syncwarp();\n a[i] = s[0]; //!", "s[t] = 1; __syncthreads(); a[i] = s[0]; }"],
  ["second-buffer", "a[i] = a[i + 1]; //!", undefined],
])("a race of the pattern %s: %s", async ([pattern, body, wanted]) => {
  const source = kernel(body);
  const [[second], [first = second]] = [marked(source, "//!"), marked(source, "//?")];
  const sides = { first: { access: "write", location: first }, second: { access: "read", location: second } } as const;
  const evidence = { kind: "race", variable: "s", index: 0, pattern, ...sides } as const;
  expect(await cured("data-race", source, evidence)).toEqual(wanted && expect.stringContaining(wanted));
});

test.for([
  ["barrier-divergence", "if (i < n) {\n // first\n s[t] = 1; // second\n __syncthreads(); //!\n // third\n }"],
  ["out-of-bounds", "a[i] = //!\n /* first */ 1 + // second\n 2 /* third */;"],
] as const)("an edit for %s loses no comment", async ([rule, body]) => {
  const source = await cured(rule, kernel(body), overrun(4000, 4092, [null, 1000, 1000]));
  for (const word of ["first", "second", "third"]) expect(source).toContain(word);
});

test("only what is added to is zeroed", async () => {
  const source = (body: string) => kernel(`${body} //!`, "cudaMalloc(&a, n * 4); //?");
  expect(await cured("uninitialized-read", source("a[i] += 1;"))).toContain("cudaMemset(a, 0, n * 4);");
  expect(await cured("uninitialized-read", source("s[t] = a[i];"))).toBeUndefined();
});

test("rows are padded only if the lanes lie in different rows", async () => {
  const source = "__global__ void k(float *a) {\n __shared__ float s[32][128];\n *a = s[0][0]; //!\n}";
  const lanes = (stride: number): Evidence => ({
    kind: "lanes",
    space: "shared",
    accessBytes: 4,
    array: { name: "s", sizeBytes: 16_384, origin: 0 },
    offsets: Array.from({ length: 32 }, (_, lane) => (lane % 16) * stride),
  });
  expect(await cured("bank-conflict", source, lanes(512))).toContain("s[32][128 + 1]");
  expect(await cured("bank-conflict", source, lanes(32))).toBeUndefined();
});
