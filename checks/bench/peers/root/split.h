// Spreads a loop over threads.
#pragma once
#include <numeric>
#include <thread>
#include <vector>

// Gives each thread an equal range of the events, and adds up what they return.
template <class Work>
static double Split(int threads, long size, Work work) {
  if (threads == 1) return work(0, size);
  std::vector<double> sums(threads);
  {
    std::vector<std::jthread> all;
    for (long t = 0; t < threads; ++t)
      all.emplace_back([&, t] { sums[t] = work(size * t / threads, size * (t + 1) / threads); });
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}
