//! Prints what `tracer-sys/src/bindings.rs` must hold. It is committed so that users need no
//! libclang, and has no layout tests so that it suits every target.

use bindgen::callbacks::{IntKind, ParseCallbacks};
use std::error::Error;

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../capi/tracer.h");

#[derive(Debug)]
struct MacroTypes;

impl ParseCallbacks for MacroTypes {
    fn int_macro(&self, name: &str, _: i64) -> Option<IntKind> {
        match name {
            "TRACER_OK" | "TRACER_LAGGED" => Some(IntKind::I32),
            "TRACER_FOREVER" => Some(IntKind::I64),
            _ if name.starts_with("TRACER_TLV_") => Some(IntKind::U8),
            _ if name.starts_with("TRACER_LINK_") || name.starts_with("TRACER_LOG_") => {
                Some(IntKind::I32)
            }
            _ => None,
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let target = bindgen::RustTarget::stable(85, 0).map_err(|error| error.to_string())?;
    let bindings = bindgen::builder()
        .header(HEADER)
        // The freestanding headers are all that it includes, so the host's C library has no say.
        .clang_arg("-ffreestanding")
        .clang_macro_fallback()
        .clang_macro_fallback_build_dir(std::env::current_exe()?.with_file_name(""))
        .allowlist_item("(tracer|TRACER)_.*")
        .parse_callbacks(Box::new(MacroTypes))
        .rust_target(target)
        .rust_edition(bindgen::RustEdition::Edition2024)
        .use_core()
        .derive_default(true)
        .generate_cstr(true)
        .generate_comments(false)
        .layout_tests(false)
        .merge_extern_blocks(true)
        .generate()?;
    print!("{bindings}");
    Ok(())
}
