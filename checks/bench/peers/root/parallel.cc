// root-parallel EVENTS.root SCRATCH_DIR THREADS [REPEATS]
// The workloads of root-bench with the whole loop spread over the threads, in the three ways that ROOT offers. The
// events that these write are in no fixed order. It prints the same lines as root-bench.
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RNTupleFillContext.hxx>
#include <ROOT/RNTupleParallelWriter.hxx>
#include <ROOT/TBufferMerger.hxx>

#include "events.h"
#include "split.h"

// Each thread writes its own tree to memory, and hands it over cluster by cluster.
struct Merger {
  static constexpr auto kName = "TBufferMerger";
  using Reader = Tree::Reader;
  ROOT::TBufferMerger merger;
  Merger(const Path& path, int compression) : merger(path.c_str(), "RECREATE", compression) {}

  struct Writer {
    static constexpr long kCluster = 5000;
    std::shared_ptr<ROOT::TBufferMergerFile> file;
    TTree* tree;
    Event out;
    explicit Writer(Merger& all) : file(all.merger.GetFile()), tree(new TTree("Events", "", 99, file.get())) {
      Tree::AddBranches(*tree, out);
    }
    ~Writer() { file->Write(); tree->ResetBranchAddresses(); }
    void Fill(const Event& e) {
      out = e;
      tree->Fill();
      if (tree->GetEntries() == kCluster) file->Write();
    }
  };
};

struct ParallelWriter {
  static constexpr auto kName = "RNTupleParallelWriter";
  using Reader = NTuple::Reader;
  std::unique_ptr<ROOT::RNTupleParallelWriter> writer;
  ParallelWriter(const Path& path, int compression)
      : writer(ROOT::RNTupleParallelWriter::Recreate(NTuple::Model(), "Events", path, NTuple::Options(compression))) {}

  struct Writer {
    std::shared_ptr<ROOT::RNTupleFillContext> context;
    std::unique_ptr<ROOT::REntry> entry = context->CreateEntry();
    Event out;
    explicit Writer(ParallelWriter& all) : context(all.writer->CreateFillContext()) { NTuple::Bind(*entry, out); }
    void Fill(const Event& e) { out = e; context->Fill(*entry); }
  };
};

template <class Format>
static void RunSplit(const Bench& bench, int compression) {
  const auto split = [&](auto work) { return Split(bench.threads, bench.events.size(), work); };
  const auto write = [&] {
    Format all(bench.full, compression);
    split([&](long first, long end) {
      typename Format::Writer writer(all);
      for (long i = first; i < end; ++i) writer.Fill(bench.events[i]);
      return 0;
    });
  };
  const auto read = [&] {
    return split([&](long first, long end) { return SumAll(typename Format::Reader(bench.full), first, end); });
  };
  const auto tracks = [&] {
    return split([&](long first, long end) { return SumTracks(typename Format::Reader(bench.full), first, end); });
  };
  const auto skim = [&] {
    Format all(bench.skim, compression);
    return split([&](long first, long end) {
      return Skim(typename Format::Reader(bench.full), typename Format::Writer(all), first, end);
    });
  };
  bench.Time(Format::kName, compression, write, read, tracks, skim);
}

static void RunFrame(const Bench& bench, const char* name, ROOT::RDF::ESnapshotOutputFormat format, int compression) {
  using Tracks = std::vector<Track>;
  using Clusters = std::vector<Cluster>;
  using Particles = std::vector<Particle>;
  const ROOT::RDF::ColumnNames_t columns{"tag", "tracks", "clusters", "particles"};
  ROOT::RDF::RSnapshotOptions options;
  options.fOutputFormat = format;
  options.fVector2RVec = false;
  options.fCompressionAlgorithm = ROOT::RCompressionSetting::EAlgorithm::EValues(compression / 100);
  options.fCompressionLevel = compression % 100;
  const auto write = [&] {
    const auto member = [&](auto which) { return [&, which](ULong64_t i) { return bench.events[i].*which; }; };
    ROOT::RDataFrame(bench.events.size())
        .Define("tag", member(&Event::tag), {"rdfentry_"})
        .Define("tracks", member(&Event::tracks), {"rdfentry_"})
        .Define("clusters", member(&Event::clusters), {"rdfentry_"})
        .Define("particles", member(&Event::particles), {"rdfentry_"})
        .Snapshot("Events", bench.full, columns, options);
  };
  const auto read = [&] {
    const auto analyse = [](const Tag&, const Tracks& t, const Clusters& c, const Particles& p) {
      struct { const Tracks& tracks; const Clusters& clusters; const Particles& particles; } event{t, c, p};
      return Analyse(event);
    };
    return *ROOT::RDataFrame("Events", bench.full).Define("sum", analyse, columns).Sum<double>("sum");
  };
  const auto tracks = [&] {
    return *ROOT::RDataFrame("Events", bench.full).Define("sum", SumPx, {"tracks"}).Sum<double>("sum");
  };
  const auto skim = [&] {
    auto selected = ROOT::RDataFrame("Events", bench.full).Filter(Selected, {"tag"});
    auto count = selected.Count();
    selected.Snapshot("Events", bench.skim, columns, options);
    return *count;
  };
  bench.Time(name, compression, write, read, tracks, skim);
}

int main(int argc, char** argv) {
  const Bench bench(argc, argv);
  ROOT::EnableThreadSafety();
  RunSplit<Merger>(bench, 501);
  for (int compression : {501, 401}) RunSplit<ParallelWriter>(bench, compression);
  ROOT::EnableImplicitMT(bench.threads);
  RunFrame(bench, "RDataFrame on TTree", ROOT::RDF::ESnapshotOutputFormat::kTTree, 501);
  RunFrame(bench, "RDataFrame on RNTuple", ROOT::RDF::ESnapshotOutputFormat::kRNTuple, 401);
}
