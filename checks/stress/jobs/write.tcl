# Writes the streams Tag, AOD and Notes to the file OUT, or to a file each if OUT holds a *.
# EVENTS gives the arguments of `range`; each ten numbers are one run.

module input RooFakeInput
talkto RooFakeInput { numbers set [range {*}[env EVENTS {1 41}]] }
talkto RooFakeScribeChk { count set 3 }
talkto MakeNote { words set [env WORDS 2] }

set loaders {RooChkIdLoad RooChkSingleLoad RooScribeChkLoad NoteLoad}
foreach loader $loaders {
    talkto $loader { splitMode set [env SPLIT true] }
}
# Some columns then have several chunks and an index, and others one chunk.
talkto RooScribeChkLoad { bufferSize set [env BUFFER 256] }
path create Everything RooFakeScribeChk MakeNote RooCreateCM {*}$loaders

talkto RooEventOutput {
    compression set [env COMPRESSION zstd]
    foreach stream {Tag AOD Notes} {
        output stream $stream [string map [list * $stream] $env(OUT)]
        output paths $stream Everything
    }
}

eval [env BEFORE {}]
events begin
eval [env AFTER {}]
