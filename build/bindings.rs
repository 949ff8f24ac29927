//! Writes the Rust side of each folder of kernels/, as FOLDER.rs. src/device/step.rs has the types
//! that it uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::headers::{Declaration, Field, Headers};

pub fn write(headers: &Headers, out: &Path) {
    let mut shared = BTreeSet::new();
    for ((folder, _), declaration) in &headers.0 {
        if let Declaration::Step { arguments, .. } | Declaration::Kernel { arguments, .. } =
            declaration
        {
            add_structs(headers, folder, arguments, &mut shared);
        }
    }
    let mut files = BTreeMap::<&str, String>::new();
    for (key @ (folder, name), declaration) in &headers.0 {
        let item = match declaration {
            Declaration::Constant { kind, value } => constant(name, kind, value),
            Declaration::Enum { members } => enumeration(name, members),
            Declaration::Struct { .. } if !shared.contains(key) => continue,
            Declaration::Struct { alignment, .. } => structure(headers, folder, name, alignment),
            Declaration::Step { form, module, arguments, body } => {
                step(name, form, &module.to_uppercase(), arguments, body)
            }
            Declaration::Kernel { block, module, arguments } => format!(
                "pub const {name}: Kernel<{arguments}<'static>> =
                    unsafe {{ Kernel::new(super::{}, {name:?}, {block} as u32) }};",
                module.to_uppercase()
            ),
            Declaration::Module => module(&name.to_lowercase()),
        };
        *files.entry(folder).or_default() += &(item + "\n");
    }
    for (folder, items) in files {
        let text = format!(
            "#[allow(clippy::all, non_upper_case_globals, unused_imports, unused_parens)]
            mod generated {{
                use crate::device::{{common::*, step::*, view::*}};
                {items}
            }}
            pub use generated::*;"
        );
        std::fs::write(out.join(format!("{folder}.rs")), text).expect("the folder is writable");
    }
}

/// Adds a struct, and all that it holds or points to.
fn add_structs(headers: &Headers, folder: &str, name: &str, to: &mut BTreeSet<(String, String)>) {
    to.extend([folder, "common"].map(|it| (it.into(), name.into())));
    headers.fields(folder, name).iter().for_each(|it| add_structs(headers, folder, &it.kind, to));
}

fn constant(name: &str, kind: &str, value: &[String]) -> String {
    let translate = |token: &String| match token.chars().next() {
        Some('0'..='9') => token.trim_end_matches(['u', 'l']).into(),
        Some('A'..='Z') => format!("({token} as {kind})"),
        _ => token.replace('~', "!"),
    };
    let value = String::from_iter(value.iter().map(translate));
    format!("#[allow(dead_code)] pub const {name}: {kind} = {value};")
}

fn enumeration(name: &str, members: &[String]) -> String {
    let capitalised = |word: &str| word[..1].to_owned() + &word[1..].to_lowercase();
    let members = members.iter().map(|it| String::from_iter(it.split('_').map(capitalised)) + ",");
    format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)] #[repr(u32)] pub enum {name} {{ {} }}",
        String::from_iter(members)
    )
}

fn has_pointers(headers: &Headers, folder: &str, name: &str) -> bool {
    let fields = headers.fields(folder, name);
    fields.iter().any(|it| it.is_pointer || has_pointers(headers, folder, &it.kind))
}

fn type_of(headers: &Headers, folder: &str, field: &Field) -> String {
    let plain = match field.kind.as_str() {
        "int" => "i32",
        "float" => "f32",
        "double" => "f64",
        "void" => "u8",
        "uint4" => "[u32; 4]",
        other => other,
    };
    let one = match (field.is_pointer, field.is_const) {
        (true, true) => format!("View<'a, {plain}>"),
        (true, false) => format!("ViewMut<'a, {plain}>"),
        _ if has_pointers(headers, folder, plain) => format!("{plain}<'a>"),
        _ => plain.into(),
    };
    field.count.as_ref().map_or(one.clone(), |count| format!("[{one}; {count} as usize]"))
}

