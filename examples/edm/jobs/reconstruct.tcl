# The links that this job makes lead to the particles, though it never loads them.

talkto RooEventInput {
    input stream Sim sim
    collection add z
}

sequence create Read RooCreateCM HeaderLoad PixelHitsLoad StripHitsLoad ClustersLoad ClusterTruthLoad RooEventUpdate
path create Everything Read FitTracks MakeCandidates TracksLoad CandidatesLoad MuonsLoad CandidateTruthLoad

talkto RooEventOutput {
    output stream Reco z-reco.h5
    output paths Reco Everything
}
events begin
