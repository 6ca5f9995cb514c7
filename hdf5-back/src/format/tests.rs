//! The HDF5 library writes each form of each structure, and what it reads back is the reference.

use std::path::Path;

use hdf5::dataset::{AllocTime, ChunkOpts, Layout};
use hdf5::file::LibraryVersion;
use hdf5::plist::file_create::{
    AttrCreationOrder, FileCreateBuilder, SharedMessageIndex, SharedMessageType, Sizeof, SizeofInfo,
};
use hdf5::plist::group_create::LinkCreationOrder;
use hdf5::types::VarLenUnicode;
use hdf5::{DatasetBuilder, LocationType};

use crate::chunks::{ChunkReader, Element, Segments};
use crate::{ErrorKind, File, Group, Options, Result, Scalar, sys};

type Setting = fn(&mut FileCreateBuilder) -> &mut FileCreateBuilder;

fn create(path: &Path, oldest: LibraryVersion, setting: Setting) -> hdf5::File {
    let mut builder = hdf5::File::with_options();
    builder.fapl().libver_bounds(oldest, LibraryVersion::V110);
    setting(builder.fcpl());
    builder.create(path).unwrap()
}

fn numbers(len: u32) -> Vec<u32> {
    (1..=len).map(|number| number.wrapping_mul(2_654_435_761)).collect()
}

fn fill(file: &hdf5::File, oldest: LibraryVersion) {
    let add = |name: &str, len, builder: DatasetBuilder| {
        drop(builder.with_data(&numbers(len)).create(name).unwrap())
    };
    let plain = || file.new_dataset_builder();
    add("empty", 0, plain());
    add("compact", 50, plain().layout(Layout::Compact));
    add("contiguous", 70_000, plain());
    add("single", 50, plain().chunk(50));
    add("single, filtered", 50, plain().chunk(50).shuffle().deflate(1).fletcher32());
    add("checksum first", 50, plain().chunk(7).fletcher32().deflate(1));
    add("implicit", 50, plain().chunk(7).alloc_time(Some(AllocTime::Early)));
    add("fixed", 50, plain().chunk(7).deflate(1));
    add("fixed, in pages", 2500, plain().chunk(1));
    if oldest == LibraryVersion::V110 {
        add("plain end", 50, plain().chunk(7).deflate(1).chunk_opts(ChunkOpts::DONT_FILTER_PARTIAL_CHUNKS));
    }
    file.new_dataset::<u32>()
        .chunk(4)
        .fletcher32()
        .shape(9..)
        .create("zeros")
        .unwrap()
        .write_raw(&[0; 9])
        .unwrap();
    file.new_dataset::<u32>()
        .chunk(2)
        .deflate(1)
        .shape(1201..)
        .create("growing")
        .unwrap()
        .write_raw(&numbers(1201))
        .unwrap();

    let group = file.create_group("a/b").unwrap();
    group.link_soft("/compact", "absolute").unwrap();
    file.link_soft("a/b", "relative").unwrap();
    // So many long names need a table inside the heap's table.
    let many = file.create_group("many").unwrap();
    (0..1500).for_each(|number| many.link_hard("/single", &format!("{number}é{}", "n".repeat(400))).unwrap());
    for (group, count) in [(&group, 3), (&many, 40)] {
        for number in 0..count {
            sys::write_text(group, &format!("text{number}"), &"é!".repeat(1 + 50 * number)).unwrap();
            group
                .new_attr_builder()
                .with_data(&[-5, number as i16])
                .create(&*format!("integers{number}"))
                .unwrap();
        }
        let text: VarLenUnicode = "in the héap".parse().unwrap();
        group.new_attr::<VarLenUnicode>().create("free").unwrap().write_scalar(&text).unwrap();
    }
    if oldest != LibraryVersion::Earliest {
        sys::write_text(&many, "text, huge", &"é!".repeat(30_000)).unwrap();
    }
}

fn read(group: &Group, name: &str) -> Result<Vec<u32>> {
    let (mut reader, mut values) =
        (ChunkReader::open(group, &Segments::default(), name, Element::Scalar(Scalar::U32))?, Vec::new());
    reader.read(0..reader.len(), &mut values).map(|()| values)
}

fn compare(ours: &Group, theirs: &hdf5::Group) {
    let (mut names, object) = (theirs.member_names().unwrap(), ours.object().unwrap());
    names.sort();
    assert_eq!(ours.members().unwrap(), names);
    for name in names.iter().step_by(names.len() / 50 + 1) {
        if theirs.loc_type_by_name(name).unwrap() == LocationType::Group {
            compare(&ours.group("group", name).unwrap(), &theirs.group(name).unwrap());
            continue;
        }
        let dataset = theirs.dataset(name).unwrap();
        assert!(read(ours, name).unwrap() == dataset.read_raw::<u32>().unwrap(), "{name}");
        assert_eq!(ours.dataset(name).unwrap().stored_bytes().unwrap(), dataset.storage_size(), "{name}");
    }
    assert_eq!(object.attributes().unwrap().len(), theirs.attr_names().unwrap().len());
    assert!(object.attribute("text").unwrap().is_none());
    for name in theirs.attr_names().unwrap() {
        let (found, known) = (object.attribute(&name).unwrap().unwrap(), theirs.attr(&name).unwrap());
        match &name[..4] {
            "text" => {
                assert_eq!(*found.text().unwrap(), *"é!".repeat(known.dtype().unwrap().size() / 3).as_bytes())
            }
            "free" => {
                assert_eq!(*found.text().unwrap(), *known.read_scalar::<VarLenUnicode>().unwrap().as_bytes())
            }
            _ => assert_eq!(found.integers::<i16>().unwrap(), known.read_raw::<i16>().unwrap()),
        }
    }
}

