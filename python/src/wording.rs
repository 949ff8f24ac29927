//! The library's errors as exceptions, with its advice as keywords.

use mst_cluster::{Error, Message, Value};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn of(message: &Message) -> String {
    message.worded(&|key, value| match value {
        Value::Any => format!("`{key}`"),
        Value::Bool(value) => format!("{key}={}", if *value { "True" } else { "False" }),
        Value::Number(value) => format!("{key}={value}"),
        Value::Literal(value) => format!("{key}={value}"),
        Value::Text(value) => format!("{key}={value:?}"),
        Value::List(values) => format!("{key}={values:?}"),
    })
}

pub fn exception(error: Error) -> PyErr {
    let message = of(&error.message());
    match error {
        Error::Usage(_) | Error::Input { .. } | Error::Refused(_) => PyValueError::new_err(message),
        Error::Io { source, .. } => std::io::Error::new(source.kind(), message).into(),
        Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
