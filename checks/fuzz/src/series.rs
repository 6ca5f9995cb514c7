//! The input picks a type and values, which must read back, and then changes the elements that they were stored as.

use std::path::Path;

use arbitrary::Unstructured;
use hdf5_back::{Array, ArrayWriter, File, Layout, NewFile, Result, Series, Storage, Type};

use crate::values::{any_type, any_values, below, edge, read};
use crate::{forge, options};

pub fn read_altered(input: &[u8], layout: Layout) {
    // The changes come first, so that long values cannot use up their bytes.
    let (changes, rest) = input.split_at(input.len().min(16));
    let (changes, input) = (&mut Unstructured::new(changes), &mut Unstructured::new(rest));
    let (ty, len) = (any_type(input, 4), 1 + below(input, 6));
    let (values, absent) = (any_values(input, &ty, len), below(changes, 2) as u64);
    let storage = Storage { layout, chunk_bytes: [None, Some(16)][below(changes, 2)] };
    crate::with_scratch(|path| {
        write(path, &ty, storage, absent, &values).unwrap();
        let mut reader = open(path).and_then(|series| series.reader(&ty)).unwrap();
        let found = reader.read(absent..absent + len as u64).unwrap();
        assert_eq!(if reader.entry_type() == ty { &found } else { &found.children()[0] }, &values);
        drop(reader);

        let datasets = datasets(&forge::open(path));
        for _ in 0..3 {
            let Ok((dataset, bytes)) = changes.choose(&datasets) else { break };
            let (at, number, width) = (below(changes, 256), edge(changes), [8, 4, 1][below(changes, 3)]);
            let mut at = Some(at * width % bytes);
            forge::alter(path, dataset, |chunk| {
                let Some(start) = at else { return };
                chunk.iter_mut().skip(start).zip(&number.to_le_bytes()[..width]).for_each(|(a, b)| *a = *b);
                at = start.checked_sub(chunk.len());
            });
        }
        let series = open(path).unwrap();
        read(&series).ok();
        let copy = NewFile::create(path.with_extension("copy"), &options()).unwrap();
        let group = copy.root().create_group("series", "s").unwrap();
        ArrayWriter::create(group, ty.clone(), storage).unwrap().copy_all(&series).ok();
    });
}

fn write(path: &Path, ty: &Type, storage: Storage, absent: u64, values: &Array) -> Result<()> {
    let file = NewFile::create(path, &options())?;
    let mut writer = ArrayWriter::create(file.root().create_group("series", "s")?, ty.clone(), storage)?;
    (0..absent).try_for_each(|_| writer.push_absent())?;
    writer.append(values)?;
    writer.finish()?;
    file.close()
}

fn open(path: &Path) -> Result<Series> {
    Series::open(File::open(path, &options())?.root().group("series", "s")?)
}

/// The path and size of each dataset below `group` that has Fletcher's checksum.
fn datasets(group: &hdf5::Group) -> Vec<(String, usize)> {
    let own = group.datasets().unwrap().into_iter();
    let own = own.filter(|dataset| dataset.filters() == [hdf5::filters::Filter::Fletcher32]);
    let own = own.map(|dataset| (dataset.name(), dataset.size() * dataset.dtype().unwrap().size()));
    own.chain(group.groups().unwrap().iter().flat_map(datasets)).collect()
}
