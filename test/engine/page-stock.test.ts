import { availableParallelism } from "node:os";
import { afterAll, describe, expect, it } from "vitest";
import { createWasmMemory } from "../../src/engine/wasm-host.ts";
import { Arena, HUGE_PAGE } from "../../src/machine/arena.ts";
import { PageStock } from "../../src/machine/page-stock.ts";

const BYTES = 4 * HUGE_PAGE;
const arena = Arena.create(createWasmMemory(), false);
const pool = arena.pool("huge");
afterAll(() => arena.destroy());

describe.skipIf(availableParallelism() < 2)("the stock of pages", () => {
  it.each([
    { written: [], left: 0 },
    { written: [5], left: 1 },
    { written: [HUGE_PAGE + 5], left: 2 },
    { written: [0, BYTES - 1], left: 4 },
  ])("serves what is untouched, and keeps the bytes at $written", async ({ written, left }) => {
    const [stock, range] = [new PageStock(arena), pool.take(BYTES)];
    for (const offset of written) arena.fill(range + offset, 1, 7);
    stock.growTo(BYTES);
    await stock.filled();
    stock.order(range, BYTES);
    stock.deliver();

    const wanted = Buffer.alloc(BYTES);
    for (const offset of written) wanted[offset] = 7;
    expect(wanted.equals(arena.bytes(range, BYTES))).toBe(true);
    expect(stock.bytes).toBe(left * HUGE_PAGE);
    await stock.close();
  });

  it("is filled again for a long launch, but only as far as that has written", async () => {
    const [stock, range] = [new PageStock(arena), pool.take(64 * HUGE_PAGE)];
    const afterDelivery = async () => {
      await stock.filled();
      stock.deliver();
      return stock.bytes / HUGE_PAGE;
    };
    stock.order(range, 64 * HUGE_PAGE);
    expect(await afterDelivery()).toBe(0);
    arena.fill(range, 1, 7);
    expect([await afterDelivery(), await afterDelivery()]).toEqual([8, 0]);
    arena.fill(range + 8 * HUGE_PAGE, 1, 7);
    expect(await afterDelivery()).toBe(8);
    await stock.close();
  });
});
