import { expect, onTestFinished, test } from "vitest";
import { Vacancies } from "../../src/machine/vacancies.ts";
import { ORIGIN, openGpu } from "./harness.ts";

test("a card can be filled again and again, in pieces of any size, and they read as zeros", () => {
  const { gpu } = openGpu({ checks: ["memory", "race"] });
  onTestFinished(() => gpu.close());
  for (const count of [1, 2, 4, 8, 3, 16, 32, 64, 1]) {
    const pieces = Array.from({ length: count }, () =>
      gpu.memory.allocate("device", Math.floor(2 ** 36 / count), ORIGIN),
    );
    for (const piece of pieces) {
      const first = gpu.memory.view(piece, 0, 1);
      expect(first[0]).toBe(0);
      first[0] = 1;
    }
    for (const piece of pieces) gpu.memory.free(piece, ORIGIN);
  }
});

test("ranges that are given back in any order join, but not across one that is in use", () => {
  const vacancies = new Vacancies();
  for (const pointer of [20, 0, 40, 10]) vacancies.give(pointer, 10);
  expect([31, 25, 10, 6, 5].map((bytes) => vacancies.take(bytes))).toEqual([undefined, 0, 40, undefined, 25]);
});
