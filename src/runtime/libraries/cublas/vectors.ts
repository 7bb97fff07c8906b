import type { Text } from "../../../findings/text.ts";
import type { CallTable } from "../../signature.ts";
import {
  BFLOAT16,
  COMPLEX,
  DATA_TYPES,
  DOUBLE,
  DOUBLE_COMPLEX,
  type ElementType,
  FLOAT,
  HALF,
  INT,
} from "../elements.ts";
import type { Access } from "../operand.ts";
import { type Operands, Refusal, routine } from "../routine.ts";
import { openVector } from "./arguments.ts";
import {
  AS_IS,
  absoluteSum,
  assign,
  conjugated,
  dot,
  extremeIndex,
  givens,
  isZero,
  type Matrix,
  mixPairs,
  norm,
} from "./arithmetic.ts";
import { type Family, Session, STATUS } from "./handle.ts";

/** Level 1 of BLAS. A length below one does nothing. */

type Routine = CallTable[string];

const HEAD = ["pointer", "int"] as const;
const VECTOR = ["pointer", "int"] as const;

/** Opens the vectors of one call, which share a type and a length. */
const vectorsOf =
  (operands: Operands, type: ElementType, n: number) =>
  (access: Access, name: string, address: number, increment: number): Matrix =>
    openVector(operands, access, { name, address, type, length: Math.max(0, n), increment });

/** A routine on one vector takes an increment below one as an empty vector. */
function reduction(type: ElementType, resultType: ElementType, reduce: (x: Matrix) => number) {
  return routine([...HEAD, ...VECTOR, "pointer"], (call, handle, n, x, incx, result) =>
    new Session(call, handle).produce([result], resultType, (operands) => [
      n > 0 && incx > 0 ? reduce(vectorsOf(operands, type, n)("read", "x", x, incx)) : 0,
    ]),
  );
}

function dotProduct(type: ElementType, prepare: (x: Matrix) => Matrix = (x) => x) {
  return routine([...HEAD, ...VECTOR, ...VECTOR, "pointer"], (call, handle, n, x, incx, y, incy, result) =>
    new Session(call, handle).requireWorkspace().produce([result], type, (operands) => {
      const open = vectorsOf(operands, type, n);
      return dot(prepare(open("read", "x", x, incx)), open("read", "y", y, incy));
    }),
  );
}

function scale(type: ElementType, factorType: ElementType) {
  return routine([...HEAD, "pointer", ...VECTOR], (call, handle, n, alpha, x, incx) => {
    const session = new Session(call, handle);
    if (n <= 0) return;
    const factorOf = session.scalar("alpha", alpha, factorType);
    session.run((operands) => {
      const factor = factorOf(operands);
      const vector = vectorsOf(operands, type, incx > 0 ? n : 0)(isZero(factor) ? "write" : "update", "x", x, incx);
      assign(vector, [factor, vector]);
    });
  });
}

function axpy(type: ElementType, factorType = type) {
  return routine([...HEAD, "pointer", ...VECTOR, ...VECTOR], (call, handle, n, alpha, x, incx, y, incy) => {
    const session = new Session(call, handle);
    if (n <= 0) return;
    const factorOf = session.scalar("alpha", alpha, factorType);
    session.run((operands) => {
      const [factor, open] = [factorOf(operands), vectorsOf(operands, type, n)];
      if (isZero(factor)) return;
      const [source, target] = [open("read", "x", x, incx), open("update", "y", y, incy)];
      assign(target, [factor, source], [AS_IS, target]);
    }, true);
  });
}

function pairwise(type: ElementType, ofX: Access, ofY: Access, apply: (x: Matrix, y: Matrix) => void): Routine {
  return routine([...HEAD, ...VECTOR, ...VECTOR], (call, handle, n, x, incx, y, incy) =>
    new Session(call, handle).run((operands) => {
      const open = vectorsOf(operands, type, n);
      apply(open(ofX, "x", x, incx), open(ofY, "y", y, incy));
    }, true),
  );
}

function rotate(type: ElementType): Routine {
  return routine([...HEAD, ...VECTOR, ...VECTOR, "pointer", "pointer"], (call, handle, n, x, incx, y, incy, c, s) => {
    const session = new Session(call, handle);
    if (n <= 0) return;
    const [cosineOf, sineOf] = [session.scalar("c", c, type), session.scalar("s", s, type)];
    session.run((operands) => {
      const [[cosine], [sine], open] = [cosineOf(operands), sineOf(operands), vectorsOf(operands, type, n)];
      mixPairs(open("update", "x", x, incx), open("update", "y", y, incy), (a, b) => [
        cosine * a + sine * b,
        cosine * b - sine * a,
      ]);
    });
  });
}

function findRotation(type: ElementType): Routine {
  return routine(["pointer", "pointer", "pointer", "pointer", "pointer"], (call, handle, a, b, c, s) => {
    const session = new Session(call, handle);
    const [aOf, bOf] = [session.scalar("a", a, type), session.scalar("b", b, type)];
    return session.produce([a, b, c, s], type, (operands) => givens(aOf(operands)[0], bOf(operands)[0]));
  });
}

