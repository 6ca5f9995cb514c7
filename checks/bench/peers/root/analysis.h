// What the benchmarks do with the generated events.
#pragma once
#include <TFile.h>

#include "flat.h"

using Path = std::string;

static bool Selected(const Tag& tag) { return tag.n_leptons >= 2; }

// Follows every kind of link, so that a reader has to deliver all three collections.
static double Analyse(const auto& e) {
  double sum = 0;
  for (const auto& t : e.tracks) {
    const int mother = e.particles[t.truth].mother;
    sum += t.px + (mother < 0 ? 0 : e.particles[mother].e);
  }
  for (const auto& c : e.clusters) sum += c.track < 0 ? c.energy : e.tracks[c.track].pz;
  return sum;
}

static std::vector<Event> ReadEvents(const Path& path, Long64_t limit = TTree::kMaxEntries) {
  TFile file(path.c_str());
  auto* tree = file.Get<TTree>("Events");
  if (!tree) throw std::runtime_error(path + " has no events");
  FlatTree flat(*tree, FlatTree::kRead);
  std::vector<Event> events;
  for (long i = 0; i < std::min(limit, tree->GetEntries()); ++i) events.push_back(flat.Read(i));
  return events;
}
