talkto RooEventInput {
    input stream AOD aod
    collection add run*
}
path create Everything RooCreateCM HitLoad RooEventUpdate Spectrum
events begin
