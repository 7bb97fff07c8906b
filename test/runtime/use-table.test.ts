import { expect, test } from "vitest";
import type { Allocation } from "../../src/machine/allocation.ts";
import { Timeline } from "../../src/runtime/order/timeline.ts";
import { UseTable } from "../../src/runtime/order/use-table.ts";
import type { Use } from "../../src/runtime/order/uses.ts";
import { type Operation, touching } from "../../src/runtime/order/work.ts";

test("the uses of a loop of memsets come back as they went in, each with its own place in the order", () => {
  const [table, site] = [new UseTable(), {}];
  const [first, second] = [new Timeline(), new Timeline()];
  const loop = [256, 256, 256, 128, 128].flatMap((bytes) => [first, first, second].map((on) => ({ bytes, on })));
  const uses = loop.map(({ bytes, on }, serial): Use => {
    const operation = { work: { type: "memset", name: "cudaMemset", site }, point: on.advance() } as Operation;
    const touch = touching({ address: serial } as Allocation, "write", 0, bytes);
    return { touch, operation, atomics: [], listens: false, serial };
  });
  for (const use of uses) table.set(use.touch.allocation, [use], false);

  for (const use of uses) {
    const [back] = table.get(use.touch.allocation);
    expect(back).toEqual(use);
    expect(back.operation.point.timeline).toBe(use.operation.point.timeline);
    expect(table.get(use.touch.allocation)[0]).toBe(back);
  }
  expect(uses.filter((use) => table.get(use.touch.allocation)[0] !== use)).toHaveLength(5);
});
