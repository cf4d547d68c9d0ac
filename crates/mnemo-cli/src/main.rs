//! The `mnemo-cli` command.

fn main() -> std::process::ExitCode {
    mnemo_cli::run("mnemo-cli", mnemo_cli::backends())
}
