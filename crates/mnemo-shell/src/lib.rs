//! Splits a command line into the simple commands that it runs, as far as its words tell. Nothing is expanded or run.
//!
//! ```
//! use mnemo_shell::{Script, Shell};
//!
//! let script = Script::parse("echo 'rm x' && sudo bash -c 'A=1 npm install'", Shell::Posix);
//! assert_eq!(script.commands[0].words, ["echo", "rm x"]);
//! assert_eq!(script.commands[1].words, ["npm", "install"]);
//! ```

mod heredoc;
mod posix;
mod script;
mod simple;
mod windows;
mod wrappers;

pub use script::Script;
pub use simple::{Shell, Simple, Subshells, program_name};
