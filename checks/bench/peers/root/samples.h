// The classes of the made-up samples. checks/bench/src/wide/classes.rs has the same.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

struct Hit {
  float x = 0, y = 0, z = 0, charge = 0;
};

struct OldHit {
  float x = 0, y = 0, z = 0;
  std::uint16_t counts = 0;
};

struct Block {
  float a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0;
};

struct Jet {
  std::string label;
  std::vector<float> energies;
};
