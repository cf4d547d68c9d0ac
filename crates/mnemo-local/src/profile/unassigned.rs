//! Personal notes that belong to no profile, and what the user can do about them.

use std::fmt;

use camino::Utf8PathBuf;

use super::setup::Setup;
use crate::Local;
use crate::folders::pages_in;

/// Personal notes that no chat gets until the user says which profile they belong to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnassignedNotes {
    /// Where they are.
    pub folder: Utf8PathBuf,
    /// Why no chat gets them.
    pub problem: String,
    /// What to do.
    pub fix: String,
}

impl fmt::Display for UnassignedNotes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; {}", self.folder, self.problem, self.fix)
    }
}

impl Local {
    /// The personal notes that wait for the user to say whose they are.
    pub fn unassigned_notes(&self) -> Vec<UnassignedNotes> {
        let all = [
            self.mixed_desk(),
            self.unused_main_desk(),
            self.left_by_joining(),
            self.desk_of_gone_profile(),
        ];
        all.into_iter().flatten().collect()
    }

    fn advice_to_take(&self) -> String {
        report_line!(
            "move the files of this profile's entries to {}, or see \"Profiles\" in docs/reference/storage.md",
            self.desk_dir()
        )
    }

    /// Those of them on a desk that several profiles filled before each had its own.
    pub fn mixed_desk(&self) -> Option<UnassignedNotes> {
        let (known, config) = (&self.active.known, &self.active.whole_config);
        if !known.is_mixed() || config.profiles.values().any(|it| it.main_desk) {
            return None;
        }
        let left = known.unassigned().filter(|page| page.exists()).count();
        let mut problem = report_line!(
            "several profiles shared this personal space, and each has a copy of the entries that came from it"
        );
        if left > 0 {
            problem += &report_line!("; no chat gets the others ({left})");
        }
        if config.personal_wiki.is_some() {
            problem += &report_line!("; personal_wiki at the top of config.json is not synced");
        }
        (left > 0 || config.personal_wiki.is_some()).then(|| UnassignedNotes {
            folder: config.main_desk_dir(self.data()),
            problem,
            fix: self.advice_to_take(),
        })
    }

    /// The keys at the top of `config.json` wait for a default profile that has never run mnemo.
    fn unused_main_desk(&self) -> Option<UnassignedNotes> {
        let (known, config) = (&self.active.known, &self.active.whole_config);
        let is_set = config.memory_dir.is_some() || config.personal_wiki.is_some();
        let is_used = known.has_main() || config.profiles.values().any(|it| it.main_desk);
        let has_section = config.section(&self.host, self.profile()).is_some();
        (is_set && !is_used && !has_section && !known.is_mixed()).then(|| UnassignedNotes {
            folder: config.main_desk_dir(self.data()),
            problem: report_line!(
                "memory_dir and personal_wiki at the top of config.json are for the default profile"
            ),
            fix: report_line!(
                "to use them here, set main_desk to true for \"{}\" under profiles in {}",
                self.profile(),
                self.config_path()
            ),
        })
    }

    fn left_by_joining(&self) -> Option<UnassignedNotes> {
        let (folder, desk) = (self.profile().own_desk(self.data()), self.desk_dir());
        let is_left = |page: &Utf8PathBuf| {
            let name = page.strip_prefix(&folder).unwrap_or(page);
            std::fs::read(page).ok() != std::fs::read(desk.join(name)).ok()
        };
        (self.active.uses_main_desk && pages_in(&folder).iter().any(is_left)).then(|| {
            UnassignedNotes {
                folder: folder.clone(),
                problem: report_line!(
                    "this profile uses the main personal space, so no chat gets its earlier entries"
                ),
                fix: self.advice_to_take(),
            }
        })
    }

    /// A config folder that was renamed is a new profile, with an empty desk.
    fn desk_of_gone_profile(&self) -> Option<UnassignedNotes> {
        let (host, data_dir, config) = (&self.host, self.data(), &self.active.whole_config);
        let (setup, known) = (
            Setup {
                host,
                data_dir,
                config,
            },
            &self.active.known,
        );
        let mut gone = known
            .all()
            .filter(|it| *it != self.profile() && !it.folder(host).exists());
        gone.find_map(|profile| {
            let folder = if known.uses_main_desk(&setup, profile) {
                config.main_desk_dir(data_dir)
            } else {
                profile.own_desk(data_dir)
            };
            let is_unseen = folder != self.desk_dir() && !pages_in(&folder).is_empty();
            (is_unseen && !profile.is_default(host)).then(|| UnassignedNotes {
                folder,
                problem: report_line!(
                    "these are the personal entries of {profile}, which has moved or gone"
                ),
                fix: self.advice_to_take(),
            })
        })
    }
}
