//! Listings of nodes and of edges as GraphML.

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
    for value in (0..nodes.rows).map(&nodes.columns[0].value) {
        match value {
            Value::Text(name) if name.contains(is_forbidden) => {
                let cause =
                    format!("XML cannot hold the control character in the name {}", quoted(name));
                return Err(Error::refused(cause + "; write .csv or .parquet instead"));
            }
            Value::Text(_) => {}
            _ => break,
        }
    }
    let kinds = [("node", nodes, &["id"][..]), ("edge", edges, &["source", "target"])];
    let mut header = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
    );
    for (element, listing, attributes) in kinds {
        for Column { name, example, .. } in &listing.columns[attributes.len()..] {
            let kind = if let Value::Decimal(_) = example { "double" } else { "long" };
            header += &format!(
                "<key id=\"{name}\" for=\"{element}\" attr.name=\"{name}\" attr.type=\"{kind}\"/>\n"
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

fn push_element(
    out: &mut Vec<u8>,
    (element, listing, attributes): (&str, &Listing, &[&str]),
    row: usize,
) {
    let push = |out: &mut Vec<u8>, parts: &[&str]| {
        parts.iter().for_each(|it| out.extend_from_slice(it.as_bytes()))
    };
    let (own, data) = listing.columns.split_at(attributes.len());
    push(out, &["<", element]);
    for (attribute, column) in attributes.iter().zip(own) {
        push(out, &[" ", attribute, "=\""]);
        (column.value)(row).push(out, |out, text| {
            // A reader would make spaces of these in an attribute.
            let text = quick_xml::escape::escape(text).replace('\t', "&#9;").replace('\n', "&#10;");
            out.extend_from_slice(text.replace('\r', "&#13;").as_bytes())
        });
        out.push(b'"');
    }
    out.push(b'>');
    for column in data {
        push(out, &["<data key=\"", &column.name, "\">"]);
        match (column.value)(row) {
            // As both Java and Python read it.
            Value::Decimal(value) if value.is_infinite() => {
                push(out, &[if value < 0.0 { "-" } else { "" }, "Infinity"])
            }
            value => value.push(out, |_, _| {}),
        }
        push(out, &["</data>"]);
    }
    push(out, &["</", element, ">\n"]);
}
