//! Listings of nodes and of edges as GraphML.

use std::borrow::Cow;

use crate::io::listing::{Column, Listing, Value};
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::message::quoted;
use crate::progress::Progress;
use crate::{Error, Result};

/// The nodes' first column is their distinct names, and the edges' first two are their ends.
pub fn write<'a>(
    nodes: &Listing<'a>,
    edges: &Listing<'a>,
    is_directed: bool,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let is_forbidden = |letter: char| {
        letter < ' ' && !"\t\n\r".contains(letter) || matches!(letter, '\u{fffe}' | '\u{ffff}')
    };
    let check = |value: Value| match value {
        Value::Text(text) if text.contains(is_forbidden) => {
            let cause =
                format!("XML cannot hold the control character in the name {}", quoted(text));
            Err(Error::refused(cause + "; write .csv or .parquet instead"))
        }
        _ => Ok(()),
    };
    for listing in [nodes, edges] {
        for column in &listing.columns {
            check(Value::Text(&column.name))?;
            if let Value::Text(_) = column.example {
                (0..listing.rows).try_for_each(|row| check((column.value)(row)))?;
            }
        }
    }
    let kinds = [("node", nodes, &["id"][..]), ("edge", edges, &["source", "target"])];
    let mut header = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
    );
    for (element, listing, attributes) in kinds {
        for column in &listing.columns[attributes.len()..] {
            let kind = match column.example {
                Value::Integer(_) => "long",
                Value::Decimal(_) => "double",
                _ => "string",
            };
            let (id, name) = (key_of(element, column), escaped(&column.name));
            header += &format!(
                "<key id=\"{id}\" for=\"{element}\" attr.name=\"{name}\" attr.type=\"{kind}\"/>\n"
            );
        }
    }
    header += &format!("<graph edgedefault=\"{}directed\">\n", if is_directed { "" } else { "un" });
    let count = nodes.rows + edges.rows;
    write_pieces(destination, header.as_bytes(), count + 1, progress, |items, out| {
        for item in items {
            match item.checked_sub(nodes.rows) {
                _ if item == count => out.extend_from_slice(b"</graph>\n</graphml>\n"),
                None => push_element(out, kinds[0], item),
                Some(row) => push_element(out, kinds[1], row),
            }
        }
    })
}

/// The user's own columns of nodes and of edges may share a heading.
fn key_of<'a>(element: &str, column: &'a Column) -> Cow<'a, str> {
    match column.origin {
        Some(_) => format!("{element}:{}", escaped(&column.name)).into(),
        None => column.name.as_str().into(),
    }
}

fn escaped(text: &str) -> String {
    // A reader would make spaces of these in an attribute.
    let text = quick_xml::escape::escape(text).replace('\t', "&#9;").replace('\n', "&#10;");
    text.replace('\r', "&#13;")
}

fn push_element(
    out: &mut Vec<u8>,
    (element, listing, attributes): (&str, &Listing, &[&str]),
    row: usize,
) {
    let push = |out: &mut Vec<u8>, parts: &[&str]| {
        parts.iter().for_each(|it| out.extend_from_slice(it.as_bytes()))
    };
    let push_text = |out: &mut Vec<u8>, text: &str| out.extend_from_slice(escaped(text).as_bytes());
    let (own, data) = listing.columns.split_at(attributes.len());
    push(out, &["<", element]);
    for (attribute, column) in attributes.iter().zip(own) {
        push(out, &[" ", attribute, "=\""]);
        (column.value)(row).push(out, push_text);
        out.push(b'"');
    }
    out.push(b'>');
    for column in data {
        let value = (column.value)(row);
        if let Value::Missing = value {
            continue;
        }
        push(out, &["<data key=\"", &key_of(element, column), "\">"]);
        match value {
            // As both Java and Python read it.
            Value::Decimal(value) if value.is_infinite() => {
                push(out, &[if value < 0.0 { "-" } else { "" }, "Infinity"])
            }
            value => value.push(out, push_text),
        }
        push(out, &["</data>"]);
    }
    push(out, &["</", element, ">\n"]);
}
