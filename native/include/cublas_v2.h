// The part of cuBLAS that drywarp runs, for toolkits that come without the library.
#pragma once

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>

// Programs test for NVIDIA's include guard to learn whether the library is in use.
#define CUBLAS_API_H_
#define CUBLAS_V2_H_

#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VERSION 130000

typedef struct cublasContext *cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum {
  CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED,
  CUBLAS_STATUS_LICENSE_ERROR
} cublasStatus_t;

typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG } cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;

typedef enum {
  CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

typedef enum {
  CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_ALGO0, CUBLAS_GEMM_ALGO1, CUBLAS_GEMM_ALGO2, CUBLAS_GEMM_ALGO3, CUBLAS_GEMM_ALGO4, CUBLAS_GEMM_ALGO5,
  CUBLAS_GEMM_ALGO6, CUBLAS_GEMM_ALGO7, CUBLAS_GEMM_ALGO8, CUBLAS_GEMM_ALGO9, CUBLAS_GEMM_ALGO10, CUBLAS_GEMM_ALGO11,
  CUBLAS_GEMM_ALGO12, CUBLAS_GEMM_ALGO13, CUBLAS_GEMM_ALGO14, CUBLAS_GEMM_ALGO15, CUBLAS_GEMM_ALGO16,
  CUBLAS_GEMM_ALGO17, CUBLAS_GEMM_ALGO18, CUBLAS_GEMM_ALGO19, CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21,
  CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
  CUBLAS_GEMM_ALGO0_TENSOR_OP, CUBLAS_GEMM_ALGO1_TENSOR_OP, CUBLAS_GEMM_ALGO2_TENSOR_OP, CUBLAS_GEMM_ALGO3_TENSOR_OP,
  CUBLAS_GEMM_ALGO4_TENSOR_OP, CUBLAS_GEMM_ALGO5_TENSOR_OP, CUBLAS_GEMM_ALGO6_TENSOR_OP, CUBLAS_GEMM_ALGO7_TENSOR_OP,
  CUBLAS_GEMM_ALGO8_TENSOR_OP, CUBLAS_GEMM_ALGO9_TENSOR_OP, CUBLAS_GEMM_ALGO10_TENSOR_OP,
  CUBLAS_GEMM_ALGO11_TENSOR_OP, CUBLAS_GEMM_ALGO12_TENSOR_OP, CUBLAS_GEMM_ALGO13_TENSOR_OP,
  CUBLAS_GEMM_ALGO14_TENSOR_OP, CUBLAS_GEMM_ALGO15_TENSOR_OP, CUBLAS_GEMM_AUTOTUNE = 999
} cublasGemmAlgo_t;

#ifdef __cplusplus
extern "C" {
#endif

// The library exports its older routines with the suffix _v2.
#define DRYWARP_V2(name, ...) \
  cublasStatus_t name##_v2(__VA_ARGS__); \
  cublasStatus_t name(__VA_ARGS__) __asm__(#name "_v2");

DRYWARP_V2(cublasCreate, cublasHandle_t *)
DRYWARP_V2(cublasDestroy, cublasHandle_t)
DRYWARP_V2(cublasGetVersion, cublasHandle_t, int *)
DRYWARP_V2(cublasSetStream, cublasHandle_t, cudaStream_t)
DRYWARP_V2(cublasGetStream, cublasHandle_t, cudaStream_t *)
DRYWARP_V2(cublasSetPointerMode, cublasHandle_t, cublasPointerMode_t)
DRYWARP_V2(cublasGetPointerMode, cublasHandle_t, cublasPointerMode_t *)
DRYWARP_V2(cublasSetWorkspace, cublasHandle_t, void *, size_t)
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t);
cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t *);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t *);
cublasStatus_t cublasGetProperty(libraryPropertyType, int *);
const char *cublasGetStatusName(cublasStatus_t);
const char *cublasGetStatusString(cublasStatus_t);

#define DRYWARP_TRANSFER(name, ...) \
  cublasStatus_t name(__VA_ARGS__); \
  cublasStatus_t name##Async(__VA_ARGS__, cudaStream_t);

