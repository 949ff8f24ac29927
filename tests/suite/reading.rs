//! Calling the readers on given bytes, with flags as on the command line.

use std::io::Write;
use std::path::Path;

use clap::{Args, Command, FromArgMatches, ValueEnum};
use mst_cluster::{
    Advice, Error, Graph, Labels, Metric, Points, ReadOptions, Result, Value, internal,
};

use crate::support::Folder;

/// `arguments` are a file name and flags. Without a `metric`, not even `None`, a graph is read.
/// Whenever the reader stops, its advice is pasted, and must not lead to the same cause again.
fn read<T>(
    arguments: &str,
    content: &[u8],
    metric: Option<Option<Metric>>,
    reader: impl Fn(&Path, &ReadOptions) -> Result<T>,
) -> Result<T> {
    let words: Vec<_> = arguments.split_whitespace().map(String::from).collect();
    let options = |more: &[String]| {
        let command = ReadOptions::augment_args(Command::new("read")).args_override_self(true);
        ReadOptions::from_arg_matches(
            &command.try_get_matches_from(words.iter().chain(more)).unwrap(),
        )
        .unwrap()
    };
    let folder = Folder::with(&words[0], content);
    let path = folder.path(&words[0]);
    let outcome = reader(&path, &options(&[]));
    let message = outcome.as_ref().err().map(Error::message).unwrap_or_default();
    let is_complete =
        |it: &&Advice| it.verb == "give" && it.settings.iter().all(|it| it.1 != Value::Any);
    for advice in message.advice.iter().filter(is_complete) {
        let (mut flags, mut metric) = (Vec::new(), metric);
        for (key, value) in &advice.settings {
            let (flag, text) = (
                format!("--{}", key.replace('_', "-")),
                match value {
                    Value::Bool(value) => value.to_string(),
                    Value::Number(value) => value.to_string(),
                    Value::Literal(text) => text.to_string(),
                    Value::Text(text) => text.clone(),
                    Value::List(texts) => texts.join(","),
                    Value::Any => unreachable!(),
                },
            );
            match *key {
                "points" => metric = Some(None),
                "metric" => metric = Some(Some(Metric::from_str(&text, false).unwrap())),
                "decimal_comma" => flags.push(flag),
                _ => flags.push(format!("{flag}={text}")),
            }
        }
        let error = match metric {
            Some(metric) => Points::read(&path, &options(&flags), metric).err(),
            None => Graph::read(&path, &options(&flags)).err(),
        };
        assert!(!matches!(error, Some(Error::Usage(_))), "{flags:?} do not apply after: {message}");
        assert_ne!(
            error.map(|it| it.message().text).as_ref(),
            Some(&message.text),
            "{flags:?} are no help"
        );
    }
    outcome
}

pub fn read_graph(arguments: &str, content: impl AsRef<[u8]>) -> Result<Graph<'static>> {
    read(arguments, content.as_ref(), None, |path, options| Graph::read(path, options))
}

pub fn read_points(arguments: &str, content: impl AsRef<[u8]>) -> Result<Points<'static>> {
    read_under(None, arguments, content)
}

pub fn read_under(
    metric: Option<Metric>,
    arguments: &str,
    content: impl AsRef<[u8]>,
) -> Result<Points<'static>> {
    read(arguments, content.as_ref(), Some(metric), |path, options| {
        Points::read(path, options, metric)
    })
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, mentions: &[&str]) {
    let message = internal::with_flags(&outcome.expect_err(&mentions.join(", ")).message());
    for mention in mentions {
        assert!(message.contains(mention), "`{mention}` is not in: {message}");
    }
}

pub fn label(labels: &Labels, vertex: u32) -> String {
    match labels {
        Labels::Consecutive { first_id } => (first_id + i64::from(vertex)).to_string(),
        Labels::Integers(ids) => ids[vertex as usize].to_string(),
        Labels::Names(names) => names[vertex as usize].clone(),
    }
}

pub fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// The same text as other systems and editors save it.
pub fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        text.into(),
        text.trim_end().into(),
        format!("{text}\n\n").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace('\n', " \n").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

/// The same comma-separated table, whose only points are decimal ones, in other dialects.
pub fn table_forms(table: &str) -> Vec<Vec<u8>> {
    let each_line = |change: &dyn Fn(&str) -> String| table.lines().map(change).collect::<String>();
    let dialects = [
        table.replace(',', "\t"),
        table.replace(',', "  "),
        table.replace(',', ", "),
        table.replace(',', ";"),
        table.replace(',', ";").replace('.', ","),
        table.replace(',', "\t").replace('.', ","),
        table.replace(',', " ").replace('.', ","),
        format!("sep=|\n{}", table.replace(',', "|")),
        format!("# Exported today\n% by someone\n{table}# The end\n"),
        format!("Survey results,,\n,,\n{table},,\n,,\n"),
        format!("Survey results for the year 2020\n\n{}", table.replace(',', " ")),
        each_line(&|line| format!("{line},\n")),
        each_line(&|line| format!("{line}\n \n")),
        each_line(&|line| format!("\"{}\"\n", line.replace(',', "\",\""))),
        each_line(&|line| format!("\"{}\"\n", line.replace(',', "\" , \"").replace('.', ","))),
    ];
    dialects.iter().flat_map(|text| saved_forms(text)).chain(saved_forms(table)).collect()
}

pub fn npy(descr: &str, shape: &str, is_fortran: bool, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}  \n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// The bytes of an HDF5 file that `fill` made.
pub fn hdf5_file(fill: impl FnOnce(&hdf5::File)) -> Vec<u8> {
    let folder = Folder::new();
    fill(&hdf5::File::create(folder.path("made.h5")).unwrap());
    std::fs::read(folder.path("made.h5")).unwrap()
}

pub fn put<T: hdf5::H5Type>(file: &hdf5::File, name: &str, shape: &[usize], values: &[T]) {
    file.new_dataset::<T>().shape(shape).create(name).unwrap().write_raw(values).unwrap();
}
