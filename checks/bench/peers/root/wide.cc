// root-wide WORKLOAD EVENTS.root SCRATCH_DIR THREADS REPEATS SETTING...
// ROOT's side of checks/bench/src/wide. A SETTING is a format and a compression code, such as TTree-501. With the
// ending -parallel the whole loop is spread over the threads, and otherwise they only compress. For each setting it
// makes the workload's input, unless SCRATCH_DIR has it, and prints a JSON line unless REPEATS is 0.
#include <ROOT/RDataFrame.hxx>
#include <TChain.h>
#include <TEntryList.h>
#include <TROOT.h>
#include <TTreeReader.h>
#include <TTreeReaderArray.h>

#include <chrono>
#include <filesystem>
#include <map>

#include "analysis.h"
#include "edm_events.h"
#include "formats.h"
#include "samples.h"
#include "split.h"

namespace fs = std::filesystem;
using std::vector;
using Work = std::function<double()>;

// No repeat starts once the runs have taken this many seconds.
constexpr double kPatience = 3;

static std::uint64_t Mix(std::uint64_t x) {
  x = (x + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 32) * 0xD6E8FEB86659FD93;
  return x ^ x >> 32;
}
static float Uniform(std::uint64_t x) { return float(Mix(x) >> 40) / (1 << 24); }

static Tag MakeTag(std::uint64_t i) {
  const auto bits = Mix(i);
  return {std::uint32_t(1 + i / 1000000), i, int(bits % 32), int(bits >> 8 & 63) / 30, Uniform(2 * i), Uniform(2 * i + 1)};
}
static Hit MakeHit(std::uint64_t i) {
  return {Uniform(4 * i), Uniform(4 * i + 1), Uniform(4 * i + 2), float(Mix(4 * i + 3) >> 52) / 16};
}
static OldHit MakeOldHit(std::uint64_t i) {
  const Hit hit = MakeHit(i);
  return {hit.x, hit.y, hit.z, std::uint16_t(hit.charge * 16)};
}
static Block MakeBlock(std::uint64_t i) {
  const auto u = [&](int k) { return Uniform(10 * i + k); };
  return {u(0), u(1), u(2), u(3), u(4), u(5), u(6), u(7), u(8), u(9)};
}
static Jet MakeJet(std::uint64_t i) {
  Jet jet{"HLT_SingleJet_pt" + std::to_string(Mix(i) % 500), {}};
  for (std::uint64_t k = 0; k < (Mix(i) >> 32) % 16; ++k) jet.energies.push_back(Uniform(16 * i + k));
  return jet;
}

static double Value(const Hit& hit) { return hit.x + hit.y + hit.z + hit.charge; }
static double Value(const OldHit& hit) { return Value(Hit{hit.x, hit.y, hit.z, float(hit.counts) / 16}); }
static double Value(const Jet& jet) { return jet.label.size() + (jet.energies.empty() ? 0. : jet.energies.back()); }

// Analyse, on collections that stay where the reader put them.
struct Loaded {
  const Tag& tag;
  const vector<Track>& tracks;
  const vector<Cluster>& clusters;
  const vector<Particle>& particles;
};

template <class Format>
struct Workloads {
  using Reader = Format::Reader;
  static constexpr bool kTree = std::is_same_v<Format, Tree>;
  static constexpr int kBlocks = 100, kSmallFiles = 2000, kListStep = 1000;

  Path events, prefix;
  int compression;
  // The threads that a loop is spread over.
  int parts;

  Path File(const Path& name) { return prefix + "-" + name + ".root"; }

  using Writer = Format::Writer;
  using Output = Format::Output;

  // Each thread calls `fill` with the output and its range of the events.
  double Write(const Path& name, long size, auto fill, bool split = true) {
    fs::remove(File(name));
    Output output(File(name), compression, split, parts > 1);
    return Split(parts, size, [&](long first, long end) { return fill(output, first, end), end - first; });
  }

  // Each thread calls `read` with a reader and its range of the events.
  double Read(const Path& file, auto read, bool sparse = false) {
    return Split(parts, parts, [&](long part, long) {
      Reader reader(file, sparse);
      return read(reader, reader.Size() * part / parts, reader.Size() * (part + 1) / parts);
    });
  }

  // A sample: `prepare` gives the work that writes it, and `read` reads a range back.
  struct Sample {
    std::function<Work(Path)> prepare;
    std::function<double(Reader&, long, long)> read;
  };

  // An input has its events in order.
  Path Written(const Path& name) {
    if (!fs::exists(File(name))) Workloads{events, prefix, compression, 1}.Samples().at(name).prepare(name)();
    return File(name);
  }

