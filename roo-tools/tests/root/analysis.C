// Uses both.root, which hadd has made of two exports, and then adds an object to one of those.
void analysis() {
  ROOT::RDataFrame events("Events", "both.root"), runs("Runs", "both.root");
  auto count = events.Count(), pairs = events.Filter("Muon.pt.size() >= 2").Count();
  auto pt = events.Define("pt", "Sum(Muon.pt, 0.)").Sum<double>("pt");
  printf("%llu events, %llu with two muons, pt %g, weights %g\n", *count, *pairs, *pt, *runs.Sum("genEventSumw"));

  TFile file("both.root");
  auto mass = file.Get<TH1D>("Z.mass");
  printf("%s, %s: %g entries, mean %g, bins %g %g %g %g, variance %g\n", mass->GetTitle(), mass->GetXaxis()->GetTitle(),
         mass->GetEntries(), mass->GetMean(), mass->GetBinContent(0), mass->GetBinContent(1), mass->GetBinContent(2),
         mass->GetBinContent(3), mass->GetSumw2()->At(1));
  auto map = file.Get<TH2D>("maps/deep/flavour");
  const int tau = map->GetYaxis()->FindFixBin("tau");
  printf("tau %g +- %g, edge %g\n", map->GetBinContent(1, tau), map->GetBinError(1, tau), map->GetXaxis()->GetBinUpEdge(2));
  printf("weights %g\n", file.Get<TH1D>("weights")->Integral());

  TFile("a.root", "UPDATE").WriteTObject(new TNamed("note", "note"));
  printf("updated: %llu events, %s\n", *ROOT::RDataFrame("Events", "a.root").Count(),
         TFile("a.root").Get<TNamed>("note")->GetTitle());
}
