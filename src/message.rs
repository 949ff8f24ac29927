//! What the library has to say, with its advice kept apart for each front end to word.

use std::fmt::{self, Write};

/// A sentence, and the settings that would change what it describes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// What happened. It names no setting.
    pub text: String,
    /// Alternatives, any one of which may help.
    pub advice: Vec<Advice>,
}

/// One thing to try, such as "give `header = false` if it is an edge".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// What to do with the settings: "give", "raise", "leave out".
    pub verb: &'static str,
    /// Each setting's key in a config, and its value.
    pub settings: Vec<(&'static str, Value)>,
    /// When this is the right choice. It may be empty.
    pub condition: &'static str,
}

/// The value that some [`Advice`] gives a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The user has to choose it.
    Any,
    /// Yes or no.
    Bool(bool),
    /// A count.
    Number(u64),
    /// A word, or the name of a column.
    Text(String),
    /// A fraction, which every front end writes as it stands.
    Literal(&'static str),
    /// Several columns.
    List(Vec<String>),
}

impl Message {
    /// The whole sentence, with each setting and its value as `spell` writes them.
    pub fn worded(&self, spell: &dyn Fn(&str, &Value) -> String) -> String {
        let (mut sentence, mut last_verb) = (self.text.clone(), None);
        for Advice { verb, settings, condition } in &self.advice {
            let _ = match last_verb.replace(verb) {
                None => write!(sentence, "; {verb}"),
                Some(last) if last == verb => write!(sentence, ", or"),
                Some(_) => write!(sentence, ", or {verb}"),
            };
            let settings = settings.iter().map(|(key, value)| spell(key, value));
            for word in settings.chain([condition.to_string()]).filter(|word| !word.is_empty()) {
                let _ = write!(sentence, " {word}");
            }
        }
        sentence
    }

    pub(crate) fn after(self, prefix: impl fmt::Display) -> Self {
        Self { text: format!("{prefix}{}", self.text), ..self }
    }

    /// One more setting for the latest advice.
    pub(crate) fn and(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.advice.last_mut().expect("advice was given").settings.push((key, value.into()));
        self
    }

    /// The condition of the latest advice.
    pub(crate) fn when(mut self, condition: &'static str) -> Self {
        self.advice.last_mut().expect("advice was given").condition = condition;
        self
    }
}

/// Adds advice to a text or a message.
pub(crate) trait Advise: Into<Message> {
    fn give(self, key: &'static str, value: impl Into<Value>) -> Message {
        let mut message = self.into();
        message.advice.push(Advice { verb: "give", settings: Vec::new(), condition: "" });
        message.and(key, value)
    }

    fn advise(self, verb: &'static str, key: &'static str) -> Message {
        let mut message = self.into();
        message.advice.push(Advice { verb, settings: vec![(key, Value::Any)], condition: "" });
        message
    }
}

impl<T: Into<Message>> Advise for T {}

/// Settings are written as in a config.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&|key, value| match value {
            Value::Any => format!("`{key}`"),
            Value::Bool(value) => format!("`{key} = {value}`"),
            Value::Number(value) => format!("`{key} = {value}`"),
            Value::Literal(value) => format!("`{key} = {value}`"),
            Value::Text(value) => format!("`{key} = {value:?}`"),
            Value::List(values) => format!("`{key} = {values:?}`"),
        }))
    }
}

macro_rules! from {
    ($($source:ty => $target:ty: $convert:expr;)*) => {
        $(impl From<$source> for $target {
            fn from(value: $source) -> Self {
                $convert(value)
            }
        })*
    };
}

from! {
    String => Message: |text| Message { text, advice: Vec::new() };
    &str => Message: |text: &str| text.to_owned().into();
    () => Value: |()| Value::Any;
    bool => Value: Value::Bool;
    u64 => Value: Value::Number;
    String => Value: Value::Text;
    &str => Value: |text: &str| Value::Text(text.to_owned());
    Vec<String> => Value: Value::List;
}

/// A user's text as a message shows it: short, and safe to print.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 40;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("`{}{}`", shown.escape_debug(), if text.len() > LONGEST { "..." } else { "" })
}
