//! Each type has one mistake.

use roo_utils::{Persistent, Ptr};

#[derive(Persistent)]
#[roo(class = "TrackR")]
struct VersionNotRaised {
    states: Vec<State>,
}

#[derive(Persistent)]
struct State {
    #[roo(since = 2)]
    time: f32,
}

#[derive(Persistent)]
struct BitsWithoutFloats {
    #[roo(bits = 12)]
    cell: u64,
}

#[derive(Persistent)]
struct UnknownOption {
    #[roo(sinse = 2)]
    time: f32,
}

#[derive(Persistent)]
struct RenamedWithoutVersion {
    #[roo(was(chisq))]
    chi2: f32,
}

#[derive(Persistent)]
#[roo(version = 2)]
struct VersionWithoutClass(f32);

#[derive(Persistent)]
#[roo(class = "LinkR")]
struct GenericClass<A>(Ptr<A>);

#[derive(Persistent)]
struct AddedWithoutDefault {
    #[roo(since = 2)]
    state: State,
}

fn main() {}
