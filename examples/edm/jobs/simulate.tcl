# The hits refer to the particles, which stay in their own file.

set sample [env SAMPLE z]
talkto RooEventInput {
    input stream Gen gen
    collection add $sample
}

sequence create Read RooCreateCM HeaderLoad ParticlesLoad RooEventUpdate
path create Everything Read Simulate PixelHitsLoad StripHitsLoad ClustersLoad ClusterTruthLoad

talkto RooEventOutput {
    output stream Sim $sample-sim.h5
    output paths Sim Everything
}
events begin
