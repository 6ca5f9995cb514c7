# The first job of the chain: generate, simulate, reconstruct, analyse. Each writes a file into the current folder.

talkto Generate { events set [env EVENTS 1000] }
module input Generate
path create Everything RooCreateCM HeaderLoad ParticlesLoad

talkto RooEventOutput {
    output stream Gen z-gen.h5
    output paths Gen Everything
}
events begin
