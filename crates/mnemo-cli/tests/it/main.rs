//! The real `mnemo-cli`, run in a throw-away home and checkout.

mod admin;
// These pin how a POSIX shell is given the hooks.
#[cfg(unix)]
mod agents;
mod archive;
#[cfg(target_os = "linux")]
mod background;
#[cfg(unix)]
mod backup;
mod branches;
mod brief;
mod chat;
mod cli;
mod concurrent;
mod connect;
#[cfg(unix)]
mod crashes;
#[cfg(unix)]
mod crowd;
mod delivery;
mod dice;
mod disconnect;
// These run the suggested commands in a POSIX shell.
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod duplicates;
mod entries;
// These need a pseudo-terminal.
#[cfg(unix)]
mod everyday;
mod folders;
mod formats;
mod front_ends;
mod git_setups;
#[cfg(unix)]
mod gone_files;
mod handover;
mod hooks;
mod import;
// These pin how a POSIX shell is given the commands.
#[cfg(unix)]
mod install;
mod instructions;
mod joining;
mod kept_personal;
mod kinds;
mod large;
mod lasting;
mod leaks;
mod learn;
mod left_behind;
mod lines;
mod login;
mod meaning;
mod moving;
mod never_lost;
mod never_pushed;
mod news;
#[cfg(target_os = "linux")]
mod odd_inputs;
mod one_answer;
#[cfg(unix)]
mod out_of_git;
mod outdated;
mod private_matters;
mod profiles;
mod properties;
mod purge;
mod readiness;
mod reimport;
mod report_lines;
mod repositories;
mod rerouting;
mod review;
mod screening;
mod served;
mod server_client;
mod settings;
mod shared;
mod staying_true;
mod storage;
mod subagents;
#[cfg(unix)]
mod sync_cost;
mod syncing;
mod team;
mod terminal;
mod verdicts;
mod way_back;
