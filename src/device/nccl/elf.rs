//! The two facts that we need of a shared library's file: where its name is, and where its imports go.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;

use bytemuck::{Pod, Zeroable};

const MAGIC: &[u8] = b"\x7fELF\x02";
const SHT_RELA: u32 = 4;
const SHT_DYNAMIC: u32 = 6;
const DT_SONAME: u64 = 14;
const DT_SYMBOLIC: u64 = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    identity: [u8; 16],
    _before: [u64; 3],
    sections_offset: u64,
    _between: [u16; 6],
    section_count: u16,
    _after: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Section {
    _name: u32,
    kind: u32,
    _before: [u64; 2],
    offset: u64,
    size: u64,
    link: u32,
    _after: [u32; 5],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Symbol {
    name: u32,
    _rest: [u32; 5],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Relocation {
    address: u64,
    /// The symbol's number is the upper half.
    info: u64,
    _addend: u64,
}

pub struct Elf<'a> {
    file: &'a File,
    sections: Vec<Section>,
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is not a whole 64-bit shared library")
}

fn read<T: Pod>(file: &File, offset: u64, bytes: u64) -> io::Result<Vec<T>> {
    if offset.saturating_add(bytes) > file.metadata()?.len() {
        return Err(damaged());
    }
    let mut values = bytemuck::zeroed_vec(bytes as usize / size_of::<T>());
    file.read_exact_at(bytemuck::cast_slice_mut(&mut values), offset).map(|()| values)
}

impl<'a> Elf<'a> {
    pub fn open(file: &'a File) -> io::Result<Self> {
        let header: Header = read(file, 0, size_of::<Header>() as u64)?[0];
        if !header.identity.starts_with(MAGIC) || header.section_count == 0 {
            return Err(damaged());
        }
        let bytes = u64::from(header.section_count) * size_of::<Section>() as u64;
        Ok(Self { file, sections: read(file, header.sections_offset, bytes)? })
    }

    fn entries<T: Pod>(&self, section: &Section) -> io::Result<Vec<T>> {
        read(self.file, section.offset, section.size)
    }

    fn linked(&self, section: &Section) -> io::Result<&Section> {
        self.sections.get(section.link as usize).ok_or_else(damaged)
    }

    fn of_kind(&self, kind: u32) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |section| section.kind == kind)
    }

    /// Where the loader writes the address of the function `name`, from the library's own address.
    pub fn slots_of_import(&self, name: &str) -> io::Result<Vec<u64>> {
        let (name, mut slots) = (format!("{name}\0"), Vec::new());
        for relocations in self.of_kind(SHT_RELA) {
            let table = self.linked(relocations)?;
            let symbols = self.entries::<Symbol>(table)?;
            let names = self.entries::<u8>(self.linked(table)?)?;
            let is_wanted = |relocation: &Relocation| {
                let symbol = symbols.get((relocation.info >> 32) as usize);
                let text = symbol.and_then(|symbol| names.get(symbol.name as usize..));
                text.is_some_and(|text| text.starts_with(name.as_bytes()))
            };
            let wanted = self.entries(relocations)?.into_iter().filter(is_wanted);
            slots.extend(wanted.map(|relocation| relocation.address));
        }
        Ok(slots)
    }

    /// Overwrites the library's name, so that nobody who asks for that name gets it, with the entry
    /// that makes it call its own functions and not those of a namesake.
    pub fn make_anonymous(&self) -> io::Result<()> {
        for section in self.of_kind(SHT_DYNAMIC) {
            let entries = self.entries::<[u64; 2]>(section)?;
            if let Some(index) = entries.iter().position(|&[tag, _]| tag == DT_SONAME) {
                let offset = section.offset + size_of_val(&entries[..index]) as u64;
                self.file.write_all_at(bytemuck::bytes_of(&[DT_SYMBOLIC, 0]), offset)?;
            }
        }
        Ok(())
    }
}
