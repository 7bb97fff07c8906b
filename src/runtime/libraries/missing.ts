/** Functions that NVIDIA's headers declare and drywarp lacks. They link, and end the run with `unsupported`. */

const names = (prefix: string, list: string): string[] => (list.match(/\S+/g) ?? []).map((name) => prefix + name);

/** For each of the four types, and a few that BLAS does not have. */
const typed = (list: string): string[] => [..."SDCZ"].flatMap((letter) => names(`cublas${letter}`, list));

const CLASSIC_BLAS = [
  ...typed(`gbmv sbmv spmv spr spr2 symv syr syr2 tbmv tbsv tpmv tpsv trmv trsv hbmv hemv her her2 hpmv hpr hpr2
    symm syrk syr2k trmm trsm hemm herk her2k rot rotg rotm rotmg`),
  ...names("cublas", "Csrot Zdrot"),
].map((name) => `${name}_v2`);

const BLAS_EXTENSIONS = [
  ...typed(`dgmm syrkx herkx tpttr trttp gemm3m gemvBatched gemvStridedBatched gemmGroupedBatched trsmBatched
    getrfBatched getrsBatched getriBatched matinvBatched geqrfBatched gelsBatched`),
  ...names(
    "cublas",
    `AsumEx CopyEx IamaxEx IaminEx RotEx RotgEx RotmEx RotmgEx SwapEx CgemmEx
    Cgemm3mEx Cgemm3mBatched Cgemm3mStridedBatched CsyrkEx Csyrk3mEx CherkEx Cherk3mEx GemmGroupedBatchedEx
    GetSmCountTarget SetSmCountTarget GetCudartVersion LoggerConfigure GetLoggerCallback SetLoggerCallback
    Init Shutdown Alloc Free GetError SetKernelStream XtCreate`,
  ),
];

/** Nearly every cuBLAS function has a twin with 64-bit sizes. */
export function missingFromCublas(present: readonly string[]): string[] {
  const absent = [...CLASSIC_BLAS, ...BLAS_EXTENSIONS].filter((name) => !present.includes(name));
  return [...absent, ...[...present, ...absent].map((name) => `${name}_64`)];
}

export const MISSING_FROM_CUBLASLT = names(
  "cublasLt",
  `MatrixTransform MatrixTransformDescCreate MatrixTransformDescInit_internal MatrixTransformDescDestroy
  MatrixTransformDescSetAttribute MatrixTransformDescGetAttribute MatmulAlgoGetIds MatmulAlgoInit MatmulAlgoCapGetAttribute
  MatmulAlgoConfigSetAttribute MatmulAlgoConfigGetAttribute HeuristicsCacheGetCapacity HeuristicsCacheSetCapacity
  GetCudartVersion DisableCpuInstructionsSetMask LoggerSetCallback LoggerSetFile LoggerOpenFile LoggerSetLevel
  LoggerSetMask LoggerForceDisable`,
);

export const MISSING_FROM_CUFFT = [
  ...names("cufft", "SetPlanPropertyInt64 GetPlanPropertyInt64 ResetPlanProperty"),
  ...names(
    "cufftXt",
    `SetGPUs Malloc Memcpy Free SetWorkArea SetWorkAreaPolicy QueryPlan ExecDescriptor
    ExecDescriptorC2C ExecDescriptorR2C ExecDescriptorC2R ExecDescriptorZ2Z ExecDescriptorD2Z ExecDescriptorZ2D
    SetCallback SetJITCallback ClearCallback SetCallbackSharedSize`,
  ),
];

export const MISSING_FROM_CURAND = names(
  "curand",
  `CreatePoissonDistribution DestroyDistribution GeneratePoissonMethod GenerateBinomial GenerateBinomialMethod
  GetDirectionVectors32 GetDirectionVectors64 GetScrambleConstants32 GetScrambleConstants64`,
);
