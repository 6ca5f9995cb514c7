// Writes the ROOT seeds below the current folder, with ROOT 6.40. Nothing in them is compressed.
//   root -l -b -q -e 'gSystem->SetBuildDir("/tmp/seeds", true)' seeds.C+
#include "../../../root-reader/tests/fixtures/fixtures.C"

void WriteTree(string name, std::function<void(TTree&)> fill, bool embedded = false) {
  TFile file(("ttree/" + name + ".root").c_str(), "RECREATE", "", 0);
  TTree tree("t", "");
  fill(tree);
  embedded ? file.WriteTObject(&tree) : tree.Write();
}

void FillFew(TTree& tree) {
  struct { int n; short s[4]; } row = {0, {1, 2, 3, 4}};
  float x[4][2] = {{1, 2}, {3, 4}};
  char text[] = "text";
  vector<vector<vector<short>>> deep;
  tree.Branch("n", &row.n, "n/I"), tree.Branch("x", x, "x[n][2]/f[0,8,9]"), tree.Branch("row", &row, "m/I:s[m]/S");
  tree.Branch("text", text, "text/C"), tree.Branch("deep", &deep);
  for (row.n = 0; row.n < 3; row.n++) deep.assign(row.n, {{5, 6}, {}}), tree.Fill();
}

void FillTracks(TTree& tree) {
  TClonesArray tracks("Track");
  tree.Branch("tracks", &tracks);
  for (int k = 0; k < 3; k++) (new (tracks[k]) Track)->siblings.Add(tracks[0]), tree.Fill();
}

void WriteSmallNtuple() {
  auto model = ROOT::RNTupleModel::Create();
  auto text = model->MakeField<string>("text");
  auto tagged = model->MakeField<Tagged>("tagged");
  auto variants = model->MakeField<vector<std::variant<short, std::optional<bool>>>>("variants");
  auto packed = Encoded<float>(*model, "packed", [](auto& f) { f.SetQuantized(-4, 6, 11); });
  model->AddProjectedField(std::make_unique<ROOT::RField<ROOT::RNTupleCardinality<uint32_t>>>("n"),
                           [](const string&) { return "variants"; });
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(0), options.SetEnablePageChecksums(false);
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "t", "rntuple/small.root", options);
  for (short i = 0; i < 5; i++) {
    if (i == 3) {
      auto updater = writer->CreateModelUpdater();
      updater->BeginUpdate(), updater->MakeField<std::array<double, 3>>("late"), updater->CommitUpdate();
    }
    *text = string(i, 't'), *tagged = {{i, "tag"}, Path(i % 3, i)}, *packed = i;
    *variants = {i, std::optional<bool>(true), std::optional<bool>()};
    writer->Fill();
    if (i == 2) writer->CommitCluster(true);
  }
}

void seeds() {
  WriteTree("leaves", FillFew), WriteTree("embedded", FillFew, true), WriteTree("tracks", FillTracks);
  for (int split : {0, 99})
    WriteTree("split" + std::to_string(split), [=](TTree& tree) {
      Event event;
      tree.Branch("event", &event, 32000, split);
      for (int i = 1; i < 4; i++) event = MakeEvent(i), tree.Fill();
    });
  WriteSmallNtuple();
}
