use roo_modules::register_loader;
use roo_scribes::SyncScribe;
use roo_utils::Persistent;

#[derive(Persistent)]
#[roo(class = "IdR")]
struct Id {
    event: u64,
}
register_loader!(IdLoad: SyncScribe<Id>, "Tag", "id");

fn main() {}