  Sample Tiny() {
    const auto write = [this](Path name) {
      return Write(name, 20'000'000, [](Output& output, long first, long end) {
        Tag tag;
        Writer writer(output);
        writer.Add("tag", tag);
        for (long i = first; i < end; ++i) tag = MakeTag(i), writer.Fill();
      });
    };
    return {[=](Path name) { return std::bind(write, name); }, [](Reader& reader, long first, long end) {
              double sum = 0;
              auto tags = reader.template Get<Tag>("tag");
              for (long i = first; i < end; ++i) {
                const Tag& tag = tags(i);
                sum += double(tag.visible_energy) + tag.event % 2;
              }
              return sum;
            }};
  }

  // `count` events of `length` items each, which repeat after `distinct` events.
  template <class T>
  Sample Lists(T make(std::uint64_t), long count, long length, long distinct, bool split = true) {
    const auto prepare = [=, this](Path name) {
      vector<vector<T>> lists(distinct);
      for (long i = 0; i < distinct * length; ++i) lists[i / length].push_back(make(i));
      return [=, this, lists = std::move(lists)] {
        const auto fill = [&](Output& output, long first, long end) {
          vector<T> out;
          Writer writer(output);
          writer.Add("items", out);
          for (long i = first; i < end; ++i) out = lists[i % distinct], writer.Fill();
        };
        return Write(name, count, fill, split);
      };
    };
    return {prepare, [](Reader& reader, long first, long end) {
              double sum = 0;
              auto items = reader.template Get<vector<T>>("items");
              for (long i = first; i < end; ++i)
                for (const T& item : items(i)) sum += Value(item);
              return sum;
            }};
  }

  // The dot keeps the members of a TTree's branches apart.
  static Path BlockName(int k) { return "block" + std::to_string(k) + (kTree ? "." : ""); }

