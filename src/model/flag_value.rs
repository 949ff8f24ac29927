//! Settings that a config and a flag spell alike.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Reads a config's value as the flag would read it, so `[0, 1]` is `0,1`.
pub fn as_flag_value<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        Value::Array(items) => Vec::from_iter(items.iter().map(Value::to_string)).join(","),
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(serde::de::Error::custom)
}