DRYWARP_TRANSFER(cublasSetVector, int n, int elementBytes, const void *x, int incx, void *y, int incy)
DRYWARP_TRANSFER(cublasGetVector, int n, int elementBytes, const void *x, int incx, void *y, int incy)
DRYWARP_TRANSFER(cublasSetMatrix, int rows, int columns, int elementBytes, const void *A, int lda, void *B, int ldb)
DRYWARP_TRANSFER(cublasGetMatrix, int rows, int columns, int elementBytes, const void *A, int lda, void *B, int ldb)

#define DRYWARP_PRODUCT cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k

#define DRYWARP_BATCHES(P, T) \
  cublasStatus_t cublas##P##gemmBatched(DRYWARP_PRODUCT, const T *alpha, const T *const A[], int lda, \
    const T *const B[], int ldb, const T *beta, T *const C[], int ldc, int batch); \
  cublasStatus_t cublas##P##gemmStridedBatched(DRYWARP_PRODUCT, const T *alpha, const T *A, int lda, \
    long long strideA, const T *B, int ldb, long long strideB, const T *beta, T *C, int ldc, long long strideC, \
    int batch);

// P and p are the type's letter, T the type and Real that of its magnitude.
#define DRYWARP_ROUTINES(P, p, Norm, T, Real) \
  DRYWARP_V2(cublasI##p##amax, cublasHandle_t, int n, const T *x, int incx, int *result) \
  DRYWARP_V2(cublasI##p##amin, cublasHandle_t, int n, const T *x, int incx, int *result) \
  DRYWARP_V2(cublas##Norm##asum, cublasHandle_t, int n, const T *x, int incx, Real *result) \
  DRYWARP_V2(cublas##Norm##nrm2, cublasHandle_t, int n, const T *x, int incx, Real *result) \
  DRYWARP_V2(cublas##P##axpy, cublasHandle_t, int n, const T *alpha, const T *x, int incx, T *y, int incy) \
  DRYWARP_V2(cublas##P##copy, cublasHandle_t, int n, const T *x, int incx, T *y, int incy) \
  DRYWARP_V2(cublas##P##swap, cublasHandle_t, int n, T *x, int incx, T *y, int incy) \
  DRYWARP_V2(cublas##P##scal, cublasHandle_t, int n, const T *alpha, T *x, int incx) \
  DRYWARP_V2(cublas##P##gemv, cublasHandle_t, cublasOperation_t, int m, int n, const T *alpha, const T *A, int lda, \
    const T *x, int incx, const T *beta, T *y, int incy) \
  DRYWARP_V2(cublas##P##gemm, DRYWARP_PRODUCT, const T *alpha, const T *A, int lda, const T *B, int ldb, \
    const T *beta, T *C, int ldc) \
  DRYWARP_BATCHES(P, T) \
  cublasStatus_t cublas##P##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, const T *alpha, \
    const T *A, int lda, const T *beta, const T *B, int ldb, T *C, int ldc);

// For complex types, the suffix u leaves the vectors as they are and c conjugates one.
#define DRYWARP_VECTOR_PRODUCTS(P, suffix, T) \
  DRYWARP_V2(cublas##P##dot##suffix, cublasHandle_t, int n, const T *x, int incx, const T *y, int incy, T *result) \
  DRYWARP_V2(cublas##P##ger##suffix, cublasHandle_t, int m, int n, const T *alpha, const T *x, int incx, const T *y, \
    int incy, T *A, int lda)

#define DRYWARP_REAL(P, p, T) \
  DRYWARP_ROUTINES(P, p, P, T, T) \
  DRYWARP_VECTOR_PRODUCTS(P, , T) \
  DRYWARP_V2(cublas##P##rot, cublasHandle_t, int n, T *x, int incx, T *y, int incy, const T *c, const T *s) \
  cublasStatus_t cublas##P##getrfBatched(cublasHandle_t, int n, T *const A[], int lda, int *pivots, int *info, \
    int batch); \
  cublasStatus_t cublas##P##getrsBatched(cublasHandle_t, cublasOperation_t, int n, int nrhs, const T *const A[], \
    int lda, const int *pivots, T *const B[], int ldb, int *info, int batch); \
  cublasStatus_t cublas##P##getriBatched(cublasHandle_t, int n, const T *const A[], int lda, const int *pivots, \
    T *const C[], int ldc, int *info, int batch); \
  DRYWARP_V2(cublas##P##rotg, cublasHandle_t, T *a, T *b, T *c, T *s)

#define DRYWARP_COMPLEX(P, p, R, r, T, Real) \
  DRYWARP_ROUTINES(P, p, R##p, T, Real) \
  DRYWARP_VECTOR_PRODUCTS(P, u, T) \
  DRYWARP_VECTOR_PRODUCTS(P, c, T) \
  DRYWARP_V2(cublas##P##r##scal, cublasHandle_t, int n, const Real *alpha, T *x, int incx)

DRYWARP_REAL(S, s, float)
DRYWARP_REAL(D, d, double)
DRYWARP_COMPLEX(C, c, S, s, cuComplex, float)
DRYWARP_COMPLEX(Z, z, D, d, cuDoubleComplex, double)

#ifdef __cplusplus
cublasStatus_t cublasHgemm(DRYWARP_PRODUCT, const __half *alpha, const __half *A, int lda, const __half *B, int ldb,
  const __half *beta, __half *C, int ldc);
DRYWARP_BATCHES(H, __half)
#endif

cublasStatus_t cublasDotEx(cublasHandle_t, int n, const void *x, cudaDataType, int incx, const void *y, cudaDataType,
  int incy, void *result, cudaDataType, cudaDataType execution);
cublasStatus_t cublasDotcEx(cublasHandle_t, int n, const void *x, cudaDataType, int incx, const void *y, cudaDataType,
  int incy, void *result, cudaDataType, cudaDataType execution);
cublasStatus_t cublasNrm2Ex(cublasHandle_t, int n, const void *x, cudaDataType, int incx, void *result, cudaDataType,
  cudaDataType execution);
cublasStatus_t cublasAxpyEx(cublasHandle_t, int n, const void *alpha, cudaDataType, const void *x, cudaDataType, int incx,
  void *y, cudaDataType, int incy, cudaDataType execution);
cublasStatus_t cublasScalEx(cublasHandle_t, int n, const void *alpha, cudaDataType, void *x, cudaDataType, int incx,
  cudaDataType execution);

cublasStatus_t cublasSgemmEx(DRYWARP_PRODUCT, const float *alpha, const void *A, cudaDataType, int lda, const void *B,
  cudaDataType, int ldb, const float *beta, void *C, cudaDataType, int ldc);

#define DRYWARP_EX(Compute) \
  cublasStatus_t cublasGemmEx(DRYWARP_PRODUCT, const void *alpha, const void *A, cudaDataType, int lda, \
    const void *B, cudaDataType, int ldb, const void *beta, void *C, cudaDataType, int ldc, Compute, \
    cublasGemmAlgo_t) __asm__("cublasGemmEx"); \
  cublasStatus_t cublasGemmBatchedEx(DRYWARP_PRODUCT, const void *alpha, const void *const A[], cudaDataType, \
    int lda, const void *const B[], cudaDataType, int ldb, const void *beta, void *const C[], cudaDataType, int ldc, \
    int batch, Compute, cublasGemmAlgo_t) __asm__("cublasGemmBatchedEx"); \
  cublasStatus_t cublasGemmStridedBatchedEx(DRYWARP_PRODUCT, const void *alpha, const void *A, cudaDataType, int lda, \
    long long strideA, const void *B, cudaDataType, int ldb, long long strideB, const void *beta, void *C, \
    cudaDataType, int ldc, long long strideC, int batch, Compute, cublasGemmAlgo_t) \
    __asm__("cublasGemmStridedBatchedEx");

DRYWARP_EX(cublasComputeType_t)

#ifdef __cplusplus
}

// Programs from before CUDA 11 name the arithmetic by a data type. drywarp's library takes either.
DRYWARP_EX(cudaDataType)
#endif

#undef DRYWARP_V2
#undef DRYWARP_TRANSFER
#undef DRYWARP_PRODUCT
#undef DRYWARP_BATCHES
#undef DRYWARP_ROUTINES
#undef DRYWARP_VECTOR_PRODUCTS
#undef DRYWARP_REAL
#undef DRYWARP_COMPLEX
#undef DRYWARP_EX
