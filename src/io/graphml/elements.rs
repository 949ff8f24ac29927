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

struct Key {
    name: String,
    /// Among the attributes of nodes, and of edges. Several keys may share a name.
    places: [Option<usize>; 2],
    is_useful: bool,
}

pub struct Element {
    pub offset: usize,
    /// A node's id, or an edge's two ends.
    pub ids: Vec<String>,
    /// For each of its kind's attributes, up to the last that it has.
    pub values: Vec<Option<String>>,
}

pub struct Elements<'a> {
    reader: Reader<&'a [u8]>,
    /// Of nodes, and of edges.
    pub attributes: [Vec<Attribute>; 2],
    keys: HashMap<String, Key>,
    /// Those that have begun, since a node may hold a graph.
    open: Vec<Element>,
    key_count: usize,
    graphs: usize,
    depth: usize,
}

/// The encoding that the file's XML declaration names, unless that is UTF-8.
pub fn declared_encoding(bytes: &[u8]) -> Option<&'static str> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let Ok(Event::Decl(declaration)) = Reader::from_str(&head).read_event() else { return None };
    let encoding = encoding_rs::Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?;
    // A declaration that can be read here is in no UTF-16, whatever it says.
    Some(encoding.output_encoding()).filter(|&it| it != encoding_rs::UTF_8).map(|it| it.name())
}

/// The place of the attribute with this name, which is added if there is none.
fn place_among(attributes: &mut Vec<Attribute>, name: &str) -> usize {
    attributes.iter().position(|it| it.name == name).unwrap_or_else(|| {
        attributes.push(Attribute { name: name.into(), default: None });
        attributes.len() - 1
    })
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
                let place = place_among(all, &name);
                all[place].default = default.clone().or(all[place].default.take());
                place
            })
        });
        // NetworkX may give a key of nodes and one of edges the same id.
        let known = self.keys.entry(id).or_insert(Key { name, places, is_useful });
        known.places = [0, 1].map(|kind| places[kind].or(known.places[kind]));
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
                    if !self.keys.contains_key(&key) {
                        return Err(self.fault(format!("the key {} is not declared", quoted(&key))));
                    }
                    if let Some((owner, key)) = self.open.last_mut().zip(self.keys.get_mut(&key)) {
                        // Cytoscape gives edges the data of keys that it declares for nodes.
                        let (kind, values) = (owner.ids.len() - 1, &mut owner.values);
                        let added = || {
                            key.is_useful
                                .then(|| place_among(&mut self.attributes[kind], &key.name))
                        };
                        key.places[kind] = key.places[kind].or_else(added);
                        if let Some(place) = key.places[kind] {
                            values.resize(values.len().max(place + 1), None);
                            values[place] = Some(text);
                        }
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
                self.open.push(Element { offset: self.offset(), ids, values: Vec::new() });
            }
        }
    }

    /// Or else the attribute's default.
    pub fn value<'b>(&'b self, element: &'b Element, attribute: usize) -> Option<&'b str> {
        let own = element.values.get(attribute).and_then(Option::as_ref);
        own.or(self.attributes[element.ids.len() - 1][attribute].default.as_ref())
            .map(String::as_str)
    }
}
