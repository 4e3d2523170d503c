//! Links the library that pkg-config finds, or else builds the source around this crate.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const NEEDS: &str = "Building it needs g++ 12, Meson 1.0, Ninja, pkg-config and ISA-L. On Debian: \
                     apt install g++ meson ninja-build pkg-config libisal-dev";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    if link_installed() {
        return ExitCode::SUCCESS;
    }
    let Err(cause) = link_bundled() else { return ExitCode::SUCCESS };
    eprintln!("libtracer is not installed, and its bundled source did not build: {cause}\n{NEEDS}");
    ExitCode::FAILURE
}

/// False too if `TRACER_NO_PKG_CONFIG` is set.
fn link_installed() -> bool {
    pkg_config::Config::new().atleast_version(env!("CARGO_PKG_VERSION")).probe("tracer").is_ok()
}

/// Links statically: a dependency cannot give a program an rpath, so a shared library in the
/// target folder would be found only under `cargo run`.
fn link_bundled() -> Result<(), String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    if !root.join("capi/tracer.h").exists() {
        return Err("this copy of the crate is outside Tracer's source tree".into());
    }
    for input in ["capi", "include", "src", "meson.build", "meson_options.txt"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let build = PathBuf::from(from_cargo("OUT_DIR")).join("build");
    configure(&root, &build)?;
    run(Command::new("ninja")
        .arg("-C")
        .arg(&build)
        .args(["-j", &from_cargo("NUM_JOBS")])
        .arg("capi/libtracer-bundled.a"))?;

    println!("cargo::rustc-link-search=native={}", build.join("capi").display());
    println!("cargo::rustc-link-lib=static=tracer-bundled");
    pkg_config::probe_library("libisal").map_err(|error| error.to_string())?;
    println!("cargo::rustc-link-lib=stdc++");
    Ok(())
}

fn configure(root: &Path, build: &Path) -> Result<(), String> {
    for name in ["TRACER_MESON_ARGS", "CXX", "CXXFLAGS"] {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let extra = env::var("TRACER_MESON_ARGS").unwrap_or_default();
    if from_cargo("TARGET") != from_cargo("HOST") && !extra.contains("--cross-file") {
        return Err("to cross-compile, set TRACER_MESON_ARGS to --cross-file=FILE".into());
    }
    let optimization = match from_cargo("OPT_LEVEL").as_str() {
        "z" => "s".to_owned(),
        level => level.to_owned(),
    };
    // Meson keeps an option that is no longer given, and the compiler that it first found.
    if build.exists() {
        fs::remove_dir_all(build).map_err(|error| format!("{}: {error}", build.display()))?;
    }
    run(Command::new("meson")
        .arg("setup")
        .args([build, root])
        .args(["--wrap-mode=nodownload", "-Dtools=disabled", "-Dtests=disabled"])
        // CUDA's runtime would have to be linked too.
        .args(["-Dcuda=disabled", "-Dlwip=disabled"])
        .args(["-Ddebug=false", "-Db_ndebug=true", "-Db_lto=false"])
        .arg(format!("-Doptimization={optimization}"))
        .args(extra.split_whitespace()))
}

fn from_cargo(name: &str) -> String {
    env::var(name).expect("Cargo sets it for build scripts")
}

fn run(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().to_string_lossy().into_owned();
    // Cargo would read the program's output as instructions.
    match command.stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} ended with {status}")),
        Err(error) => Err(format!("cannot run {program}: {error}")),
    }
}
