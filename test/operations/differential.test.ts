import { describe, expect, it } from "vitest";
import { formOf } from "../../src/compiler/operations/index.ts";
import { BLACKWELL_FORMS } from "../../src/compiler/operations/instructions/blackwell.ts";
import { FAMILIES, FORMS } from "../../src/compiler/operations/table.ts";
import { differences, readRecording } from "./differential/answers.ts";
import { inputsOf, subjectOf } from "./differential/subject.ts";
import { compile, textOf } from "./harness.ts";

const recording = readRecording().map(([text, summary]) => ({ subject: subjectOf(text), summary }));

describe.each(["scalar", "vector"] as const)("%s code gives what hardware gave", (shape) => {
  const check = (entries: typeof recording, fused: boolean): void => {
    expect(entries.length).toBeGreaterThan(0);
    const wrong = entries.flatMap(({ subject, summary }) =>
      differences(subject, compile(subject, shape, fused)(inputsOf(subject)), summary),
    );
    expect(wrong).toEqual([]);
  };

  it.each(Object.keys(FAMILIES).filter((family) => FAMILIES[family] !== BLACKWELL_FORMS))("%s", (family) => {
    const forms: unknown[] = FAMILIES[family];
    check(
      recording.filter(({ subject }) => forms.includes(formOf(subject.instruction))),
      true,
    );
  });

  it("on a processor with no fused multiply-add", () => {
    const fusing = recording.filter(({ subject }) => textOf(subject, shape, true).includes("relaxed_madd"));
    expect(fusing.filter(({ subject }) => textOf(subject, shape, false).includes("relaxed_madd"))).toEqual([]);
    check(fusing, false);
  });
});

it("has recorded every form of the table, but for those of sm_100", () => {
  const recorded = new Set(recording.map(({ subject }) => formOf(subject.instruction)));
  expect(FORMS.filter((form) => !recorded.has(form))).toEqual(BLACKWELL_FORMS);
});
