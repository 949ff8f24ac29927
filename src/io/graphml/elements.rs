//! A GraphML file's nodes and edges, one after another. No entity of its own is ever expanded.

use std::borrow::Cow;
use std::collections::HashMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::io::text::Fault;
use crate::message::{Advise, Message, quoted};

const MOST_KEYS: usize = 4096;
const DEEPEST: usize = 256;

/// An attribute that nodes or edges may have.
pub struct Attribute {
    pub name: String,
    default: Option<String>,
}

pub struct Element {
    pub offset: usize,
    /// A node's id, or an edge's two ends.
    pub ids: Vec<String>,
    /// For each of its kind's attributes.
    pub values: Vec<Option<String>>,
}

pub struct Elements<'a> {
    reader: Reader<&'a [u8]>,
    /// Of nodes, and of edges.
    pub attributes: [Vec<Attribute>; 2],
    /// Each key's place among those. Several keys may share a name.
    keys: HashMap<String, [Option<usize>; 2]>,
    /// Those that have begun, since a node may hold a graph.
    open: Vec<Element>,
    key_count: usize,
    graphs: usize,
    depth: usize,
}

impl<'a> Elements<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self, Fault> {
        let text = str::from_utf8(text).map_err(|error| {
            let cause = "the text is not UTF-8".give("encoding", "windows-1252");
            Fault::new(error.valid_up_to(), cause.when("or whichever the file has"))
        })?;
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        Ok(Self {
            reader,
            attributes: Default::default(),
            keys: HashMap::new(),
            open: Vec::new(),
            key_count: 0,
            graphs: 0,
            depth: 0,
        })
    }

    fn offset(&self) -> usize {
        (self.reader.buffer_position() as usize).saturating_sub(1)
    }

    fn fault(&self, cause: impl Into<Message>) -> Fault {
        Fault::new(self.offset(), cause)
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Fault {
        self.fault(format!(
            "the XML is cut off or damaged ({})",
            cause.to_string().escape_debug().take(200).collect::<String>()
        ))
    }

    fn event(&mut self) -> Result<Event<'a>, Fault> {
        self.reader.read_event().map_err(|error| self.damaged(error))
    }

    fn attribute(&self, tag: &BytesStart, name: &str) -> Result<Option<String>, Fault> {
        let attribute = tag.try_get_attribute(name).map_err(|error| self.damaged(error))?;
        let value =
            attribute.map(|it| it.normalized_value(XmlVersion::Implicit1_0).map(Cow::into_owned));
        value.transpose().map_err(|error| self.damaged(error))
    }

    fn required(&self, tag: &BytesStart, name: &str) -> Result<String, Fault> {
        let missing =
            || self.fault(format!("{} has no `{name}`", quoted(tag.local_name().as_ref())));
        self.attribute(tag, name)?.ok_or_else(missing)
    }

    /// Up to the end of the element that has just begun.
    fn text(&mut self) -> Result<String, Fault> {
        let (mut text, mut depth, mut has_elements) = (String::new(), 0usize, false);
        loop {
            match self.event()? {
                Event::Start(_) => (depth, has_elements) = (depth + 1, true),
                Event::End(_) if depth == 0 => {
                    return Ok(if has_elements { text.trim().into() } else { text });
                }
                Event::End(_) => depth -= 1,
                Event::Eof => return Err(self.damaged("it ends inside an element")),
                Event::Text(part) => text += &part.xml10_content(),
                Event::CData(part) => text += &part.xml10_content(),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", &*name);
                    text += &quick_xml::escape::unescape(&reference)
                        .map_err(|error| self.damaged(error))?;
                }
                _ => {}
            }
        }
    }

    fn declare(&mut self, key: &BytesStart) -> Result<(), Fault> {
        let (id, owner) = (self.required(key, "id")?, self.attribute(key, "for")?);
        // The only text in one of yEd's drawings is its label.
        let is_drawing = self.attribute(key, "yfiles.type")?.is_some();
        let name = self.attribute(key, "attr.name")?;
        let name = name.unwrap_or_else(|| if is_drawing { "label".into() } else { id.clone() });
        // Yes and no are neither weights nor names. yEd declares the other two in every file.
        let is_useful = self.attribute(key, "attr.type")?.is_none_or(|kind| kind != "boolean")
            && !(owner.as_deref() == Some("edge") && ["url", "description"].contains(&&*name));
        let mut default = None;
        loop {
            match self.event()? {
                Event::Start(tag) if tag.local_name().as_ref() == "default" => {
                    default = Some(self.text()?)
                }
                Event::Start(_) => drop(self.text()?),
                Event::End(_) | Event::Eof => break,
                _ => {}
            }
        }
        let mut kinds = ["node", "edge"].into_iter();
        let places = self.attributes.each_mut().map(|all| {
            let kind = kinds.next();
            (is_useful && [None, Some("all"), kind].contains(&owner.as_deref())).then(|| {
                let place = all.iter().position(|it| it.name == name).unwrap_or(all.len());
                all.resize_with(all.len().max(place + 1), || Attribute {
                    name: name.clone(),
                    default: None,
                });
                all[place].default = default.clone().or(all[place].default.take());
                place
            })
        });
        // NetworkX may give a key of nodes and one of edges the same id.
        let known = self.keys.entry(id).or_default();
        *known = [0, 1].map(|kind| places[kind].or(known[kind]));
        self.key_count += 1;
        match self.key_count > MOST_KEYS || self.graphs > 0 {
            true => {
                Err(self
                    .fault(format!("there may be {MOST_KEYS} keys, which stand before the graph")))
            }
            false => Ok(()),
        }
    }

    pub fn next(&mut self) -> Result<Option<Element>, Fault> {
        loop {
            let tag = match self.event()? {
                Event::Start(tag) => tag,
                Event::End(tag) => {
                    self.depth -= 1;
                    match tag.local_name().as_ref() {
                        "node" | "edge" => return Ok(self.open.pop()),
                        _ => continue,
                    }
                }
                Event::Eof if self.depth > 0 => {
                    return Err(self.damaged("it ends inside an element"));
                }
                Event::Eof if self.graphs == 0 => {
                    return Err(self.fault("there is no GraphML graph in it"));
                }
                Event::Eof => return Ok(None),
                _ => continue,
            };
            let ids = match tag.local_name().as_ref() {
                "key" => {
                    self.declare(&tag)?;
                    continue;
                }
                "data" => {
                    let (key, text) = (self.required(&tag, "key")?, self.text()?);
                    let places = *self.keys.get(&key).ok_or_else(|| {
                        self.fault(format!("the key {} is not declared", quoted(&key)))
                    })?;
                    if let Some(owner) = self.open.last_mut()
                        && let Some(place) = places[owner.ids.len() - 1]
                    {
                        owner
                            .values
                            .get_mut(place)
                            .into_iter()
                            .for_each(|it| *it = Some(text.clone()));
                    }
                    continue;
                }
                "node" => vec![self.required(&tag, "id")?],
                "edge" => vec![self.required(&tag, "source")?, self.required(&tag, "target")?],
                "hyperedge" => {
                    return Err(self.fault("a hyperedge is no edge between two vertices"));
                }
                "graph" if self.open.is_empty() && self.graphs > 0 => {
                    return Err(
                        self.fault("this is a second graph; save each in a file of its own")
                    );
                }
                name => {
                    self.graphs += usize::from(name == "graph");
                    Vec::new()
                }
            };
            self.depth += 1;
            if self.depth > DEEPEST {
                return Err(self.fault(format!("elements are nested more than {DEEPEST} deep")));
            }
            if !ids.is_empty() {
                let values = vec![None; self.attributes[ids.len() - 1].len()];
                self.open.push(Element { offset: self.offset(), ids, values });
            }
        }
    }

    /// Or else the attribute's default.
    pub fn value<'b>(&'b self, element: &'b Element, attribute: usize) -> Option<&'b str> {
        let own = element.values.get(attribute)?.as_ref();
        own.or(self.attributes[element.ids.len() - 1][attribute].default.as_ref())
            .map(String::as_str)
    }
}
