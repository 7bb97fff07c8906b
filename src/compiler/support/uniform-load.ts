import { LANES, Region, Worker } from "../../machine/abi.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { i32, i64, i64x2 } from "../../wasm/wat.ts";
import { Chunk } from "../lower/chunk.ts";
import { type AccessPlan, elementIndexes, laneOf, loadElement, moveLane, nameOf, storeElement } from "./access-plan.ts";
import { fits, isAligned, locate } from "./bounds.ts";
import { CURRENT } from "./current.ts";
import { scatteredAccess } from "./scattered-access.ts";

const { worker } = CURRENT;

/** For a load at one address for all lanes: returns a pointer to the value. */
export function uniformLoad(module: ModuleBuilder, plan: AccessPlan): Callable<"i64"> {
  return module.function(
    nameOf("uniform", plan),
    { site: "i64", mask: "i32", address: "i64" },
    "i64",
    (f, { site, mask, address }) => {
      const { region, offset, size, perLane } = locate(f, plan, address);
      const end = f.let("i64", i64.add(offset, plan.bytes));
      f.rarely(i32.eqz(i32.and(fits(offset, end, size), isAligned(address, plan.bytes))), () =>
        f.return(uniformElsewhere(module, plan)(site, mask, address)),
      );
      if (perLane) for (const each of [offset, end]) f.set(each, i64.add(each, perLane.start));
      const code = { module, f, plan, site };
      const pointer = f.let("i64", i64.add(Region.data.load(region), offset));
      const load = (): void => {
        const copy = f.let("i64", Worker.value.address(worker));
        f.emit(
          ...elementIndexes(plan).map((index) => storeElement(plan, copy, index, loadElement(plan, pointer, index))),
        );
        f.set(pointer, copy);
      };
      for (const each of plan.checks) {
        each.request?.(code);
        each.span?.(code, { region, low: offset, end, bytes: i64.const(plan.bytes) });
        each.uniform?.(code, { mask, region, origin: offset, load });
      }
      f.return(pointer);
    },
  );
}

/** Leaves faults and registered host memory to the general access, and packs the first lane's result again. */
function uniformElsewhere(module: ModuleBuilder, plan: AccessPlan): Callable<"i64"> {
  return module.function(
    nameOf("elsewhere", plan),
    { site: "i64", mask: "i32", address: "i64" },
    "i64",
    (f, { site, mask, address }) => {
      const planes = f.let("i64", Worker.planes.address(worker));
      Chunk.each(f, mask, LANES, (chunk) =>
        chunk.store(worker, Worker.addresses.offset, "b64", [i64x2.splat(address), i64x2.splat(address)]),
      );
      f.emit(scatteredAccess(module, plan)(site, mask, Worker.addresses.address(worker), 0, planes, planes));
      f.emit(
        ...moveLane({ ...plan, kind: "store" }, Worker.value.address(worker), laneOf(plan, planes, i32.ctz(mask))),
      );
      f.return(Worker.value.address(worker));
    },
  );
}