/// A struct without pointers is plain data, for buffers to hold. Any other is for arguments.
fn structure(headers: &Headers, folder: &str, name: &str, alignment: &Option<String>) -> String {
    let fields = headers.fields(folder, name);
    let (mut declared, mut packed) = (String::new(), String::new());
    for field in &fields {
        let is_array = |name: &&str| fields.iter().any(|it| it.is_pointer && it.name == *name);
        if let Some(array) = field.name.strip_suffix("_length").filter(is_array) {
            assert_eq!(field.kind, "u64", "the type of {name}'s {}", field.name);
            packed += &format!("(self.{array}.len() as u64).pack(to);");
        } else {
            declared += &format!("pub {}: {},", field.name, type_of(headers, folder, field));
            packed += &format!("self.{}.pack(to);", field.name);
        }
    }
    if !has_pointers(headers, folder, name) {
        return format!(
            "#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)] #[repr(C, align({}))]
            pub struct {name} {{ {declared} }}",
            alignment.as_deref().unwrap_or("1")
        );
    }
    assert!(alignment.is_none(), "{name} has pointers, so it must be aligned as they are");
    format!(
        "#[derive(Clone, Copy, Default)] pub struct {name}<'a> {{ {declared} }}
        impl Arguments for {name}<'static> {{ type Borrowing<'a> = {name}<'a>; }}
        impl Pack for {name}<'_> {{
            fn pack(&self, to: &mut Parameter) {{ to.align(); {packed} to.align(); }}
        }}"
    )
}

/// Its check covers each array that the body indexes as `a.array[item]`. One that the body also uses
/// whole, as in a test for null, may be empty.
fn step(name: &str, form: &str, module: &str, arguments: &str, body: &[String]) -> String {
    let kind = if form == "FLAG_STEP" { "FlagStep" } else { "Step" };
    let avx2 = if form == "VECTOR_STEP" { "_avx2" } else { "" };
    let (mut indexed, mut tested) = (BTreeSet::new(), BTreeSet::new());
    for start in (1..body.len()).filter(|&at| body[at] == "a" && body[at - 1] != ".") {
        let dots = body[start + 1..].iter().step_by(2).take_while(|it| *it == ".").count();
        let (array, after) = body[start..].split_at(2 * dots + 1);
        if after[0] != "[" {
            tested.insert(array.concat());
        } else if after[1..3] == ["item", "]"] {
            indexed.insert(array.concat());
        }
    }
    let checks = indexed.iter().map(|array| {
        let if_given =
            if tested.contains(array) { format!("{array}.len() == 0 ||") } else { "".into() };
        format!("assert!({if_given} {array}.len() >= items, \"{array} is too short for {name}\");")
    });
    format!(
        "pub const {name}: {kind}<{arguments}<'static>> = {{
            unsafe extern \"C\" {{
                fn mst_cluster_{name}(a: *const u64, first: u64, end: u64, flags: *mut u64);
                #[link_name = \"mst_cluster_{name}{avx2}\"]
                fn with_avx2(a: *const u64, first: u64, end: u64, flags: *mut u64);
            }}
            #[allow(unused_variables)]
            fn check(a: &{arguments}, items: usize) {{ {} }}
            let on_cpu: [CpuFunction; 2] = [mst_cluster_{name}, with_avx2];
            unsafe {{ {kind}::<{arguments}<'static>>::new(super::{module}, {name:?}, on_cpu, check) }}
        }};",
        String::from_iter(checks)
    )
}

/// The steps and kernels of a module compile only beside a constant that was made by this function.
fn module(name: &str) -> String {
    let ptx = |suffix: &str| {
        let file = format!("/kernels/ptx/{name}{suffix}.ptx");
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {file:?}))");
        Path::new(&file[1..]).exists().then_some(text)
    };
    let plain = ptx("").expect("scripts/build_ptx.py has built every .cu file");
    let [ptx_80, ptx_90a] =
        ["_80", "_90a"].map(|it| ptx(it).map_or("None".into(), |text| format!("Some({text})")));
    format!(
        "pub const unsafe fn trust_{name}() -> Module {{
            static VARIANTS: Variants = Variants {{ ptx: {plain}, ptx_80: {ptx_80}, ptx_90a: {ptx_90a} }};
            unsafe {{ Module::new({name:?}, &VARIANTS) }}
        }}"
    )
}
