import { defineRule, program } from "./rule.ts";

export const nanOrigin = defineRule({
  id: "nan-origin",
  kind: "advice",
  title: { en: "A kernel makes a NaN and writes it to global memory", zh: "核函数产生了 NaN 并把它写入全局内存" },
  explanation: {
    en:
      "A NaN is born of `0 / 0`, `inf - inf`, `0 × inf` or an argument outside a function's domain, " +
      "and spreads to everything computed from it; CUDA reports nothing. The finding is at the line where the NaN, " +
      "or the infinity behind it, was born, and shows the operands and the store that let it out. " +
      "Calls of cuBLAS and cuFFT are watched too. " +
      "A NaN that is discarded, or that came in with the data, is not reported. Keep values in range, " +
      "as a softmax does by subtracting the maximum, or handle the special case.",
    zh:
      "`0 / 0`、`inf - inf`、`0 × inf` 或超出函数定义域的参数都会产生 NaN，并传染给由它算出的一切，" +
      "而 CUDA 不会报告任何错误。诊断指向 NaN（或导致它的无穷大）产生的那一行，并给出操作数和把它写出去的位置。" +
      "对 cuBLAS 和 cuFFT 的调用也会检查。" +
      "被丢弃的 NaN 以及输入数据自带的 NaN 不会被报告。请让数值保持在范围之内（例如 softmax 先减去最大值），" +
      "或者单独处理特殊情况。",
  },
  example: program(`
 __device__ float shares[2];
 __global__ void softmax(float a, float b) {
-  float x = expf(a), y = expf(b);
+  float x = expf(a - fmaxf(a, b)), y = expf(b - fmaxf(a, b));
   shares[0] = x / (x + y);
   shares[1] = y / (x + y);
 }
 int main() {
   softmax<<<1, 1>>>(100, 1);
   cudaDeviceSynchronize();
   return cudaGetLastError();
 }
`),
});
