//! One job writes with the loader, and another reads with it.

use hit::Hit;
use roo_modules::{Event, Job, Parallel, Parameters, Result, Verdict, register_module};
use roo_utils::Ptr;

struct Make;
register_module!(Make, "Makes two objects, of which the first refers to the second");

impl Parallel for Make {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let neighbour = event.pointers("hit")?.to(1);
        let first = Hit { energy: 1.5, neighbour };
        let second = Hit { energy: 2.5, neighbour: Ptr::NULL };
        event.put_list("hit", [first, second])?;
        Ok(Verdict::Pass)
    }
}

struct Check;
register_module!(Check, "Checks what Make made");

impl Parallel for Check {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let [first, second] = event.list::<Hit>("hit")? else { panic!("two were written") };
        assert_eq!(first.energy, 1.5);
        assert_eq!(event.resolve(first.neighbour)?.map(|other| other.energy), Some(2.5));
        assert!(second.neighbour.is_null());
        Ok(Verdict::Pass)
    }
}

#[test]
fn objects_and_references_come_back() -> Result<()> {
    let folder = tempfile::tempdir()?;

    let mut job = Job::new()?;
    job.create_path("Everything", &["Make", "RooCreateCM", "HitLoad"])?;
    job.output()?.add_stream("AOD", folder.path().join("run-aod.h5"), &["Everything"])?;
    job.begin(Some(3))?;
    job.finish()?;

    let mut job = Job::new()?;
    job.input()?.add_stream("AOD", "aod")?;
    job.input()?.add_collection(folder.path().join("run"));
    job.create_path("Everything", &["RooCreateCM", "HitLoad", "RooEventUpdate", "Check"])?;
    assert_eq!(job.run()?.events, 3);
    Ok(())
}
