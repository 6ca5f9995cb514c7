# Loads all that write.tcl wrote to the files IN, and runs MODULES on it.

talkto RooEventInput {
    foreach stream {Tag AOD Notes} { input stream $stream }
    collection add {*}$env(IN)
}
sequence create Load RooCreateCM RooChkIdLoad RooChkSingleLoad RooScribeChkLoad NoteLoad RooEventUpdate
path create Everything Load {*}[env MODULES {RooFakeReadChk PrintNote}]

eval [env BEFORE {}]
events begin
