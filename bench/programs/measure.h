// `program KERNEL SCALE` launches once for each line of its input, and prints the seconds that it took.
// At the end it verifies the last launch, and prints one line of JSON.
#pragma once
#include <cstdio>
#include <cstdlib>

#include "stopwatch.h"
#include "workloads.h"

inline size_t bytesOf(const Words &words) { return words.size() * sizeof(Word); }

inline bool agree(Word got, Word wanted, bool floats) {
  return floats ? std::fabs(got.f - wanted.f) <= 1e-4f * (1 + std::fabs(wanted.f)) : got.u == wanted.u;
}

// A Device holds the inputs, and can `reset` the output, `run` the kernel to its end, and give its `result`.
template <class Device> int measure(int argc, char **argv) {
  if (argc != 3) return fprintf(stderr, "usage: %s KERNEL SCALE\n", argv[0]), 2;
  Workload work = workloadFor(argv[1], atof(argv[2]));
  Device device(argv[1], work);
  while (getchar() == '\n') {
    device.reset();
    printf("%.9f\n", secondsFor([&] { device.run(); }));
    fflush(stdout);
  }
  Words result = device.result();
  work.loop(work.a.data(), work.b.data(), work.out.data(), work.n);
  size_t wrong = 0;
  for (size_t i = 0; i < result.size(); i++) wrong += !agree(result[i], work.out[i], work.floats);
  size_t bytes = bytesOf(work.a) + bytesOf(work.b) + bytesOf(work.out);
  printf("{\"units\": %.0f, \"deviceBytes\": %zu, \"wrong\": %zu}\n", work.units, bytes, wrong);
  return 0;
}
