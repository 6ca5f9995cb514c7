# Reads the skim, and fills the K-short mass.

talkto RooEventInput {
    input stream AOD skim
    input stream Truth skim
    collection add $env(EVENT_STORE)/z500
}

path create Analysis RooCreateCM TrackLoad ParticleLoad RooEventUpdate KShortMass

talkto RooEventOutput { output results $env(EVENT_STORE)/z500-kshort.h5 }

events begin
