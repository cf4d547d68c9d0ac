//! The checkout that connecting and importing act on.

use camino::Utf8PathBuf;
use mnemo_discovery::Discovery;
use mnemo_host::{Checkout, Host};
use mnemo_settings::Settings;

/// The checkout that the steps act on, and what mnemo keeps on this machine.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Site {
    /// The machine.
    pub host: Host,
    /// The checkout.
    pub checkout: Checkout,
    /// Claude Code's settings, as they were when the site was made.
    pub settings: Settings,
    /// The memory folder and the switch.
    pub discovery: Discovery,
    /// A folder for the records of unfinished archives, and of files that stay personal. It is made when needed.
    pub state_dir: Utf8PathBuf,
    /// Tells this machine's folders from another's at the same path.
    pub machine: String,
    /// Folders that hold wikis. None of them is ever imported or archived.
    pub wiki_dirs: Vec<Utf8PathBuf>,
    /// The folder of the personal space, for reports that say where a note is.
    pub personal_dir: Option<Utf8PathBuf>,
    /// Whether other people read the project's wiki.
    pub shared: bool,
}

impl Site {
    /// Looks at the checkout around the host's working folder.
    pub fn new(host: Host, state_dir: impl Into<Utf8PathBuf>) -> Self {
        let checkout = Checkout::locate(&host);
        let settings = Settings::load(&host, &checkout);
        let discovery = Discovery::new(&host, &checkout, &settings);
        let (machine, wiki_dirs, shared) = Default::default();
        Self {
            host,
            checkout,
            settings,
            discovery,
            state_dir: state_dir.into(),
            machine,
            wiki_dirs,
            personal_dir: None,
            shared,
        }
    }
}
