# Reads the first file of the chain beside the last. The truth is read only where there are two muons.

talkto RooEventInput {
    input stream Reco reco
    input stream Gen gen
    collection add z
}

sequence create ReadMuons RooCreateCM CandidatesLoad MuonsLoad RooEventUpdate
sequence create ReadTruth ParticlesLoad CandidateTruthLoad RooEventUpdate
path create Dimuon ReadMuons ZPeak ReadTruth Resolution

events begin
