# A job with all that a checkpoint must keep: references, random numbers, weights, results, run records, and two streams
# that take different events. It makes EVENTS events, or selects from the streams of write.tcl in IN and lists them too.

set folder [env FOLDER out]
if {[info exists env(IN)]} {
    talkto RooEventInput {
        input stream Tag
        collection add {*}$env(IN)
        select where {id.event % 7 != 0}
    }
    sequence create Read RooCreateCM RooChkIdLoad RooEventUpdate
    talkto RooEventOutput { output events Chosen $folder/chosen.txt }
} else {
    module input RooFakeInput
    talkto RooFakeInput { numbers set [range 1 [expr {[env EVENTS 600] + 1}]] }
    sequence create Read RooCreateCM RooChkIdLoad
}

talkto RooFakeScribeChk { count set 3; single set {} }
talkto RooChkLumi { luminosity set 2.5 }
talkto RooChkWeigh { high set 600 }
talkto Scatter { words set [env WORDS 4] }
foreach loader {RooScribeChkLoad NoteLoad} {
    talkto $loader { splitMode set [env SPLIT true]; bufferSize set [env BUFFER 512] }
}
path create All Read Crash RooChkLumi RooFakeScribeChk RooScribeChkLoad
path create Some Read Scatter RooChkWeigh NoteLoad

talkto RooEventOutput {
    foreach {stream path} {AOD All Notes Some} {
        output stream $stream $folder/$stream.h5
        output paths $stream $path
    }
    if {[info exists env(IN)]} { output paths Chosen Some }
    if {[info exists env(ROLLOVER)]} { output rollover {*}$env(ROLLOVER) }
}

eval [env BEFORE {}]
eval [env RUN {events begin}]
