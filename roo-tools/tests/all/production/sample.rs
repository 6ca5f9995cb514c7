//! Events with a reference from one stream into another, an unsplit branch, and a branch that is at times absent.

use hdf5_back::{Storage, Type};
use roo_scribes::store::{BranchClass, NewEventFile, Records, Shape};
use roo_scribes::{
    ClonesScribe, ConversionManager, DefScribe, Event, EventFile, Options, Placement, SyncScribe, Target,
};
use roo_utils::{ClassId, Origin, Persistent, Ptr, Registry, RooRef, register_class};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Folder;

pub const STREAMS: [&str; 3] = ["Tag", "AOD", "Truth"];

/// A class that is its own persistent form.
macro_rules! plain {
    ($name:ident { $($field:ident: $ty:ty),* } $(, $more:ident)?) => {
        #[derive(Clone, Debug, Serialize, Deserialize $(, $more)?)]
        struct $name { $($field: $ty),* }
        register_class!($name);

        impl Persistent for $name {
            type Transient = Self;
            const CLASS: ClassId = ClassId::new(stringify!($name), 1);

            fn from_transient(it: &Self, _: &mut Registry) -> Self { it.clone() }
            fn transient(&self, _: &mut Registry) -> Self { self.clone() }
        }
    };
}

plain!(Id { event: u64 }, Hash);
plain!(Tag { third: u8 });
plain!(Note { text: String });
plain!(Particle { energy: f64, names: Vec<Option<String>> });

struct Track {
    px: f64,
    truth: Ptr<Particle>,
}

#[derive(Serialize, Deserialize)]
struct TrackR {
    px: f64,
    truth: RooRef,
}
register_class!(TrackR);

impl Persistent for TrackR {
    type Transient = Track;
    const CLASS: ClassId = ClassId::new("TrackR", 1);

    fn from_transient(track: &Track, registry: &mut Registry) -> Self {
        Self { px: track.px, truth: registry.reference(track.truth) }
    }

    fn transient(&self, registry: &mut Registry) -> Track {
        Track { px: self.px, truth: registry.pointer(self.truth) }
    }
}

macro_rules! add_scribes {
    ($manager:ident.$add:ident) => {
        $manager.$add(SyncScribe::<Id>::new(Placement::new("Tag", "id")));
        $manager.$add(DefScribe::<Tag>::new(Placement::new("Tag", "tag")));
        $manager.$add(ClonesScribe::<Track>::new(Placement::new("AOD", "tracks")));
        $manager.$add(DefScribe::<Note>::new(Placement { split: false, ..Placement::new("AOD", "note") }));
        $manager.$add(ClonesScribe::<Particle>::new(Placement::new("Truth", "particles")));
    };
}

/// An event with this number has so many tracks that their columns are copied chunk by chunk.
pub const LARGE: u64 = 1001;

fn fill(event: &mut Event, number: u64) -> roo_scribes::Result<()> {
    event.begin(number);
    event.set_run(Some(7 + number / 10));
    event.put("id", Id { event: number })?;
    event.put("tag", Tag { third: (number % 3) as u8 })?;
    event.put("note", Note { text: format!("run {}", number / 10) })?;
    let particle =
        |at| Particle { energy: (number * 10 + at) as f64, names: vec![None, Some(format!("π{number}"))] };
    event.put_list("particles", (0..2 + number % 2).map(particle))?;
    let particles = event.pointers::<Particle>("particles")?;
    let track = |at: u64| Track {
        px: ((number << 20) + at + 1) as f64,
        truth: if at == 1 { Ptr::NULL } else { particles.to(((number + at) % 2) as usize) },
    };
    let tracks = if number % 1000 == 1 && number >= LARGE { 40_000 } else { number % 4 };
    if number % 5 == 3 { Ok(()) } else { event.put_list("tracks", (0..tracks).map(track)) }
}

impl Folder {
    /// One job that writes all streams to `name`, or to a file each if `name` holds a `*`.
    pub fn produce(&self, name: &str, events: impl IntoIterator<Item = u64>) {
        self.produce_with(name, events, &Options::default(), |_, _| true);
    }

    /// `keep` says which stream gets which event.
    pub fn produce_with(
        &self,
        name: &str,
        events: impl IntoIterator<Item = u64>,
        options: &Options,
        keep: impl Fn(&str, u64) -> bool,
    ) {
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        add_scribes!(manager.add_for_output);
        let streams = STREAMS.map(|stream| {
            (stream, manager.open_output(stream, self.path(&name.replace('*', stream)), options).unwrap())
        });
        for number in events {
            fill(&mut event, number).unwrap();
            for (_, stream) in streams.iter().filter(|(stream, _)| keep(stream, number)) {
                manager.convert_to_persistent(*stream, &event).unwrap();
            }
        }
        manager.records().put(7, "file", &name.to_owned()).unwrap();
        manager.close().unwrap();
    }

    /// A line for each event of `name`, with every reference followed.
    pub fn read(&self, name: &str) -> Vec<String> {
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        add_scribes!(manager.add_for_input);
        let streams = STREAMS.map(|stream| self.open(&name.replace('*', stream)).stream(stream).unwrap());
        manager.open_input(streams.to_vec()).unwrap();
        let describe = |entry| {
            manager.read_event(entry, &mut event).unwrap();
            let follow = |track: &Track| match event.follow(track.truth).unwrap() {
                Target::Object(particle) => (track.px, particle.energy),
                Target::Null => (track.px, -1.0),
                Target::Unavailable => (track.px, -2.0),
            };
            let tracks =
                event.list::<Track>("tracks").ok().map(|tracks| Vec::from_iter(tracks.iter().map(follow)));
            let (id, tag, note) =
                (event.get::<Id>("id").ok(), event.get::<Tag>("tag").ok(), event.get::<Note>("note").ok());
            format!(
                "{:?} {id:?} {tag:?} {note:?} {tracks:?} {:?}",
                event.run(),
                event.list::<Particle>("particles").ok()
            )
        };
        (0..streams[0].entries()).map(describe).collect()
    }

    pub fn open(&self, name: &str) -> EventFile {
        EventFile::open(self.path(name), &Options::default()).unwrap()
    }

    /// Writes the stream `S` with the one branch `b`, of a class or not. References in it lead into itself.
    pub fn write_branch<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        version: Option<u32>,
        values: &[T],
    ) {
        self.write_as(name, version, Type::of::<T>().unwrap(), values);
    }

    /// Like [`write_branch`](Self::write_branch), but says that the values are of a `ty` with the same buffers.
    pub fn write_as<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        version: Option<u32>,
        ty: Type,
        values: &[T],
    ) {
        let mut file = NewEventFile::create(self.path(name), &Options::default()).unwrap();
        let mut stream = file.create_stream("S").unwrap();
        let class = version.map(|version| BranchClass {
            id: ClassId::new("Hit", version),
            shape: Shape::List,
            bits: [].into(),
        });
        let (mut branch, origin) =
            (stream.create_branch("b", ty, Storage::default(), class).unwrap(), Origin::new("b"));
        branch.set_origins(&origin, &[Some(origin.clone())]);
        let mut array = hdf5_back::Array::new(&Type::of::<T>().unwrap());
        array.push_all(values).unwrap();
        branch.writer().append(&array).unwrap();
        stream.add_entries(values.len() as u64, None);
        stream.finish([branch]).unwrap();
        file.seal(&Records::default()).unwrap().publish().unwrap();
    }
}
