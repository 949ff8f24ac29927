//! The library's advice, as flags to paste.

use clap::CommandFactory;

use super::args::Arguments;
use crate::{Message, Value};

/// The message as the command line prints it.
pub fn with_flags(message: &Message) -> String {
    message.worded(&|key, value| {
        let flag =
            if key.len() == 1 { format!("-{key}") } else { format!("--{}", key.replace('_', "-")) };
        let value = match value {
            Value::Bool(value) if takes_value(key) => if *value { "yes" } else { "no" }.into(),
            Value::Any | Value::Bool(_) => return flag,
            Value::Number(number) => number.to_string(),
            Value::Literal(text) => (*text).into(),
            Value::Text(text) => text.clone(),
            Value::List(texts) => texts.join(","),
        };
        let is_plain = |it: char| it.is_alphanumeric() || "_-+.,:/".contains(it);
        match value.starts_with('-') {
            false if value.chars().all(is_plain) => format!("{flag} {value}"),
            is_like_flag => format!(
                "{flag}{}'{}'",
                if is_like_flag { '=' } else { ' ' },
                value.replace('\'', "'\\''")
            ),
        }
    })
}

/// Without the advice that takes a flag which the command does not have.
pub fn for_command(mut message: Message, command: &str) -> Message {
    let all = Arguments::command();
    let flags =
        Vec::from_iter(all.find_subcommand(command).into_iter().flat_map(|it| it.get_arguments()));
    let has_flag = |key: &str| {
        flags.iter().any(|it| it.get_id() == key || it.get_long() == Some(&key.replace('_', "-")))
    };
    // A config may have any key.
    message
        .advice
        .retain(|it| command == "run" || it.settings.iter().all(|(key, _)| has_flag(key)));
    message
}

/// `--points` is a switch, though other commands have a file of that name.
fn takes_value(key: &str) -> bool {
    let command = Arguments::command();
    let flags = command.get_subcommands().flat_map(|command| command.get_arguments());
    let mut named = flags.filter(|it| it.get_long() == Some(&key.replace('_', "-"))).peekable();
    named.peek().is_some() && named.all(|it| it.get_action().takes_values())
}
