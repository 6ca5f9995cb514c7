//! Merges Cyclus databases, as if their simulations had been run into one file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use hdf5_back::{
    Array, Column, Context, Field, File, Hdf5Back, Mode, Options, QueryableBackend, RecBackend, Rows, Type,
    Uuid,
};

use crate::{ErrorKind, Output, Reading, Result};

/// The column that names the simulation in every table.
const SIM_ID: &str = "SimId";

/// The table that gives Cyclus's version, on which the type ids of the others depend.
const INFO: &str = "Info";

pub(super) fn merge(inputs: &[PathBuf], reading: &Reading, output: &Output) -> Result<()> {
    if output.compression.is_some() {
        return Err(ErrorKind::Invalid.because("--compression is for event files; Cyclus reads only deflate"));
    }
    let options = &reading.options;
    let (mut schemas, mut simulations, mut rows) = (BTreeMap::new(), HashMap::new(), 0);
    for path in inputs {
        let (input, mut ids) = (open(path, options)?, BTreeSet::new());
        for table in input.tables()? {
            let columns = input.schema(&table)?;
            rows += input.size(&table)?.0;
            add_simulations(&input, &table, &columns, &mut ids)?;
            let (first, model) = schemas.entry(table.clone()).or_insert_with(|| (path, columns.clone()));
            compare(model, &columns)
                .at(|| format!("{} and {} differ in table {table}", first.display(), path.display()))?;
        }
        for id in ids {
            if let Some(earlier) = simulations.insert(id, path) {
                let (earlier, path) = (earlier.display(), path.display());
                let cause = format!(
                    "{earlier} and {path} both hold the simulation {id}, whose rows would count twice"
                );
                return Err(ErrorKind::Mismatch.because(cause));
            }
        }
    }

    let (mut output, mut done) = (Hdf5Back::new(&output.path, Mode::Create, options.pool.clone())?, 0);
    let mut advance = |more| {
        done += more;
        reading.report(done, rows)
    };
    let copied = inputs.iter().try_for_each(|path| copy(&open(path, options)?, &mut output, &mut advance));
    copied.inspect_err(|_| output.abandon())?;
    output.close()
}

fn open(path: &Path, options: &Options) -> Result<Hdf5Back> {
    let (file, back) = (File::open(path, options)?, Hdf5Back::new(path, Mode::Read, options.pool.clone())?);
    let cause = if file.format().is_some() {
        "roo's files cannot be merged with Cyclus databases"
    } else if back.tables()?.is_empty() && !file.root().members()?.is_empty() {
        "neither a roo event file nor a Cyclus database"
    } else {
        return Ok(back);
    };
    Err(ErrorKind::Unsupported.because(cause).at(path.display()))
}

fn add_simulations(
    input: &Hdf5Back,
    table: &str,
    columns: &[Column],
    ids: &mut BTreeSet<Uuid>,
) -> Result<()> {
    if columns.iter().any(|column| column.name == SIM_ID && column.ty == Type::Uuid) {
        for rows in input.scan(table, Some(&[SIM_ID]), &[])? {
            let rows = rows?;
            for row in 0..rows.len() {
                ids.insert(rows.array().children()[0].get(row)?);
            }
        }
    }
    Ok(())
}

/// Shapes must agree too, because a value may not fit a smaller one.
fn compare(ours: &[Column], theirs: &[Column]) -> Result<()> {
    let describe = |columns: &[Column], name: &str| match columns.iter().find(|column| column.name == name) {
        Some(Column { ty, shape, .. }) if shape.iter().any(|&slot| slot > 0) => {
            format!("{ty} of shape {shape:?}")
        }
        Some(column) => column.ty.to_string(),
        None => "missing".to_owned(),
    };
    ours.iter().chain(theirs).try_for_each(|Column { name, .. }| {
        let (ours, theirs) = (describe(ours, name), describe(theirs, name));
        let cause = || format!("it is {ours} in the first, but {theirs} in the second");
        (ours == theirs)
            .then_some(())
            .ok_or_else(|| ErrorKind::Mismatch.because(cause()).at(format!("column {name}")))
    })
}

fn copy(input: &Hdf5Back, output: &mut Hdf5Back, mut advance: impl FnMut(u64) -> Result<()>) -> Result<()> {
    let mut tables = input.tables()?;
    tables.sort_by_key(|table| table != INFO);
    for table in tables {
        // A table without rows is kept too.
        let columns = input.schema(&table)?;
        let row = Type::Struct(columns.iter().map(|it| Field::new(&it.name, it.ty.clone())).collect());
        output.notify(&[Rows::new(&table, columns, Array::new(&row))?])?;
        for rows in input.scan(&table, None, &[])? {
            let rows = [rows?];
            output.notify(&rows)?;
            advance(rows[0].len() as u64)?;
        }
        if table == INFO {
            output.flush()?;
        }
    }
    Ok(())
}
