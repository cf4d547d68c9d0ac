//! [`Setup`]: what decides which desk a profile has.

use mnemo_host::Host;

use crate::{Config, DataDir};

/// The machine, its data folder, and `config.json` as written for every profile.
pub(super) struct Setup<'a> {
    pub(super) host: &'a Host,
    pub(super) data_dir: &'a DataDir,
    pub(super) config: &'a Config,
}