fn compare_file(path: &Path) {
    compare(File::open(path, &Options::default()).unwrap().root(), &hdf5::File::open(path).unwrap());
}

#[test]
fn every_form_reads_as_the_library_reads_it() {
    use LibraryVersion::{Earliest, V18, V110};
    let narrow: Setting =
        |file| file.sizes(SizeofInfo { sizeof_addr: Sizeof::Bytes4, sizeof_size: Sizeof::Bytes4 });
    let settings: [(_, Setting); 7] = [
        (Earliest, |file| file),
        (Earliest, |file| file.userblock(2048).istore_k(3).sym_k(2, 2)),
        (Earliest, narrow),
        (V18, |file| {
            file.attr_creation_order(AttrCreationOrder::Indexed)
                .link_creation_order(LinkCreationOrder::Indexed)
                .attr_phase_change(2, 1)
        }),
        (V110, |file| file.userblock(512)),
        (V110, |file| file.sizes(SizeofInfo { sizeof_addr: Sizeof::Bytes4, sizeof_size: Sizeof::Bytes8 })),
        (V110, |file| {
            file.shared_mesg_indexes(&[SharedMessageIndex {
                message_types: SharedMessageType::ALL,
                min_message_size: 1,
            }])
        }),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (number, (oldest, setting)) in settings.into_iter().enumerate() {
        let path = folder.path().join(number.to_string());
        fill(&create(&path, oldest, setting), oldest);
        println!("setting {number}");
        compare_file(&path);
    }
}

/// The data blocks of an extensible array have pages from about the 131,000th chunk on.
#[test]
fn far_chunks_are_found_and_one_that_was_never_written_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (path, written) =
        (folder.path().join("far.h5"), [0, 3, 4, 19, 20, 243, 244, 131_059, 131_060, 132_500, 400_000]);
    let file = create(&path, LibraryVersion::V110, |file| file);
    let dataset = file.new_dataset::<u32>().chunk(1).shape(500_000..).create("far").unwrap();
    let list = sys::ChunkedList::new(dataset).unwrap().unwrap();
    written.iter().for_each(|&number| list.write(number, 0, &(number as u32 + 7).to_le_bytes()).unwrap());
    drop((list, file));

    let dataset = File::open(&path, &Options::default()).unwrap().root().dataset("far").unwrap();
    let mut bytes = Vec::new();
    for number in written {
        dataset.fetch(number, &mut bytes).unwrap();
        assert_eq!(bytes, (number as u32 + 7).to_le_bytes());
    }
    for number in [1, 5, 60, 5000, 131_061, 133_200, 398_000, 401_000, 499_999] {
        assert_eq!(dataset.fetch(number, &mut bytes).unwrap_err().to_string(), "the chunk is missing");
    }
}

#[test]
fn links_lead_into_other_files_but_not_in_a_circle() {
    let folder = tempfile::tempdir().unwrap();
    let [near, far] = ["near.h5", "far.h5"]
        .map(|name| create(&folder.path().join(name), LibraryVersion::V110, |file| file));
    far.create_group("inner").unwrap().new_dataset_builder().with_data(&numbers(5)).create("data").unwrap();
    near.link_external("/elsewhere/far.h5", "/inner", "moved").unwrap();
    near.link_external("near.h5", "/round", "round").unwrap();
    near.link_soft("/circle", "circle").unwrap();
    near.link_soft("/nothing", "dangling").unwrap();
    drop((near, far));

    let root = File::open(folder.path().join("near.h5"), &Options::default()).unwrap().root().clone();
    let moved = root.group("group", "moved").unwrap();
    assert_eq!((moved.path().as_str(), read(&moved, "data").unwrap()), ("/inner", numbers(5)));
    for (name, cause) in
        [("round", "in a circle"), ("circle", "in a circle"), ("dangling", "/nothing, which is not there")]
    {
        assert!(root.group("group", name).err().unwrap().to_string().ends_with(cause));
    }
}

/// Taken as they are, the bytes of these would be other numbers.
#[test]
fn a_column_of_another_type_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("types.h5");
    let file = create(&path, LibraryVersion::Earliest, |file| file);
    file.new_dataset_builder().with_data(&[1.5f32]).create("float").unwrap();
    file.new_dataset_builder().with_data(&[-1i32]).create("signed").unwrap();
    file.new_dataset_builder().with_data(&[1u32]).create("big-endian").unwrap();
    file.new_dataset::<u32>().shape((2, 2)).create("grid").unwrap();
    drop(file);
    let mut bytes = std::fs::read(&path).unwrap();
    let unsigned = bytes.windows(12).position(|bytes| bytes == b"\x10\0\0\0\x04\0\0\0\0\0\x20\0").unwrap();
    bytes[unsigned + 1] |= 1;
    let file = File::from_source(bytes, "types", &Options::default()).unwrap();
    for name in file.root().members().unwrap() {
        let error = read(file.root(), &name).unwrap_err();
        assert!(error.kind() == ErrorKind::Damaged && error.to_string().contains("not a list"), "{error}");
    }
}
