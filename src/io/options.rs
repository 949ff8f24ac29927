//! The values that the flags for tables take.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delimiter {
    #[value(alias = ",")]
    #[serde(alias = ",")]
    Comma,
    #[value(alias = ";")]
    #[serde(alias = ";")]
    Semicolon,
    #[value(alias = "\t", alias = "\\t")]
    #[serde(alias = "\t")]
    Tab,
    #[value(alias = "|")]
    #[serde(alias = "|")]
    Pipe,
    // Any run of spaces and tabs.
    #[value(alias = " ")]
    #[serde(alias = " ")]
    Space,
}

impl Delimiter {
    pub fn of_byte(byte: u8) -> Option<Self> {
        Self::value_variants().iter().copied().find(|it| it.byte() == byte)
    }

    pub fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Pipe => b'|',
            Self::Space => b' ',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommentMarks {
    #[value(alias = "#")]
    Hash,
    #[value(alias = "%")]
    Percent,
    Both,
    None,
}

/// A column's name, or its position from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Column(pub String);

impl Column {
    /// Its position among `count` columns, of which the first have `names`.
    pub(super) fn find(&self, names: &[String], count: usize) -> Result<usize, String> {
        const SHOWN: usize = 12;
        let wanted = self.0.trim();
        let position = wanted.parse().ok().filter(|&position| position < count);
        let found = position
            .or_else(|| names.iter().position(|name| name == wanted))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)));
        found.ok_or_else(|| {
            let shown = names.iter().take(SHOWN).map(|name| super::text::quoted(name.as_bytes()));
            let more = if names.len() > SHOWN { ", ..." } else { "" };
            let named = match names {
                [] => "have no names".to_owned(),
                _ => format!("are named {}{more}", shown.collect::<Vec<_>>().join(", ")),
            };
            format!("there is no column `{self}`: the {count} columns count from 0 and {named}")
        })
    }

    /// The positions below `count` that `ignored` does not name.
    pub(super) fn all_but(
        ignored: &[Self],
        names: &[String],
        count: usize,
    ) -> Result<Vec<usize>, String> {
        let mut is_kept = vec![true; count];
        for column in ignored {
            is_kept[column.find(names, count)?] = false;
        }
        Ok((0..count).filter(|&column| is_kept[column]).collect())
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Column {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.to_owned()))
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(name) => Ok(Self(name)),
            toml::Value::Integer(position) => Ok(Self(position.to_string())),
            _ => Err(serde::de::Error::custom("a column is a name, or a position from 0")),
        }
    }
}
