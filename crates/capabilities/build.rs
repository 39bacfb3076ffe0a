//! Compiles the library by which a trial's commands see its date.

fn main() {
    const SOURCE: &str = "src/isolation/clock.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    let library = std::path::Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets it")).join("clock.so");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // With no C library of its own, it takes that of whichever program loads it.
        let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
        compiler.args(["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", SOURCE, "-o"]).arg(library);
        assert!(compiler.status().is_ok_and(|status| status.success()), "{SOURCE} did not compile");
    }
}
