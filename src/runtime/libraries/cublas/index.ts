import { CudaCode } from "../../../findings/cuda-errors.ts";
import type { CallTable, Library } from "../../signature.ts";
import { int, pointer } from "../../struct.ts";
import { HALF } from "../elements.ts";
import { missingFromCublas } from "../missing.ts";
import {
  afterDevice,
  failingWith,
  Refusal,
  requireNonNull,
  routine,
  unknownValue,
  versionProperty,
} from "../routine.ts";
import { gemmCalls, mixedGemmCalls } from "./gemm.ts";
import { FAMILIES, Settings, STATUS, settingsOf } from "./handle.ts";
import { luCalls } from "./lu.ts";
import { matrixCalls } from "./matrices.ts";
import { transferCalls } from "./transfers.ts";
import { mixedVectorCalls, vectorCalls } from "./vectors.ts";

export const VERSION = [13, 0, 0];
const UNRECOGNIZED = "unrecognized status";

const STATUS_TEXTS: Record<number, [name: string, meaning: string] | undefined> = {
  0: ["CUBLAS_STATUS_SUCCESS", "success"],
  1: ["CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"],
  3: ["CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"],
  7: ["CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"],
  8: ["CUBLAS_STATUS_ARCH_MISMATCH", "the function requires an architectural feature absent from the device"],
  11: ["CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"],
  13: ["CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"],
  14: ["CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"],
  15: ["CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"],
  16: ["CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"],
};

function modeCalls(name: string, field: "pointerMode" | "mathMode" | "atomicsMode", highest: number): CallTable {
  return {
    [`cublasSet${name}`]: routine(["pointer", "int"], (call, handle, mode) => {
      const settings = settingsOf(call, handle);
      if (mode < 0 || mode > highest) throw new Refusal(STATUS.INVALID_VALUE, unknownValue("mode", mode));
      settings[field] = mode;
    }),
    [`cublasGet${name}`]: routine(["pointer", "pointer"], (call, handle, mode) => {
      const settings = settingsOf(call, handle);
      requireNonNull(STATUS.INVALID_VALUE, { mode });
      call.put(int, mode, settings[field]);
    }),
  };
}

const handleCalls: CallTable = {
  cublasCreate_v2: routine(["pointer"], (call, handle) =>
    failingWith(call, STATUS.NOT_INITIALIZED, () => {
      call.requireContext();
      call.put(pointer, handle, call.runtime.handles.of(new Settings()));
    }),
  ),
  cublasDestroy_v2: routine(["pointer"], (call, handle) => {
    call.runtime.handles.drop(settingsOf(call, handle));
    return afterDevice(call);
  }),
  cublasSetStream_v2: routine(["pointer", "pointer"], (call, handle, stream) => {
    Object.assign(settingsOf(call, handle), { stream, workspace: undefined });
  }),
  cublasGetStream_v2: routine(["pointer", "pointer"], (call, handle, stream) =>
    call.put(pointer, stream, settingsOf(call, handle).stream),
  ),
  cublasSetWorkspace_v2: routine(["pointer", "pointer", "size"], (call, handle, address, bytes) => {
    settingsOf(call, handle).workspace = { address, bytes };
  }),
  ...modeCalls("PointerMode_v2", "pointerMode", 1),
  ...modeCalls("AtomicsMode", "atomicsMode", 1),
  ...modeCalls("MathMode", "mathMode", 31),
  cublasGetVersion_v2: routine(["pointer", "pointer"], (call, _, version) =>
    call.put(int, version, VERSION[0] * 10_000),
  ),
  cublasGetProperty: versionProperty(VERSION, STATUS.INVALID_VALUE),
  cublasGetStatusName: routine(["int"], (call, code) => call.keepString(STATUS_TEXTS[code]?.[0] ?? UNRECOGNIZED)),
  cublasGetStatusString: routine(["int"], (call, code) => call.keepString(STATUS_TEXTS[code]?.[1] ?? UNRECOGNIZED)),
};

const calls: CallTable = Object.assign(
  { ...handleCalls, ...transferCalls, ...mixedGemmCalls, ...mixedVectorCalls, ...gemmCalls("H", HALF) },
  ...FAMILIES.flatMap((family) => [
    vectorCalls(family),
    matrixCalls(family),
    luCalls(family),
    gemmCalls(family.letter, family.type),
  ]),
);

export const cublas: Library = {
  name: "cublas",
  versions: [12, 13],
  calls,
  missing: missingFromCublas(Object.keys(calls)),
  // Of the CUDA errors, only a bad copy or scalar is an invalid value.
  statusOf: (code) => (code === CudaCode.cudaErrorInvalidValue ? STATUS.MAPPING_ERROR : STATUS.EXECUTION_FAILED).code,
};
