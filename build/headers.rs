//! Reads the declarations of kernels/ that Rust shares. The C compiler's preprocessor expands the
//! files with `BINDINGS` defined, which leaves the macros of steps and kernels as they are written.

use std::collections::BTreeMap;
use std::path::Path;

pub type Tokens = Vec<String>;

pub enum Declaration {
    Constant {
        kind: String,
        value: Tokens,
    },
    /// An enum with a name. The members of any other are constants.
    Enum {
        members: Tokens,
    },
    Struct {
        alignment: Option<String>,
        body: Tokens,
    },
    /// `form` is the name of its macro, and `module` that of its `.cu` file.
    Step {
        form: String,
        module: String,
        arguments: String,
        body: Tokens,
    },
    Kernel {
        block: String,
        module: String,
        arguments: String,
    },
    Module,
}

/// A field of a struct.
pub struct Field {
    pub name: String,
    pub kind: String,
    pub is_const: bool,
    pub is_pointer: bool,
    /// The length of an array.
    pub count: Option<String>,
}

/// Each declaration, by its folder of kernels/ and its name.
pub struct Headers(pub BTreeMap<(String, String), Declaration>);

impl Headers {
    pub fn read() -> Self {
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
        let files = entries("kernels".as_ref()).flat_map(|folder| entries(&folder.path()));
        let mut headers = Self(BTreeMap::new());
        for file in files.map(|it| it.path()).filter(|it| it.extension() == Some("cu".as_ref())) {
            headers.read_module(&file);
        }
        headers
    }

    fn read_module(&mut self, file: &Path) {
        let mut compiler = cc::Build::new().get_compiler().to_command();
        compiler.args(["-E", "-dD", "-DBINDINGS", "-Ikernels", "-x", "c"]).arg(file);
        let output = compiler.output().expect("the C compiler runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let module = file.file_stem().and_then(|it| it.to_str()).expect("the file has a name");
        let (mut folder, mut pending, mut depth) = (None, Vec::new(), 0);
        let text = String::from_utf8_lossy(&output.stdout);
        for tokens in text.lines().map(tokens_of) {
            match (&tokens[..], folder) {
                (["#", _, "\"", "kernels", "/", name, ..], _) => folder = Some(*name),
                (["#", _, "\"", ..], _) => folder = None,
                (&["#", "define", name, value], Some(folder)) if value.starts_with("0x") => {
                    self.add(folder, module, &["constexpr", "u32", name, "=", value, ";"]);
                }
                (["#", ..], _) | (_, None) => {}
                (_, Some(folder)) => {
                    for token in tokens {
                        pending.push(token);
                        depth += i32::from(token == "{") - i32::from(token == "}");
                        if depth == 0 && matches!(token, ";" | "}") {
                            self.add(folder, module, &std::mem::take(&mut pending));
                        }
                    }
                }
            }
        }
        let folder = folder.expect("the output ends in the file itself");
        self.0.insert((folder.into(), module.to_uppercase()), Declaration::Module);
    }

    /// Takes one declaration at the top level of a file, if it is of a kind that Rust shares.
    fn add(&mut self, folder: &str, module: &str, tokens: &[&str]) {
        use Declaration::*;
        let owned = |tokens: &[&str]| Vec::from_iter(tokens.iter().map(|&it| it.to_owned()));
        let mut add = |name: &str, it| _ = self.0.insert((folder.into(), name.into()), it);
        match *tokens {
            ["constexpr", kind @ ("u32" | "u64"), name, "=", ref value @ .., ";"] => {
                add(name, Constant { kind: kind.into(), value: owned(value) });
            }
            ["enum", "{", ref members @ .., "}"] => {
                let mut next = owned(&["0"]);
                for member in members.split(|&it| it == ",") {
                    let value = member.get(2..).map_or(next, owned);
                    add(member[0], Constant { kind: "usize".into(), value });
                    next = owned(&[member[0], "+", "1"]);
                }
            }
            ["enum", name, "{", ref members @ .., "}"] => {
                assert!(!members.contains(&"="), "the members of {name} must count from 0");
                add(name, Enum { members: owned(members).into_iter().step_by(2).collect() });
            }
            ["struct", name, "{", ref body @ .., "}"] => {
                add(name, Struct { alignment: None, body: owned(body) });
            }
            ["struct", "__align__", "(", bytes, ")", name, "{", ref body @ .., "}"] => {
                add(name, Struct { alignment: Some(bytes.into()), body: owned(body) });
            }
            [form, "(", name, ",", arguments, ")", ref body @ ..] if form.ends_with("STEP") => {
                let [form, module, arguments] = [form, module, arguments].map(String::from);
                add(name, Step { form, module, arguments, body: owned(body) });
            }
            ["KERNEL", ref rest @ ..] => {
                let head = rest.split(|&it| it == "{").next();
                let Some(
                    &["__launch_bounds__", "(", block, .., name, "(", "const", arguments, _, ")"],
                ) = head
                else {
                    panic!("a kernel must have launch bounds and take one struct: {head:?}")
                };
                let [block, module, arguments] = [block, module, arguments].map(String::from);
                add(name, Kernel { block, module, arguments });
            }
            _ => {}
        }
    }

    /// The fields of a struct that this folder sees, or none for any other type.
    pub fn fields(&self, folder: &str, name: &str) -> Vec<Field> {
        let found = [folder, "common"].map(|it| self.0.get(&(it.into(), name.into())));
        let Some(Declaration::Struct { body, .. }) = found[0].or(found[1]) else {
            return Vec::new();
        };
        let mut fields = Vec::new();
        for line in body.split(|it| it == ";").filter(|line| !line.is_empty()) {
            let words = line.iter().map(String::as_str);
            let words = Vec::from_iter(words.filter(|it| !matches!(*it, "const" | "struct")));
            for declarator in words[1..].split(|&it| it == ",") {
                let is_pointer = declarator[0] == "*";
                let (field, count) = match declarator[is_pointer.into()..] {
                    [field] => (field, None),
                    [field, "[", count, "]"] => (field, Some(count.into())),
                    _ => panic!("Rust cannot share `{}` of {name}", line.join(" ")),
                };
                let (name, kind, is_const) = (field.into(), words[0].into(), line[0] == "const");
                fields.push(Field { name, kind, is_const, is_pointer, count });
            }
        }
        fields
    }
}

/// Words, numbers and single marks.
fn tokens_of(line: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut rest, mut tokens) = (line.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}
