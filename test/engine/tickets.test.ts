import { expect, test } from "vitest";
import { runKernel } from "./harness.ts";

/** Each block writes its part and draws a number. Those that `chosen` picks by it read the first block's part. */
const kernelWith = (chosen, fences = "") => `.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 parts, .param .u64 counter) {
  .reg .b64 %parts, %own, %counter; .reg .b32 %block, %number, %first; .reg .pred %chosen;
  .loc 1 1 1
  ld.param.u64 %parts, [parts]; ld.param.u64 %counter, [counter]; mov.u32 %block, %ctaid.x;
  mad.wide.u32 %own, %block, 4, %parts; st.global.u32 [%own], 7;
  .loc 1 2 1
  ${fences} atom.global.add.u32 %number, [%counter], 1; ${fences}
  .loc 1 3 1
  ${chosen} @!%chosen ret;
  ld.global.u32 %first, [%parts]; st.global.u32 [%counter+4], %first;
  ret;
}
.file 1 "k.cu"`;

const LAST = "setp.eq.u32 %chosen, %number, 2;";
const findingsOf = async (ptx) =>
  (await runKernel(ptx, "k", { grid: 3, block: 1, args: [new Int32Array(3), new Int32Array(2)] })).findings;

test("a last block that nobody fences is told where the fences go, and they cure it", async () => {
  const [race] = await findingsOf(kernelWith(LAST));
  expect(race).toMatchObject({ severity: "error", evidence: { pattern: "no-fence" } });
  expect(race.fixes[0].message.en).toContain("`__threadfence()` before the atomic on line 2");
  expect(await findingsOf(kernelWith(LAST, "fence.acq_rel.gpu;"))).toEqual([]);
});

test("a number that finds no last block gets no such advice", async () => {
  const [race] = await findingsOf(kernelWith("setp.ge.u32 %chosen, %number, 2;"));
  expect(race.evidence.pattern).toBe("second-launch");
});

test("the last block may reset the counter that it drew from, but not its neighbour, also where bytes are followed", async () => {
  const resetting = (offset) =>
    kernelWith(
      `red.global.add.u32 [%counter+4], 1; ${LAST} @%chosen st.global.u8 [%counter+8], 1;`,
      "fence.acq_rel.gpu;",
    ).replace("st.global.u32 [%counter+4], %first;", `st.global.u32 [%counter+${offset}], 0;`);
  const rules = async (offset) => {
    const args = [new Int32Array(3), new Int32Array(3)];
    return (await runKernel(resetting(offset), "k", { grid: 3, block: 1, args })).findings.map(({ rule }) => rule);
  };
  expect([await rules(0), await rules(4)]).toEqual([[], ["data-race"]]);
});

test.each([
  { after: "", found: ["warning"] },
  { after: "fence.acq_rel.cta;", found: ["warning"] },
  { after: "fence.acq_rel.gpu;", found: [] },
])("the last block reads what the others fenced, after '$after'", async ({ after, found }) => {
  const kernel = kernelWith(`${after} ${LAST}`).replace("atom.global", "fence.acq_rel.gpu; atom.global");
  expect((await findingsOf(kernel)).map(({ severity }) => severity)).toEqual(found);
});
