//! Starts a program that outlives its caller and holds none of its pipes.

use std::io;

use camino::Utf8Path;

use crate::Host;

impl Host {
    /// Starts `program` with arguments that need no quoting, and does not wait for it.
    #[cfg(not(windows))]
    pub fn detach(&self, program: &Utf8Path, args: &[&str]) -> io::Result<()> {
        use std::process::Stdio;

        use process_wrap::std::{CommandWrap, ProcessSession};

        let mut command = self.command(program);
        command
            .args(args)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // In a session of its own it cannot prompt, and goes on although the terminal closes at once.
        let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        // A long-lived caller, such as the MCP server, must not collect zombies.
        std::thread::Builder::new()
            .spawn(move || child.wait())
            .map(drop)
    }

    /// Starts `program` with arguments that need no quoting, and does not wait for it.
    // The standard library would hand on every inheritable handle, and so the pipes that a hook's caller reads to their end.
    #[cfg(windows)]
    pub fn detach(&self, program: &Utf8Path, args: &[&str]) -> io::Result<()> {
        use winsafe::co::CREATE;

        let line = format!("\"{program}\" {}", args.join(" "));
        let variables: Vec<(&str, &str)> = self.vars().collect();
        let flags = CREATE::NO_WINDOW | CREATE::NEW_PROCESS_GROUP | CREATE::UNICODE_ENVIRONMENT;
        let mut startup = winsafe::STARTUPINFO::default();
        winsafe::CreateProcess(
            None,
            Some(&line),
            None,
            None,
            false,
            flags,
            &variables,
            Some(self.cwd().as_str()),
            &mut startup,
        )
        .map(drop)
        .map_err(|error| io::Error::from_raw_os_error(error.raw().cast_signed()))
    }
}
