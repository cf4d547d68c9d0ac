//! The `mnemo-hook` command: Claude Code's hook event on stdin, the reply on stdout, and always exit 0.

fn main() {
    let host = mnemo_host::Host::from_process();
    mnemo_agent::hook::run(
        host,
        std::env::args_os().skip(1),
        std::io::stdin(),
        std::io::stdout(),
    );
}
