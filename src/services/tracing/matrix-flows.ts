import { elementBits, elementsPerLane, positionOf } from "../../compiler/matrix/fragments.ts";
import type { Part, Product } from "../../compiler/matrix/product.ts";
import { firstWords } from "../../compiler/matrix/product-code.ts";
import type { Routine } from "../../compiler/matrix/routines.ts";
import { LANES } from "../../machine/abi.ts";
import type { Fragment, MatrixFlow, ProductFlow } from "./layout.ts";

function fragmentOf(product: Product, part: Part): Fragment {
  const { layouts, types } = product;
  const positions = Array.from({ length: elementsPerLane(layouts[part]) * LANES }, (_, at) =>
    positionOf(layouts[part], at % LANES, Math.floor(at / LANES)),
  );
  return {
    type: types[part],
    plane: part === "d" ? 0 : firstWords(product)[part],
    bits: elementBits(types[part]),
    rows: positions.map(({ row }) => row),
    columns: positions.map(({ column }) => column),
  };
}

export function productFlowOf(product: Product): ProductFlow {
  const { shape, inQuadPairs, negated, sparse, summation } = product;
  const [a, b, c, d] = (["a", "b", "c", "d"] as const).map((part) => fragmentOf(product, part));
  const metadata = sparse ? firstWords(product).metadata : undefined;
  const zeroCancels = summation.kind === "integer" && !summation.xor;
  return { a, b, c, d, depth: shape.k, inQuadPairs, negated, metadata, zeroCancels };
}

export const flowOf = (routine: Routine): MatrixFlow =>
  "tiles" in routine ? { axes: routine.tiles } : productFlowOf(routine.product);
