// The events of examples/edm, from the lines of `roo dump`, and what the benchmark does with them.
#pragma once
#include <fstream>
#include <nlohmann/json.hpp>

#include "edm.h"

namespace edm {
using nlohmann::json;
using std::vector;

struct Event {
  Header header;
  vector<Particle> particles;
  vector<PixelHit> pixel_hits;
  vector<StripHit> strip_hits;
  vector<Cluster> clusters;
  vector<Link> cluster_truth;
  vector<Track> tracks;
  vector<Candidate> candidates;
  vector<Index> muons;
  vector<Link> candidate_truth;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vector3, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, run, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Particle, pdg, charge, mass, momentum, vertex, parents, daughters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PixelHit, cell, position, time, truth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StripHit, layer, phi, deposit, truth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cluster, energy, position, layers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Link, from, to, weight)

inline void from_json(const json& from, Hit& hit) { hit = {from.contains("Strip"), from.front().get<Index>()}; }
inline void from_json(const json& from, State& state) {
  state = {from["place"] == "Calorimeter", from["phi"], from["curvature"], from["z"], from["slope"], from["covariance"]};
}
inline void from_json(const json& from, Track& track) {
  track = {from["chi2"], from["states"], from["hits"], from["time"].is_null() ? NAN : from["time"].get<float>()};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, pdg, charge, mass, momentum, tracks, clusters)

// Replaces each reference with its index.
inline void KeepIndices(json& value) {
  if (value.contains("collection"))
    value = value["index"].get<Index>();
  else if (value.is_structured())
    for (json& inner : value) KeepIndices(inner);
}

inline vector<Event> ReadEvents(const std::string& path) {
  std::ifstream lines(path);
  if (!lines) throw std::runtime_error("cannot read " + path);
  vector<Event> events;
  for (std::string line; std::getline(lines, line);) {
    json e = std::move(json::parse(line)["branches"]);
    KeepIndices(e);
    events.push_back({e["header"], e["particles"], e["pixel_hits"], e["strip_hits"], e["clusters"], e["cluster_truth"],
                      e["tracks"], e["candidates"], e["muons"], e["candidate_truth"]});
  }
  return events;
}

inline void Add(auto& writer, Event& out) {
  writer.Add("header", out.header), writer.Add("particles", out.particles);
  writer.Add("pixel_hits", out.pixel_hits), writer.Add("strip_hits", out.strip_hits);
  writer.Add("clusters", out.clusters), writer.Add("cluster_truth", out.cluster_truth);
  writer.Add("tracks", out.tracks), writer.Add("candidates", out.candidates);
  writer.Add("muons", out.muons), writer.Add("candidate_truth", out.candidate_truth);
}

// Follows every kind of relation, on collections that stay where the reader put them.
inline double Analyse(auto& reader, long first, long end) {
  auto headers = reader.template Get<Header>("header");
  auto all_particles = reader.template Get<vector<Particle>>("particles");
  auto all_pixel_hits = reader.template Get<vector<PixelHit>>("pixel_hits");
  auto all_strip_hits = reader.template Get<vector<StripHit>>("strip_hits");
  auto all_clusters = reader.template Get<vector<Cluster>>("clusters");
  auto cluster_truth = reader.template Get<vector<Link>>("cluster_truth");
  auto all_tracks = reader.template Get<vector<Track>>("tracks");
  auto all_candidates = reader.template Get<vector<Candidate>>("candidates");
  auto muons = reader.template Get<vector<Index>>("muons");
  auto candidate_truth = reader.template Get<vector<Link>>("candidate_truth");
  double total = 0;
  for (long i = first; i < end; ++i) {
    const auto& particles = all_particles(i);
    const auto& pixel_hits = all_pixel_hits(i);
    const auto& strip_hits = all_strip_hits(i);
    const auto& clusters = all_clusters(i);
    const auto& tracks = all_tracks(i);
    const auto& candidates = all_candidates(i);
    double sum = headers(i).number % 2;
    for (const Link& link : candidate_truth(i)) {
      sum += candidates[link.from].momentum.x;
      for (Index parent : particles[link.to].parents) sum += particles[parent].mass;
      for (Index track : candidates[link.from].tracks) {
        sum += tracks[track].states[0].covariance[5];
        const Hit& hit = tracks[track].hits.back();
        sum += hit.is_strip ? strip_hits[hit.index].phi : pixel_hits[hit.index].time;
      }
    }
    for (const Link& link : cluster_truth(i)) sum += clusters[link.from].layers[0];
    for (Index muon : muons(i)) sum += candidates[muon].momentum.z;
    total += sum;
  }
  return total;
}
}  // namespace edm
