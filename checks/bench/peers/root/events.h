// What root-bench and root-parallel share: the two formats, the workloads on a range of events, and their timing.
#pragma once
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <TFile.h>
#include <TROOT.h>

#include <chrono>
#include <filesystem>

#include "analysis.h"

struct Tree {
  static constexpr auto kName = "TTree";

  static void AddBranches(TTree& tree, Event& out) {
    tree.Branch("tag", &out.tag);
    tree.Branch("tracks", &out.tracks);
    tree.Branch("clusters", &out.clusters);
    tree.Branch("particles", &out.particles);
  }

  struct Writer {
    TFile file;
    TTree* tree = new TTree("Events", "");
    Event out;
    Writer(const Path& path, int compression) : file(path.c_str(), "RECREATE", "", compression) {
      AddBranches(*tree, out);
    }
    ~Writer() { file.Write(); tree->ResetBranchAddresses(); }
    void Fill(const Event& e) { out = e; tree->Fill(); }
  };

  struct Reader {
    TFile file;
    TTree* tree = file.Get<TTree>("Events");
    Event in;
    Tag* tag = &in.tag;
    std::vector<Track>* tracks = &in.tracks;
    std::vector<Cluster>* clusters = &in.clusters;
    std::vector<Particle>* particles = &in.particles;
    TBranch *tag_branch = nullptr, *tracks_branch = nullptr;
    explicit Reader(const Path& path) : file(path.c_str()) {
      tree->SetBranchAddress("tag", &tag, &tag_branch);
      tree->SetBranchAddress("tracks", &tracks, &tracks_branch);
      tree->SetBranchAddress("clusters", &clusters);
      tree->SetBranchAddress("particles", &particles);
    }
    ~Reader() { tree->ResetBranchAddresses(); }
    const Tag& LoadTag(long i) { tag_branch->GetEntry(tree->LoadTree(i)); return in.tag; }
    const std::vector<Track>& LoadTracks(long i) { tracks_branch->GetEntry(tree->LoadTree(i)); return in.tracks; }
    const Event& Load(long i) { tree->GetEntry(i); return in; }
  };
};

struct NTuple {
  static constexpr auto kName = "RNTuple";

  static std::unique_ptr<ROOT::RNTupleModel> Model() {
    auto model = ROOT::RNTupleModel::CreateBare();
    model->MakeField<Tag>("tag");
    model->MakeField<std::vector<Track>>("tracks");
    model->MakeField<std::vector<Cluster>>("clusters");
    model->MakeField<std::vector<Particle>>("particles");
    return model;
  }

  static ROOT::RNTupleWriteOptions Options(int compression) {
    ROOT::RNTupleWriteOptions options;
    options.SetCompression(compression);
    return options;
  }

  static void Bind(ROOT::REntry& entry, Event& out) {
    entry.BindRawPtr("tag", &out.tag);
    entry.BindRawPtr("tracks", &out.tracks);
    entry.BindRawPtr("clusters", &out.clusters);
    entry.BindRawPtr("particles", &out.particles);
  }

  struct Writer {
    std::unique_ptr<ROOT::RNTupleWriter> writer;
    std::unique_ptr<ROOT::REntry> entry;
    Writer(const Path& path, int compression) {
      writer = ROOT::RNTupleWriter::Recreate(Model(), "Events", path, Options(compression));
      entry = writer->CreateEntry();
      Bind(*entry, out);
    }
    void Fill(const Event& e) { out = e; writer->Fill(*entry); }
    Event out;
  };

  struct Reader {
    std::unique_ptr<ROOT::RNTupleReader> reader;
    Event in;
    std::optional<ROOT::RNTupleView<Tag>> tag;
    std::optional<ROOT::RNTupleView<std::vector<Track>>> tracks;
    std::optional<ROOT::RNTupleView<std::vector<Cluster>>> clusters;
    std::optional<ROOT::RNTupleView<std::vector<Particle>>> particles;
    explicit Reader(const Path& path) : reader(ROOT::RNTupleReader::Open("Events", path)) {}
    // A view is made on first use, so that RNTuple fetches only the columns a workload asks for.
    template <class T>
    const T& Get(std::optional<ROOT::RNTupleView<T>>& view, const char* name, T& into, long i) {
      if (!view) view.emplace(reader->GetView<T>(name, &into));
      return (*view)(i);
    }
    const Tag& LoadTag(long i) { return Get(tag, "tag", in.tag, i); }
    const std::vector<Track>& LoadTracks(long i) { return Get(tracks, "tracks", in.tracks, i); }
    const Event& Load(long i) {
      LoadTag(i), LoadTracks(i);
      Get(clusters, "clusters", in.clusters, i), Get(particles, "particles", in.particles, i);
      return in;
    }
  };
};

template <class Work>
static double Best(int repeats, Work work) {
  double best = 1e300;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

static double SumPx(const std::vector<Track>& tracks) {
  double sum = 0;
  for (const auto& track : tracks) sum += track.px;
  return sum;
}

static double SumAll(auto&& reader, long first, long end) {
  double sum = 0;
  for (long i = first; i < end; ++i) sum += Analyse(reader.Load(i));
  return sum;
}

static double SumTracks(auto&& reader, long first, long end) {
  double sum = 0;
  for (long i = first; i < end; ++i) sum += SumPx(reader.LoadTracks(i));
  return sum;
}

static long Skim(auto&& reader, auto&& writer, long first, long end) {
  long selected = 0;
  for (long i = first; i < end; ++i)
    if (Selected(reader.LoadTag(i))) writer.Fill(reader.Load(i)), ++selected;
  return selected;
}

struct Bench {
  std::vector<Event> events;
  Path full, skim;
  int threads, repeats;

  Bench(int argc, char** argv) {
    if (argc < 4) std::fprintf(stderr, "usage: %s EVENTS.root SCRATCH_DIR THREADS [REPEATS]\n", argv[0]), std::exit(2);
    events = ReadEvents(argv[1]);
    full = Path(argv[2]) + "/full.root", skim = Path(argv[2]) + "/skim.root";
    threads = std::atoi(argv[3]), repeats = argc > 4 ? std::atoi(argv[4]) : 3;
  }

  // `write` makes the file `full`, and `skimming` the file `skim`.
  void Time(const char* format, int compression, auto write, auto read, auto read_tracks, auto skimming) const {
    double full_sum = 0, tracks_sum = 0;
    long selected = 0;
    const double seconds[] = {
        Best(repeats, [&] { std::filesystem::remove(full), write(); }),
        Best(repeats, [&] { full_sum = read(); }),
        Best(repeats, [&] { tracks_sum = read_tracks(); }),
        Best(repeats, [&] { std::filesystem::remove(skim), selected = skimming(); }),
    };
    std::printf(R"({"format":"%s","compression":%d,"threads":%d,"bytes":%ju,"write":%.4f,"read":%.4f,"read_tracks":%.4f,)"
                R"("skim":%.4f,"read_sum":%.3f,"tracks_sum":%.3f,"selected":%ld})" "\n",
                format, compression, threads, std::uintmax_t(std::filesystem::file_size(full)), seconds[0], seconds[1],
                seconds[2], seconds[3], full_sum, tracks_sum, selected);
    std::fflush(stdout);
  }
};
