// TTree and RNTuple behind one interface: a writer of named objects, and a reader that loads only those asked for.
// Each thread that fills an Output has a Writer of its own.
#pragma once
#include <ROOT/RNTupleFillContext.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleParallelWriter.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/TBufferMerger.hxx>
#include <TFile.h>
#include <TTree.h>

#include <mutex>

struct Tree {
  struct Output {
    std::string path;
    int compression, split;
    std::optional<ROOT::TBufferMerger> merger;
    Output(const std::string& path, int compression, bool is_split, bool is_shared)
        : path(path), compression(compression), split(is_split ? 99 : 0) {
      if (is_shared) merger.emplace(path.c_str(), "RECREATE", compression);
    }
    std::shared_ptr<TFile> Open() {
      if (merger) return merger->GetFile();
      return std::make_shared<TFile>(path.c_str(), "RECREATE", "", compression);
    }
  };

  struct Writer {
    // A thread hands its tree to the merger after so many bytes.
    static constexpr long kCluster = 20'000'000;
    Output& output;
    std::shared_ptr<TFile> file = output.Open();
    TTree* tree = new TTree("Events", "", 99, file.get());
    long bytes = 0;
    explicit Writer(Output& output) : output(output) {}
    ~Writer() { file->Write(), tree->ResetBranchAddresses(); }
    template <class T>
    void Add(const std::string& name, T& object) { tree->Branch(name.c_str(), &object, 32000, output.split); }
    void Fill() {
      bytes += tree->Fill();
      if (output.merger && bytes > kCluster) file->Write(), bytes = 0;
    }
  };

  // Reads its own branch: with implicit MT, TTree::GetEntry starts tasks for every entry.
  template <class T>
  struct Column {
    TTree* tree;
    T value, *address = &value;
    TBranch* branch = nullptr;
    Column(TTree* tree, const std::string& name) : tree(tree) {
      tree->SetBranchAddress(name.c_str(), &address, &branch);
    }
    Column(const Column&) = delete;
    ~Column() { tree->GetTree() == tree ? tree->ResetBranchAddress(branch) : tree->ResetBranchAddresses(); }
    const T& operator()(long i) {
      const auto local = tree->LoadTree(i);
      branch->GetEntry(local);
      return value;
    }
  };

  struct Reader {
    TFile file;
    TTree* tree = file.Get<TTree>("Events");
    // The cache would fetch whole clusters for a few entries.
    explicit Reader(const std::string& path, bool sparse = false) : file(path.c_str()) {
      if (sparse) tree->SetCacheSize(0);
    }
    long Size() { return tree->GetEntries(); }
    template <class T>
    Column<T> Get(const std::string& name) { return {tree, name}; }
  };
};

struct Chain {
  TTree* tree;
  template <class T>
  Tree::Column<T> Get(const std::string& name) { return {tree, name}; }
};

struct NTuple {
  struct Output {
    std::string path;
    bool is_shared;
    ROOT::RNTupleWriteOptions options;
    std::once_flag opened;
    std::unique_ptr<ROOT::RNTupleParallelWriter> parallel;
    Output(const std::string& path, int compression, bool, bool is_shared) : path(path), is_shared(is_shared) {
      options.SetCompression(compression);
    }
  };

  struct Writer {
    Output& output;
    std::unique_ptr<ROOT::RNTupleModel> model = ROOT::RNTupleModel::CreateBare();
    std::vector<std::function<void()>> bindings;
    std::unique_ptr<ROOT::RNTupleWriter> writer;
    std::shared_ptr<ROOT::RNTupleFillContext> context;
    std::unique_ptr<ROOT::REntry> entry;
    explicit Writer(Output& output) : output(output) {}
    template <class T>
    void Add(const std::string& name, T& object) {
      model->MakeField<T>(name);
      bindings.push_back([this, name, &object] { entry->BindRawPtr(name, &object); });
    }
    void Open() {
      if (output.is_shared) {
        std::call_once(output.opened, [&] {
          output.parallel = ROOT::RNTupleParallelWriter::Recreate(std::move(model), "Events", output.path, output.options);
        });
        context = output.parallel->CreateFillContext();
        entry = context->CreateEntry();
      } else {
        writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", output.path, output.options);
        entry = writer->CreateEntry();
      }
      for (auto& bind : bindings) bind();
    }
    void Fill() {
      if (!entry) Open();
      writer ? writer->Fill(*entry) : context->Fill(*entry);
    }
  };

  struct Reader {
    std::unique_ptr<ROOT::RNTupleReader> reader;
    explicit Reader(const std::string& path, bool sparse = false) {
      ROOT::RNTupleReadOptions options;
      if (sparse) options.SetClusterCache(ROOT::RNTupleReadOptions::EClusterCache::kOff);
      reader = ROOT::RNTupleReader::Open("Events", path, options);
    }
    long Size() { return reader->GetNEntries(); }
    template <class T>
    ROOT::RNTupleView<T> Get(const std::string& name) { return reader->GetView<T>(name); }
  };
};
