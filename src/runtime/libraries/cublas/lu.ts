/** LU factorisation of batches of real matrices, and the solutions and inverses that follow from it. */

import type { CallTable } from "../../signature.ts";
import { int } from "../../struct.ts";
import { INT, type Numbers } from "../elements.ts";
import type { Access } from "../operand.ts";
import { type Operands, routine } from "../routine.ts";
import { type MatrixArgument, openMatrix, tableOf, Validation } from "./arguments.ts";
import { flipped, type Matrix } from "./arithmetic.ts";
import { type Family, Session } from "./handle.ts";

type Routine = CallTable[string];

/** A table of addresses with the matrices' leading dimension. */
const TABLE = ["pointer", "int"] as const;

const at = ({ start, rowStep, columnStep }: Matrix, row: number, column: number): number =>
  start + row * rowStep + column * columnStep;

function swapRows(matrix: Matrix, first: number, second: number): void {
  const { values } = matrix;
  for (let column = 0; column < matrix.columns; column++) {
    const [here, there] = [at(matrix, first, column), at(matrix, second, column)];
    [values[here], values[there]] = [values[there], values[here]];
  }
}

/** In place. Pivots count from 1. Returns the first column with a zero pivot, counted from 1, or 0. */
function factorise(a: Matrix, pivots: Numbers | undefined): number {
  const { values, rows: n } = a;
  let singular = 0;
  for (let step = 0; step < n; step++) {
    if (pivots) {
      let largest = step;
      for (let row = step + 1; row < n; row++)
        if (Math.abs(values[at(a, row, step)]) > Math.abs(values[at(a, largest, step)])) largest = row;
      pivots[step] = largest + 1;
      swapRows(a, step, largest);
    }
    const pivot = values[at(a, step, step)];
    if (pivot === 0) singular ||= step + 1;
    else for (let row = step + 1; row < n; row++) values[at(a, row, step)] /= pivot;
    for (let column = step + 1; column < n; column++)
      for (let row = step + 1; row < n; row++)
        values[at(a, row, column)] -= values[at(a, row, step)] * values[at(a, step, column)];
  }
  return singular;
}

/** Replaces `b` by the solution for one triangle of `a`. */
function substitute(a: Matrix, b: Matrix, triangle: "lower" | "upper", hasUnitDiagonal: boolean): void {
  const n = a.rows;
  for (let column = 0; column < b.columns; column++) {
    for (let step = 0; step < n; step++) {
      const row = triangle === "lower" ? step : n - 1 - step;
      const [first, end] = triangle === "lower" ? [0, row] : [row + 1, n];
      let rest = b.values[at(b, row, column)];
      for (let known = first; known < end; known++)
        rest -= a.values[at(a, row, known)] * b.values[at(b, known, column)];
      b.values[at(b, row, column)] = hasUnitDiagonal ? rest : rest / a.values[at(a, row, row)];
    }
  }
}

function solve(lu: Matrix, pivots: Numbers | undefined, b: Matrix, transposed: boolean): void {
  const swaps = [...(pivots ?? [])].map((pivot, row) => [row, pivot - 1]).filter(([, to]) => to >= 0 && to < lu.rows);
  const factors = transposed ? flipped(lu) : lu;
  if (!transposed) for (const [row, to] of swaps) swapRows(b, row, to);
  substitute(factors, b, "lower", !transposed);
  substitute(factors, b, "upper", transposed);
  if (transposed) for (const [row, to] of swaps.reverse()) swapRows(b, row, to);
}

/** Gives each matrix's pivots; a null address means that rows are not exchanged. */
function pivotsOf(operands: Operands, access: Access, address: number, n: number, batch: number) {
  const all = address ? operands.open(access, { name: "PivotArray", address, type: INT, count: n * batch }) : undefined;
  return (index: number): Numbers | undefined => all?.subarray(index * n, (index + 1) * n);
}

const openInfo = (operands: Operands, address: number, count: number): Numbers =>
  operands.open("write", { name: "infoArray", address, type: INT, count });

