// root-skim THREADS COMPRESSION OUT.root IN.root...
// Copies the events with two leptons, through RDataFrame. Prints the number of events read and of those kept.
#include <TROOT.h>

#include <ROOT/RDataFrame.hxx>

int main(int argc, char** argv) {
  if (argc < 5) return std::fprintf(stderr, "usage: root-skim THREADS COMPRESSION OUT.root IN.root...\n"), 2;
  const int threads = std::atoi(argv[1]), compression = std::atoi(argv[2]);
  if (threads > 1) ROOT::EnableImplicitMT(threads);
  ROOT::RDF::RSnapshotOptions options;
  options.fCompressionAlgorithm = ROOT::RCompressionSetting::EAlgorithm::EValues(compression / 100);
  options.fCompressionLevel = compression % 100;

  ROOT::RDataFrame events("Events", std::vector<std::string>(argv + 4, argv + argc));
  // A typed filter needs no compiling at run time.
  auto selected = events.Filter([](std::int32_t leptons) { return leptons >= 2; }, {"n_leptons"});
  auto read = events.Count(), kept = selected.Count();
  selected.Snapshot("Events", argv[3], "", options);
  std::printf("%llu %llu\n", *read, *kept);
}