export function vectorCalls({ letter, type, real, realLetter }: Family): CallTable {
  const small = letter.toLowerCase();
  const measured = type === real ? letter : realLetter + small;
  const common = {
    [`cublasI${small}amax_v2`]: reduction(type, INT, (x) => extremeIndex(x, 1)),
    [`cublasI${small}amin_v2`]: reduction(type, INT, (x) => extremeIndex(x, -1)),
    [`cublas${measured}asum_v2`]: reduction(type, real, absoluteSum),
    [`cublas${measured}nrm2_v2`]: reduction(type, real, norm),
    [`cublas${letter}axpy_v2`]: axpy(type),
    [`cublas${letter}scal_v2`]: scale(type, type),
    [`cublas${letter}copy_v2`]: pairwise(type, "read", "write", (x, y) => assign(y, [AS_IS, x])),
    [`cublas${letter}swap_v2`]: pairwise(type, "update", "update", (x, y) => mixPairs(x, y, (a, b) => [b, a])),
  };
  if (type === real) {
    return {
      ...common,
      [`cublas${letter}dot_v2`]: dotProduct(type),
      [`cublas${letter}rot_v2`]: rotate(type),
      [`cublas${letter}rotg_v2`]: findRotation(type),
    };
  }
  return {
    ...common,
    [`cublas${letter}dotu_v2`]: dotProduct(type),
    [`cublas${letter}dotc_v2`]: dotProduct(type, conjugated),
    [`cublas${letter}${realLetter.toLowerCase()}scal_v2`]: scale(type, real),
  };
}

/** For the forms that are told their types: those of a vector, of a factor and the arithmetic, and of a norm. */
const MIXED_TYPES = [
  { vector: HALF, wide: FLOAT, real: HALF, wideReal: FLOAT },
  { vector: BFLOAT16, wide: FLOAT, real: BFLOAT16, wideReal: FLOAT },
  { vector: FLOAT, wide: FLOAT, real: FLOAT, wideReal: FLOAT },
  { vector: DOUBLE, wide: DOUBLE, real: DOUBLE, wideReal: DOUBLE },
  { vector: COMPLEX, wide: COMPLEX, real: FLOAT, wideReal: FLOAT },
  { vector: DOUBLE_COMPLEX, wide: DOUBLE_COMPLEX, real: DOUBLE, wideReal: DOUBLE },
];

type MixedTypes = (typeof MIXED_TYPES)[number];

/** Takes each `cudaDataType` of a call, with the part that it plays. */
function mixedTypes(...given: [part: keyof MixedTypes, code: number][]): MixedTypes {
  const match = MIXED_TYPES.find((types) => given.every(([part, code]) => types[part] === DATA_TYPES[code]));
  if (match) return match;
  throw new Refusal(STATUS.NOT_SUPPORTED, noSuchTypes(given.map(([, code]) => DATA_TYPES[code]?.name ?? `${code}`)));
}

const TYPED_VECTOR = ["pointer", "int", "int"] as const;
const TYPED_SCALAR = ["pointer", "int"] as const;

const mixedDot = (prepare?: (x: Matrix) => Matrix): Routine =>
  routine(
    [...HEAD, ...TYPED_VECTOR, ...TYPED_VECTOR, ...TYPED_SCALAR, "int"],
    (call, handle, n, x, ofX, incx, y, ofY, incy, result, ofResult, execution) => {
      const { vector } = mixedTypes(["vector", ofX], ["vector", ofY], ["vector", ofResult], ["wide", execution]);
      return dotProduct(vector, prepare).run(call, handle, n, x, incx, y, incy, result);
    },
  );

export const mixedVectorCalls: CallTable = {
  cublasDotEx: mixedDot(),
  cublasDotcEx: mixedDot(conjugated),
  cublasNrm2Ex: routine(
    [...HEAD, ...TYPED_VECTOR, ...TYPED_SCALAR, "int"],
    (call, handle, n, x, ofX, incx, result, ofResult, execution) => {
      const { vector, real } = mixedTypes(["vector", ofX], ["real", ofResult], ["wideReal", execution]);
      return reduction(vector, real, norm).run(call, handle, n, x, incx, result);
    },
  ),
  cublasAxpyEx: routine(
    [...HEAD, ...TYPED_SCALAR, ...TYPED_VECTOR, ...TYPED_VECTOR, "int"],
    (call, handle, n, alpha, ofAlpha, x, ofX, incx, y, ofY, incy, execution) => {
      const { vector, wide } = mixedTypes(["wide", ofAlpha], ["vector", ofX], ["vector", ofY], ["wide", execution]);
      return axpy(vector, wide).run(call, handle, n, alpha, x, incx, y, incy);
    },
  ),
  cublasScalEx: routine(
    [...HEAD, ...TYPED_SCALAR, ...TYPED_VECTOR, "int"],
    (call, handle, n, alpha, ofAlpha, x, ofX, incx, execution) => {
      const { vector, wide } = mixedTypes(["wide", ofAlpha], ["vector", ofX], ["wide", execution]);
      return scale(vector, wide).run(call, handle, n, alpha, x, incx);
    },
  ),
};

const noSuchTypes = (types: string[]): Text => ({
  en: `it has no form for the types ${types.join(", ")}, in the order of its arguments`,
  zh: `它不支持这样的类型组合（按参数顺序）：${types.join("、")}`,
});
