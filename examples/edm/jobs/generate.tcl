# The first job of the chain: generate, simulate, reconstruct, analyse. Each writes a file into the current folder.
# With SAMPLE=soft the collisions have no Z.

set sample [env SAMPLE z]
talkto Generate "events set [env EVENTS 1000]; z set [expr {$sample ne {soft}}]"
module input Generate
path create Everything RooCreateCM HeaderLoad ParticlesLoad

talkto RooEventOutput {
    output stream Gen $sample-gen.h5
    output paths Gen Everything
}
events begin
