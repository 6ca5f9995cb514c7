// root -b -l -q 'snapshot.C(THREADS)', with the files named by the variables INPUT and OUTPUT.
// Times RDataFrame's Snapshot of "Events" as an RNTuple at setting 501, without ROOT's start-up, and prints the entries
// written as its check.
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RNTupleReader.hxx>

void snapshot(int threads) {
  if (threads > 1) ROOT::EnableImplicitMT(threads);
  ROOT::RDF::RSnapshotOptions options;
  options.fOutputFormat = ROOT::RDF::ESnapshotOutputFormat::kRNTuple;
  options.fCompressionAlgorithm = ROOT::RCompressionSetting::EAlgorithm::kZSTD;
  options.fCompressionLevel = 1;
  TStopwatch watch;
  ROOT::RDataFrame("Events", getenv("INPUT")).Snapshot("Events", getenv("OUTPUT"), "", options);
  const double seconds = watch.RealTime();
  const long entries = ROOT::RNTupleReader::Open("Events", getenv("OUTPUT"))->GetNEntries();
  printf("{\"seconds\":%.3f,\"check\":%ld}\n", seconds, entries);
}
