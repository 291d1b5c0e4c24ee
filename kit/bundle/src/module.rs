//! Takes out of a module what the page would otherwise carry once for each engine.

use anyhow::{Context, Result, bail};
use wasm_encoder::{EntityType, ImportSection, RawSection};
use wasmparser::{Data, DataKind, Operator, Parser, Payload, TypeRef};

pub struct Module {
    /// The module without its data, and with short names for its imports.
    pub code: Vec<u8>,
    /// The data, which the loader writes at `memory_offset`.
    pub memory: Vec<u8>,
    pub memory_offset: usize,
    /// Old and new names. The old ones end in hashes, which do not compress.
    pub renamed_imports: Vec<(String, String)>,
}

pub fn split(module: &[u8]) -> Result<Module> {
    let mut code = wasm_encoder::Module::new();
    let mut segments = Vec::new();
    let mut renamed_imports = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => {
                let mut section = ImportSection::new();
                for import in imports.into_imports() {
                    let import = import?;
                    let TypeRef::Func(signature) = import.ty else {
                        bail!("the import {} is not a function", import.name);
                    };
                    let short = format!("i{}", renamed_imports.len());
                    section.import(import.module, &short, EntityType::Function(signature));
                    renamed_imports.push((import.name.to_owned(), short));
                }
                code.section(&section);
            }
            Payload::DataSection(data) => {
                for segment in data {
                    let segment = segment?;
                    segments.push((offset_of(&segment)?, segment.data));
                }
            }
            Payload::StartSection { .. } => bail!("the module would start before it has its data"),
            Payload::DataCountSection { .. } | Payload::CustomSection(_) => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    let data = &module[range.start as usize..range.end as usize];
                    code.section(&RawSection { id, data });
                }
            }
        }
    }
    let memory_offset = segments.iter().map(|(offset, _)| *offset).min().unwrap_or(0);
    let mut memory = Vec::new();
    for (offset, bytes) in segments {
        let start = offset - memory_offset;
        memory.resize(memory.len().max(start + bytes.len()), 0);
        memory[start..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(Module { code: code.finish(), memory, memory_offset, renamed_imports })
}

fn offset_of(segment: &Data) -> Result<usize> {
    if let DataKind::Active { offset_expr, .. } = &segment.kind
        && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
    {
        return value.try_into().context("a data segment lies past 2 GiB");
    }
    bail!("a data segment has no fixed address; threads are not supported")
}
