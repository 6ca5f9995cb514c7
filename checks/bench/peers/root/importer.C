// root -b -l -q 'importer.C(THREADS)', with the files named by the variables INPUT and OUTPUT.
// Times RNTupleImporter on the tree "Events", without ROOT's start-up, and prints the entries written as its check.
#include <ROOT/RNTupleImporter.hxx>
#include <ROOT/RNTupleReader.hxx>

void importer(int threads) {
  if (threads > 1) ROOT::EnableImplicitMT(threads);
  TStopwatch watch;
  {
    auto importer = ROOT::Experimental::RNTupleImporter::Create(getenv("INPUT"), "Events", getenv("OUTPUT"));
    importer->SetIsQuiet(true);
    importer->Import();
  }
  const double seconds = watch.RealTime();
  const long entries = ROOT::RNTupleReader::Open("Events", getenv("OUTPUT"))->GetNEntries();
  printf("{\"seconds\":%.3f,\"check\":%ld}\n", seconds, entries);
}
