# Fits tracks under pile-up, and keeps of the hits and particles only what those lead to. First make the soft
# collisions, by running generate.tcl and simulate.tcl with SAMPLE=soft. The output comes in parts of 1 GB:
# part-00001.z-crowded.h5 and so on.

talkto RooEventInput {
    input stream Sim sim
    input stream Gen gen
    collection add z
}
talkto PileUp { files set {soft-gen.h5 soft-sim.h5} }
talkto FitTracks { minHits set 7 }

foreach {name key} {Particles particles PixelHits pixel_hits StripHits strip_hits} {
    talkto ${name}Load { thin set referred }
    module clone ${name}Load PileUp${name}Load
    talkto PileUp${name}Load "key set pileup_$key; branch set pileup_$key; read set false"
}

sequence create Read RooCreateCM HeaderLoad ParticlesLoad PixelHitsLoad StripHitsLoad RooEventUpdate
sequence create Write PileUpParticlesLoad PileUpPixelHitsLoad PileUpStripHitsLoad TracksLoad
path create Everything Read PileUp FitTracks KeepZ Write

talkto RooEventOutput {
    foreach stream {Reco Sim Gen} {
        output stream $stream z-crowded.h5
        output paths $stream Everything
    }
    output rollover -size 1GB
}
events begin
