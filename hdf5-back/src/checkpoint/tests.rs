use std::fs;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Mark {
    Number(u16),
    Words(Vec<String>),
}

type Entry = (u64, Option<f32>, Vec<Mark>);

/// The first absent entry comes late, so that a mask is made after some checkpoints and before others.
fn entry(number: u64) -> Option<Entry> {
    let noise = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mark = |at| match (noise >> (8 * at)) % 3 {
        0 => Mark::Number(noise as u16),
        count => Mark::Words((0..count).map(|_| format!("word {}", number % 700)).collect()),
    };
    (number < 900 || !number.is_multiple_of(5)).then(|| {
        (noise, (!number.is_multiple_of(3)).then_some(number as f32), (0..number % 4).map(mark).collect())
    })
}

struct Writing {
    series: [ArrayWriter; 2],
    file: NewFile,
}

impl Writing {
    fn start(path: &Path, compression: Compression) -> Self {
        let file =
            NewFile::create(path, &Options { compression, pool: Pool::new(2), replace: false }).unwrap();
        let series = [("split", Layout::Columns), ("unsplit", Layout::Rows)].map(|(name, layout)| {
            let group = file.root().create_group("series", name).unwrap();
            ArrayWriter::create(
                group,
                Type::of::<Entry>().unwrap(),
                Storage { layout, chunk_bytes: Some(2048) },
            )
            .unwrap()
        });
        Self { series, file }
    }

    fn add(&mut self, numbers: Range<u64>) {
        for series in &mut self.series {
            for number in numbers.clone() {
                match entry(number) {
                    Some(entry) => series.push_with(|array| array.push(&entry)).unwrap(),
                    None => series.push_absent().unwrap(),
                }
            }
        }
    }

    fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.file.track(snapshot)?;
        self.series.iter_mut().try_for_each(|series| series.track(snapshot))
    }

    fn save(&mut self, checkpoint: &mut Checkpoint) {
        let mut snapshot = Snapshot::saving();
        self.track(&mut snapshot).unwrap();
        checkpoint.save(snapshot).and_then(|()| checkpoint.wait()).unwrap();
    }

    fn seal(self) -> Result<SealedFile> {
        self.series.into_iter().try_for_each(ArrayWriter::finish)?;
        self.file.seal()
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn link_in(folder: &Path) -> PathBuf {
    let links = Vec::from_iter(files_in(folder).into_iter().filter(|it| super::Tag::of(it).is_some()));
    assert_eq!(links.len(), 1, "{links:?}");
    links[0].clone()
}

#[test]
fn a_file_is_the_same_after_any_number_of_restarts_and_needs_none_of_its_old_structure() {
    for compression in [Compression::Zstd, Compression::Deflate, Compression::None] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("data.h5");
        let mut done = 0;
        for end in [0, 1, 256, 800, 1500, 1500, 2500, 3000] {
            let (mut writing, mut checkpoint) = (Writing::start(&path, compression), Checkpoint::of([&path]));
            if let Some(mut snapshot) = checkpoint.load().unwrap() {
                writing.track(&mut snapshot).unwrap();
            }
            writing.add(done..end);
            done = end;
            if end == 3000 {
                writing.seal().unwrap().publish().unwrap();
                checkpoint.discard().unwrap();
                break;
            }
            writing.save(&mut checkpoint);
            writing.add(9000..9300);
            drop(writing);
            fs::File::options()
                .write(true)
                .open(link_in(folder.path()))
                .unwrap()
                .write_all_at(&[0; 200], 0)
                .unwrap();
        }
        assert_eq!(files_in(folder.path()), std::slice::from_ref(&path));
        let file = File::open(&path, &Options::default()).unwrap();
        for name in ["split", "unsplit"] {
            let mut entries = Reader::<Entry>::open(file.root(), name).unwrap();
            assert_eq!(entries.entries(), 3000);
            (0..3000).for_each(|number| assert_eq!(entries.get(number).unwrap(), entry(number)));
        }
    }
}

#[test]
fn damage_to_a_checkpoint_or_to_its_chunks_is_found_before_anything_is_published() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    let (mut writing, mut checkpoint) = (Writing::start(&path, Compression::Zstd), Checkpoint::of([&path]));
    writing.add(0..3000);
    writing.save(&mut checkpoint);
    drop(writing);

    let link = link_in(folder.path());
    fs::write(&link, Vec::from_iter(fs::read(&link).unwrap().into_iter().map(|byte| byte & !16))).unwrap();
    let mut writing = Writing::start(&path, Compression::Zstd);
    let restored = writing.track(&mut checkpoint.load().unwrap().unwrap());
    let error = restored.and_then(|()| writing.seal()).err().unwrap();
    assert!(
        error.kind() == ErrorKind::Damaged && error.to_string().contains("data.h5.checkpoint-"),
        "{error}"
    );

    let mut bytes = fs::read(checkpoint.path()).unwrap();
    bytes[100] ^= 1;
    fs::write(checkpoint.path(), bytes).unwrap();
    assert!(checkpoint.load().err().unwrap().to_string().ends_with("data.h5.checkpoint: wrong checksum"));
}

#[test]
fn a_publication_that_was_cut_short_is_completed() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    let mut files = Vec::from_iter(paths.iter().map(|path| {
        let file = PartialFile::create(path, false).unwrap();
        file.file().write_all_at(path.as_os_str().as_encoded_bytes(), 0).unwrap();
        file.seal().unwrap()
    }));
    let mut snapshot = Snapshot::saving();
    snapshot.track_sealed(&mut files, 1, false).unwrap();
    Checkpoint::of(&paths).save(snapshot).unwrap();
    files.remove(0).publish().unwrap();
    files.clear();

    let mut checkpoint = Checkpoint::of(&paths);
    checkpoint.load().unwrap().unwrap().track_sealed(&mut files, 0, false).unwrap();
    assert_eq!(Vec::from_iter(files.iter().map(SealedFile::target)), [&paths[1]]);
    SealedFile::publish_all(files).and_then(|()| checkpoint.discard()).unwrap();
    assert_eq!(files_in(folder.path()).len(), 2);
    paths.iter().for_each(|path| assert_eq!(Path::new(&fs::read_to_string(path).unwrap()), path));
}

#[test]
fn the_size_of_a_file_is_known_before_it_is_finished() {
    for compression in [Compression::Zstd, Compression::None] {
        let folder = tempfile::tempdir().unwrap();
        let mut writing = Writing::start(&folder.path().join("data.h5"), compression);
        writing.add(0..12_000);
        let estimate = Snapshot::measure(|snapshot| writing.track(snapshot)).unwrap();
        let size = writing.seal().unwrap().bytes();
        assert!(estimate.abs_diff(size) < size / 50, "{estimate} for {size}");
    }
}

#[test]
fn another_file_of_its_name_is_neither_replaced_nor_removed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    let (mut writing, mut checkpoint) = (Writing::start(&path, Compression::Zstd), Checkpoint::of([&path]));
    fs::write(checkpoint.path(), "a model's weights").unwrap();
    writing.save(&mut checkpoint);
    checkpoint.discard().unwrap();
    assert_eq!(fs::read_to_string(checkpoint.path()).unwrap(), "a model's weights");
}
