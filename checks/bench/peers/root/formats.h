// TTree and RNTuple behind one interface: a writer of named objects, and a reader that loads only those asked for.
#pragma once
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <TFile.h>
#include <TTree.h>

struct Tree {
  struct Writer {
    TFile file;
    TTree* tree = new TTree("Events", "");
    int split;
    Writer(const std::string& path, int compression, bool is_split)
        : file(path.c_str(), "RECREATE", "", compression), split(is_split ? 99 : 0) {}
    ~Writer() { file.Write(); }
    template <class T>
    void Add(const std::string& name, T& object) { tree->Branch(name.c_str(), &object, 32000, split); }
    void Fill() { tree->Fill(); }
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
  struct Writer {
    std::string path;
    ROOT::RNTupleWriteOptions options;
    std::unique_ptr<ROOT::RNTupleModel> model = ROOT::RNTupleModel::CreateBare();
    std::vector<std::function<void()>> bindings;
    std::unique_ptr<ROOT::RNTupleWriter> writer;
    std::unique_ptr<ROOT::REntry> entry;
    Writer(const std::string& path, int compression, bool) : path(path) { options.SetCompression(compression); }
    template <class T>
    void Add(const std::string& name, T& object) {
      model->MakeField<T>(name);
      bindings.push_back([this, name, &object] { entry->BindRawPtr(name, &object); });
    }
    void Fill() {
      if (!writer) {
        writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path, options);
        entry = writer->CreateEntry();
        for (auto& bind : bindings) bind();
      }
      writer->Fill(*entry);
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