function getrf({ letter, type }: Family): Routine {
  return routine(
    ["pointer", "int", ...TABLE, "pointer", "pointer", "int"],
    (call, handle, n, address, leading, pivots, info, batchSize) => {
      const session = new Session(call, handle);
      const a: MatrixArgument = { name: "A", address, type, rows: n, columns: n, leading };
      new Validation(call, `${letter}BATCHED_GETRF `).size(-1, "n", n).leading(-3, a).size(-6, "batchSize", batchSize);
      if (n === 0 || batchSize === 0) return;
      session.run((operands) => {
        const [matrixAt, pivotsAt] = [
          tableOf(operands, a, batchSize),
          pivotsOf(operands, "write", pivots, n, batchSize),
        ];
        const verdicts = info ? openInfo(operands, info, batchSize) : [];
        for (let index = 0; index < batchSize; index++) {
          verdicts[index] = factorise(openMatrix(operands, "update", matrixAt(index)), pivotsAt(index));
          operands.flush();
        }
      });
    },
  );
}

function getrs({ type }: Family): Routine {
  return routine(
    ["pointer", "int", "int", "int", ...TABLE, "pointer", ...TABLE, "pointer", "int"],
    (call, handle, trans, n, nrhs, ofA, lda, pivots, ofB, ldb, info, batchSize) => {
      const session = new Session(call, handle);
      const a: MatrixArgument = { name: "A", address: ofA, type, rows: n, columns: n, leading: lda };
      const b: MatrixArgument = { ...a, name: "B", address: ofB, columns: nrhs, leading: ldb };
      const validation = new Validation(call).operation(1, "trans", trans).size(2, "n", n).size(3, "nrhs", nrhs);
      validation.leading(5, a).leading(8, b).size(10, "batchSize", batchSize);
      call.put(int, info, 0);
      if (n === 0 || nrhs === 0 || batchSize === 0) return;
      session.run((operands) => {
        const [factorsAt, sidesAt] = [a, b].map((side) => tableOf(operands, side, batchSize));
        const pivotsAt = pivotsOf(operands, "read", pivots, n, batchSize);
        for (let index = 0; index < batchSize; index++) {
          const factors = openMatrix(operands, "read", factorsAt(index));
          solve(factors, pivotsAt(index), openMatrix(operands, "update", sidesAt(index)), trans !== 0);
          operands.flush();
        }
      });
    },
  );
}

/** Returns what `factorise` did. */
function invert(lu: Matrix, pivots: Numbers | undefined, inverse: Matrix): number {
  const places = Array.from({ length: lu.rows }, (_, place) => place);
  for (const row of places)
    for (const column of places) inverse.values[at(inverse, row, column)] = Number(row === column);
  solve(lu, pivots, inverse, false);
  return places.findIndex((place) => lu.values[at(lu, place, place)] === 0) + 1;
}

function getri({ letter, type }: Family): Routine {
  return routine(
    ["pointer", "int", ...TABLE, "pointer", ...TABLE, "pointer", "int"],
    (call, handle, n, ofA, lda, pivots, ofC, ldc, info, batchSize) => {
      const session = new Session(call, handle);
      const a: MatrixArgument = { name: "A", address: ofA, type, rows: n, columns: n, leading: lda };
      const c: MatrixArgument = { ...a, name: "C", address: ofC, leading: ldc };
      const validation = new Validation(call, `${letter}BATCHED_GETRI `).size(-1, "n", n).leading(-3, a);
      validation.leading(-6, c).size(-8, "batchSize", batchSize);
      if (n === 0 || batchSize === 0) return;
      session.run((operands) => {
        const [factorsAt, inverseAt] = [a, c].map((side) => tableOf(operands, side, batchSize));
        const pivotsAt = pivotsOf(operands, "read", pivots, n, batchSize);
        const verdicts = openInfo(operands, info, batchSize);
        for (let index = 0; index < batchSize; index++) {
          const factors = openMatrix(operands, "read", factorsAt(index));
          verdicts[index] = invert(factors, pivotsAt(index), openMatrix(operands, "write", inverseAt(index)));
          operands.flush();
        }
      });
    },
  );
}

export function luCalls(family: Family): CallTable {
  const routines = family.type === family.real ? Object.entries({ getrf, getrs, getri }) : [];
  return Object.fromEntries(routines.map(([name, make]) => [`cublas${family.letter}${name}Batched`, make(family)]));
}
