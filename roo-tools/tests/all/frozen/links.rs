//! Two files merged from two jobs each, with references from one into the other, runs, run records and histories.

use std::path::Path;

use roo_scribes::{
    ClonesVectorScribe, ConversionManager, DefScribe, Event, Options, Placement, Result, SyncScribe, Target,
};
use roo_utils::{ClassId, Persistent, Ptr, Registry, RooRef, register_class};
use serde::{Deserialize, Serialize};

use super::values::{Shape, few, shape};
use super::{Folder, open, program, roo};

const JOBS: [(&str, [u32; 3]); 2] = [("first", [8, 9, 10]), ("second", [11, 12, 22])];
const STREAMS: [&str; 2] = ["Tag", "AOD"];

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Id(u32);
register_class!(Id);

impl Persistent for Id {
    type Transient = Self;
    const CLASS: ClassId = ClassId::new("FrozenIdR", 1);

    fn from_transient(id: &Self, _: &mut Registry) -> Self {
        id.clone()
    }

    fn transient(&self, _: &mut Registry) -> Self {
        self.clone()
    }
}

pub struct Node {
    pub number: u32,
    pub next: Ptr<Node>,
}

#[derive(Serialize, Deserialize)]
struct NodeR {
    number: u32,
    next: RooRef,
}
register_class!(NodeR);

impl Persistent for NodeR {
    type Transient = Node;
    const CLASS: ClassId = ClassId::new("FrozenNodeR", 1);

    fn from_transient(node: &Node, registry: &mut Registry) -> Self {
        Self { number: node.number, next: registry.reference(node.next) }
    }

    fn transient(&self, registry: &mut Registry) -> Node {
        Node { number: self.number, next: registry.pointer(self.next) }
    }
}

macro_rules! add_scribes {
    ($manager:ident.$add:ident) => {
        $manager.$add(SyncScribe::<Id>::new(Placement::new("Tag", "id")));
        $manager.$add(DefScribe::<Node>::new(Placement { split: false, ..Placement::new("Tag", "best") }));
        $manager.$add(ClonesVectorScribe::<Node>::new(Placement::new("AOD", "list")));
    };
}

fn fill(event: &mut Event, number: u32) -> Result<()> {
    event.begin(number.into());
    event.set_run(Some(u64::from(number) / 10 + 1));
    event.put("id", Id(number))?;
    let (list, node) = (event.pointers("list")?, |last, next| Node { number: number * 100 + last, next });
    event.put_list("list", [node(1, list.to(1)), node(2, Ptr::NULL)])?;
    match number % 3 {
        2 => Ok(()),
        at => event.put("best", node(99, list.to(at as usize))),
    }
}

/// All that `event` holds, with its references followed.
fn describe(event: &Event) -> String {
    let link = |node: &Node| match event.follow(node.next).unwrap() {
        Target::Object(next) => format!("{}>{}", node.number, next.number),
        Target::Null => format!("{}>null", node.number),
        Target::Unavailable => panic!("the reference of {} leads nowhere", node.number),
    };
    let links = Vec::from_iter(event.list("list").unwrap().iter().chain(event.get("best").ok()).map(link));
    format!("run {}, {:?}: {}", event.run().unwrap(), event.get::<Id>("id").unwrap(), links.join(" "))
}

fn record(job: &str) -> (String, Vec<Shape>) {
    (job.to_owned(), few(job.len() as u8, shape))
}

pub fn write(folder: &Folder) {
    for (job, numbers) in JOBS {
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        add_scribes!(manager.add_for_output);
        let open =
            |name| manager.open_output(name, folder.path(&format!("{job}-{name}")), &Options::default());
        let streams = STREAMS.map(open).map(Result::unwrap);
        for number in numbers {
            fill(&mut event, number).unwrap();
            streams.iter().for_each(|&stream| manager.convert_to_persistent(stream, &event).unwrap());
        }
        manager.records().job.program = program();
        manager.records().job.parameters = vec![("Job.name".to_owned(), job.to_owned())];
        manager.records().put(2, "made", &record(job)).unwrap();
        manager.close().unwrap();
    }
    folder.ok("merge first-Tag second-Tag -o links-tag.h5");
    folder.ok("merge first-AOD second-AOD -o links-aod.h5");
}

pub fn check(set: &Path) {
    let paths = ["links-tag.h5", "links-aod.h5"].map(|name| set.join(name));
    assert_eq!(roo("verify", &[&paths[0], &paths[1]]), "ok: 2 files\n");
    let (files, mut manager) = (paths.map(|path| open(&path)), ConversionManager::default());
    add_scribes!(manager.add_for_input);
    manager
        .open_input(files.iter().zip(STREAMS).map(|(file, name)| file.stream(name).unwrap()).collect())
        .unwrap();
    let (mut read, mut written) = (Event::default(), Event::default());
    for (number, entry) in JOBS.iter().flat_map(|(_, numbers)| *numbers).zip(0..) {
        manager.read_event(entry, &mut read).unwrap();
        fill(&mut written, number).unwrap();
        assert_eq!(describe(&read), describe(&written));
    }
    assert_eq!(describe(&read), "run 3, Id(22): 2201>2202 2202>null 2299>2202");

    files.iter().for_each(|file| manager.inherit_records(file).unwrap());
    assert_eq!(
        manager.records().get::<(String, Vec<Shape>)>(2, "made").unwrap(),
        JOBS.map(|(job, _)| record(job))
    );
    let [first, second, merge] = &files[0].history().unwrap()[..] else { panic!("not three jobs") };
    assert_eq!([&first.parameters[0].1, &second.parameters[0].1], ["first", "second"]);
    assert_eq!((&first.program, merge.inputs.join(" ")), (&program(), "first-Tag second-Tag".to_owned()));
}
