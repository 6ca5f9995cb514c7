//! The `Hit` type, and its loader.

use roo_modules::register_loader;
use roo_scribes::ClonesScribe;
use roo_utils::{Persistent, Ptr};

/// What analysis code sees, and files hold.
#[derive(Persistent)]
#[roo(class = "HitR", version = 2)]
pub struct Hit {
    /// In ns, if it was measured.
    #[roo(since = 2)]
    pub time: Option<f32>,
    /// In GeV.
    pub energy: f32,
    /// Another object of the event, or null.
    pub neighbour: Ptr<Hit>,
}
register_loader!(HitLoad: ClonesScribe<Hit>, "AOD", "hit");

roo_utils::test_schemas!();
