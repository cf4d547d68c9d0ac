//! All of `mnemo-cli`, and the back end in `lib.rs`: `lines-memory connect --wiki lines:///srv/acme.jsonl`.

fn main() -> std::process::ExitCode {
    let backends = mnemo_cli::backends().with("lines", mnemo_examples::Lines);
    mnemo_cli::run("lines-memory", backends)
}
