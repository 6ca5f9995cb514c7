// The classes of examples/edm. A relation is an index into the collection that its comment names, which is the least
// that ROOT could store for it.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

namespace edm {
using Index = std::int32_t;

struct Vector3 {
  float x = 0, y = 0, z = 0;
};

struct Header {
  std::uint32_t run = 0;
  std::uint64_t number = 0;
};

struct Particle {
  std::int32_t pdg = 0;
  std::int8_t charge = 0;
  float mass = 0;
  Vector3 momentum, vertex;
  std::vector<Index> parents, daughters;  // Particle
};

struct PixelHit {
  std::uint64_t cell = 0;
  Vector3 position;
  float time = 0;
  Index truth = -1;  // Particle
};

struct StripHit {
  std::uint8_t layer = 0;
  float phi = 0, deposit = 0;
  Index truth = -1;  // Particle
};

struct Cluster {
  float energy = 0;
  Vector3 position;
  std::vector<float> layers;
};

struct Hit {
  bool is_strip = false;
  Index index = -1;  // StripHit or PixelHit
};

struct State {
  bool at_calorimeter = false;
  float phi = 0, curvature = 0, z = 0, slope = 0;
  std::array<float, 10> covariance{};
};

struct Track {
  float chi2 = 0;
  std::vector<State> states;
  std::vector<Hit> hits;
  float time = 0;
};

struct Candidate {
  std::int32_t pdg = 0;
  std::int8_t charge = 0;
  float mass = 0;
  Vector3 momentum;
  std::vector<Index> tracks, clusters;  // Track, Cluster
};

struct Link {
  Index from = -1, to = -1;
  float weight = 0;
};
}  // namespace edm
