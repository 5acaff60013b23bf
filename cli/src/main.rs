//! The `takt` command.

fn main() -> std::process::ExitCode {
    takt::App::new().main()
}
