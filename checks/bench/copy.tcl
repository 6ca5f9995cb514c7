# copy.tcl CONDITION OUTPUT INPUT...: what `roo skim --where` does, as a job that passes all branches through.
set inputs [lassign $argv condition output]
talkto RooEventInput {
    input stream Events
    collection add {*}$inputs
    select where $condition
}
path create All
talkto RooEventOutput {
    output stream Events $output
    output paths Events All
    output keep Events *
}
events begin