  Sample Columns() {
    const auto prepare = [this](Path name) {
      vector<Block> blocks;
      for (long i = 0; i < 30'000 * kBlocks; ++i) blocks.push_back(MakeBlock(i));
      return [=, this, blocks = std::move(blocks)] {
        return Write(name, blocks.size() / kBlocks, [&](Output& output, long first, long end) {
          Block out[kBlocks];
          Writer writer(output);
          for (int k = 0; k < kBlocks; ++k) writer.Add(BlockName(k), out[k]);
          for (long i = first; i < end; ++i) std::copy_n(&blocks[i * kBlocks], kBlocks, out), writer.Fill();
        });
      };
    };
    return {prepare, [](Reader& reader, long first, long end) {
              using Column = decltype(reader.template Get<Block>(""));
              vector<std::unique_ptr<Column>> columns;
              for (int k = 0; k < kBlocks; ++k) columns.emplace_back(new Column(reader.template Get<Block>(BlockName(k))));
              double sum = 0;
              for (long i = first; i < end; ++i)
                for (auto& column : columns) {
                  const Block& block = (*column)(i);
                  sum += block.a + block.j;
                }
              return sum;
            }};
  }

  // Analyses the entries that `entries` hands to its argument.
  static double AnalyseAll(auto&& reader, auto entries) {
    auto tag = reader.template Get<Tag>("tag");
    auto tracks = reader.template Get<vector<Track>>("tracks");
    auto clusters = reader.template Get<vector<Cluster>>("clusters");
    auto particles = reader.template Get<vector<Particle>>("particles");
    double sum = 0;
    entries([&](long i) { sum += Analyse(Loaded{tag(i), tracks(i), clusters(i), particles(i)}); });
    return sum;
  }

  static double AnalyseRange(Reader& reader, long first, long end) {
    return AnalyseAll(reader, [&](auto visit) { for (long i = first; i < end; ++i) visit(i); });
  }

  static void AddPythia(Writer& writer, Event& out) {
    writer.Add("tag", out.tag), writer.Add("tracks", out.tracks);
    writer.Add("clusters", out.clusters), writer.Add("particles", out.particles);
  }

  Sample Pythia(Long64_t limit) {
    const auto prepare = [=, this](Path name) {
      return [=, this, all = ReadEvents(events, limit)] {
        return Write(name, all.size(), [&](Output& output, long first, long end) {
          Event out;
          Writer writer(output);
          AddPythia(writer, out);
          for (long i = first; i < end; ++i) out = all[i], writer.Fill();
        });
      };
    };
    return {prepare, AnalyseRange};
  }

  // The events are those of roo's side, which must have been dumped to edm.jsonl in the scratch folder.
  Sample Edm() {
    const auto prepare = [this](Path name) {
      return [=, this, all = edm::ReadEvents(fs::path(prefix).replace_filename("edm.jsonl"))] {
        return Write(name, all.size(), [&](Output& output, long first, long end) {
          edm::Event out;
          Writer writer(output);
          edm::Add(writer, out);
          for (long i = first; i < end; ++i) out = all[i], writer.Fill();
        });
      };
    };
    return {prepare, [](Reader& reader, long first, long end) { return edm::Analyse(reader, first, end); }};
  }

  std::map<Path, Sample> Samples() {
    return {{"tiny", Tiny()},
            {"edm", Edm()},
            {"columns", Columns()},
            {"large", Lists(MakeHit, 20, 625'000, 20)},
            {"nested", Lists(MakeJet, 200'000, 8, 200'000)},
            {"hits", Lists(MakeHit, 200'000, 20, 200'000)},
            {"old", Lists(MakeOldHit, 200'000, 20, 200'000)},
            {"unsplit", Lists(MakeHit, 50'000, 20, 50'000, false)},
            {"repeated", Lists(MakeHit, 200'000, 20, 100, false)},
            {"deflate", Pythia(20'000)},
            {"few", Pythia(50)},
            {"full", Pythia(TTree::kMaxEntries)}};
  }

  Work Select() {
    return [file = Written("tiny")] {
      const Path tag = kTree ? "" : "tag.";
      const auto passes = [](int leptons, float energy) { return leptons >= 2 && energy > 0.5f; };
      ROOT::RDataFrame frame("Events", file);
      auto kept = frame.Filter(passes, {tag + "n_leptons", tag + "visible_energy"});
      return *kept.Define("p", [](float p) { return double(p); }, {tag + "max_p"}).template Sum<double>("p");
    };
  }

  static double ViewRange(Reader& reader, long first, long end) {
    double sum = 0;
    if constexpr (kTree) {
      TTreeReader entries(reader.tree);
      TTreeReaderArray<float> px(entries, "particles.px"), e(entries, "particles.e");
      entries.SetEntriesRange(first, end);
      while (entries.Next())
        for (std::size_t k = 0, n = px.GetSize(); k < n; ++k) sum += px[k] + e[k];
    } else {
      auto particles = reader.reader->GetCollectionView("particles");
      auto px = particles.template GetDirectAccessView<float>("_0.px");
      auto e = particles.template GetDirectAccessView<float>("_0.e");
      for (long i = first; i < end; ++i)
        for (auto k : particles.GetCollectionRange(i)) sum += px(k) + e(k);
    }
    return sum;
  }

  Work View() {
    return [this, file = Written("full")] { return Read(file, ViewRange); };
  }

  static double ListRange(Reader& reader, long first, long end) {
    TEntryList list;
    for (long i = 0; i < end; i += kListStep)
      if (i >= first) list.Enter(i);
    return AnalyseAll(reader, [&](auto visit) { for (long k = 0; k < list.GetN(); ++k) visit(list.GetEntry(k)); });
  }

  Work List() {
    return [this, file = Written("full")] { return Read(file, ListRange, true); };
  }

  // The skim holds the tags of the selected events, and the tracks come from its parent.
  Work Beside() {
    const Path full = Written("full"), skimmed = File("skim");
    Write("skim", 1, [&](Output& output, long, long) {
      Tag out;
      Reader reader(full);
      auto tags = reader.template Get<Tag>("tag");
      Writer writer(output);
      writer.Add("tag", out);
      for (long i = 0; i < reader.Size(); ++i)
        if (Selected(out = tags(i))) writer.Fill();
    });
    return [=] {
      Reader parent(full), skim(skimmed);
      auto tags = skim.template Get<Tag>("tag");
      auto tracks = parent.template Get<vector<Track>>("tracks");
      std::function<long(const Tag&)> find;
      std::unordered_map<std::uint64_t, long> index;
      if constexpr (kTree) {
        parent.tree->BuildIndex("run", "event");
        skim.tree->AddFriend(parent.tree, "parent");
        find = [&](const Tag&) { return parent.tree->GetReadEntry(); };
      } else {
        const auto key = [](std::uint64_t run, std::uint64_t event) { return run << 40 | event; };
        auto run = parent.template Get<std::uint32_t>("tag.run");
        auto event = parent.template Get<std::uint64_t>("tag.event");
        for (long i = 0, n = parent.Size(); i < n; ++i) index[key(run(i), event(i))] = i;
        find = [&, key](const Tag& tag) { return index.at(key(tag.run, tag.event)); };
      }
      double sum = 0;
      for (long i = 0, n = skim.Size(); i < n; ++i)
        for (const Track& track : tracks(find(tags(i)))) sum += track.px;
      if constexpr (kTree) skim.tree->RemoveFriend(parent.tree);
      return sum;
    };
  }

  Work SmallFiles() {
    vector<Path> files;
    for (int k = 0; k < kSmallFiles; ++k) {
      files.push_back(File("few" + std::to_string(k)));
      fs::copy_file(Written("few"), files.back(), fs::copy_options::skip_existing);
    }
    const auto read = [=](long first, long end) {
      double sum = 0;
      if constexpr (kTree) {
        TChain chain("Events");
        for (long k = first; k < end; ++k) chain.Add(files[k].c_str());
        chain.SetImplicitMT(false);
        return AnalyseAll(Chain{&chain}, [&](auto visit) { for (long i = 0; chain.LoadTree(i) >= 0; ++i) visit(i); });
      } else {
        for (long k = first; k < end; ++k) {
          Reader reader(files[k]);
          sum += AnalyseRange(reader, 0, reader.Size());
        }
      }
      return sum;
    };
    return [=, this] { return Split(parts, kSmallFiles, read); };
  }

  Work OneEvent() {
    return [file = Written("full")] { return AnalyseAll(Reader(file, true), [](auto visit) { visit(0); }); };
  }

  // The bytes of the generated events, with a sign, 8 bits of exponent and 12 of mantissa in every float.
  Work RoundedSize() {
    return [this, all = ReadEvents(events)]() -> double {
      if constexpr (kTree) {
        throw std::runtime_error("only an RNTuple's floats are truncated here");
      } else {
        Write("rounded", all.size(), [&](Output& output, long, long) {
          Event out;
          Writer writer(output);
          AddPythia(writer, out);
          for (auto& field : writer.model->GetMutableFieldZero())
            if (auto* real = dynamic_cast<ROOT::RField<float>*>(&field)) real->SetTruncated(21);
          for (const auto& event : all) out = event, writer.Fill();
        });
      }
      return fs::file_size(File("rounded"));
    };
  }

  Work Find(const Path& workload) {
    const std::map<Path, Work (Workloads::*)()> others = {
        {"tiny_select", &Workloads::Select}, {"view", &Workloads::View},
        {"event_list", &Workloads::List},    {"skim_beside_parent", &Workloads::Beside},
        {"small_files", &Workloads::SmallFiles}, {"one_event", &Workloads::OneEvent},
        {"rounded_size", &Workloads::RoundedSize}};
    if (others.contains(workload)) return (this->*others.at(workload))();
    const Path name = workload.substr(0, workload.rfind('_'));
    const Sample sample = Samples().at(name);
    if (workload.ends_with("_write")) return sample.prepare(name);
    return [=, this, file = Written(name)] { return Read(file, sample.read); };
  }
};

int main(int argc, char** argv) {
  if (argc < 7) return std::fprintf(stderr, "usage: root-wide WORKLOAD EVENTS.root SCRATCH_DIR THREADS REPEATS SETTING...\n"), 2;
  const int threads = std::atoi(argv[4]), repeats = std::atoi(argv[5]);
  ROOT::EnableThreadSafety();
  for (const Path& setting : vector<Path>(argv + 6, argv + argc)) {
    const int parts = setting.ends_with("-parallel") ? threads : 1;
    threads > parts ? ROOT::EnableImplicitMT(threads) : ROOT::DisableImplicitMT();
    // What several threads write is in no order, and so is no input for the others.
    const bool writes = Path(argv[1]).ends_with("_write");
    const Path prefix = Path(argv[3]) + "/" + (writes ? setting : setting.substr(0, setting.find("-parallel")));
    const int compression = std::stoi(setting.substr(setting.find('-') + 1));
    Workloads<Tree> tree{argv[2], prefix, compression, parts};
    Workloads<NTuple> ntuple{argv[2], prefix, compression, parts};
    const Work work = setting.starts_with("TTree") ? tree.Find(argv[1]) : ntuple.Find(argv[1]);
    double best = 1e300, spent = 0, result = 0;
    for (int i = 0; i < repeats && spent < kPatience; ++i) {
      const auto start = std::chrono::steady_clock::now();
      result = work();
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      best = std::min(best, seconds), spent += seconds;
    }
    if (repeats) std::printf(R"({"side":"%s","seconds":%.6f,"result":%.6f})" "\n", setting.c_str(), best, result);
  }
}
