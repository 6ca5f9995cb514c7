talkto Simulate { energy set 1.25 }
talkto HitLoad { version set [env VERSION auto] }
path create Everything Simulate RooCreateCM HitLoad
talkto RooEventOutput {
    output stream AOD run$env(RUN)-aod.h5
    output paths AOD Everything
}
events begin -nev 1000
