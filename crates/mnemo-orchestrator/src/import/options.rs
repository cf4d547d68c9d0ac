//! What the user says about an import.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};
use mnemo_entry::{ParseError, Space, serde_as_text};
use serde::{Deserialize, Serialize};

use super::Source;
use crate::Error;

/// How to import. Globs match file names, in any letter case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Options {
    /// Plan only, and write nothing.
    pub dry_run: bool,
    /// Files that stay personal whatever their type. This wins over `share`.
    pub personal: Vec<String>,
    /// Files that go to the team although they have no team type. A `user` file never does, and one
    /// with a private matter or its owner's mark only if it is named without a wildcard.
    pub share: Vec<String>,
    /// Files to skip.
    pub exclude: Vec<String>,
    /// Findings of the secret check to pass.
    pub allow_secret: Vec<AllowedSecret>,
    /// Whether a folder's subfolders are read too, as they are by default. This holds for connecting; a [`Source`] has its files already.
    pub subfolders: bool,
    /// Also keeps the files personal that hold a home path or a chat diary, unless `share` matches them.
    pub personal_flagged: bool,
    /// Whether the user is joining a team that they have not named. Notes that were written when nobody
    /// else could read them then stay personal.
    pub joining: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dry_run: false,
            personal: Vec::new(),
            share: Vec::new(),
            exclude: Vec::new(),
            allow_secret: Vec::new(),
            subfolders: true,
            personal_flagged: false,
            joining: false,
        }
    }
}

/// One line of one file, written `FILE:LINE`, on which a finding of the secret check is passed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AllowedSecret {
    file: String,
    line: usize,
}

impl FromStr for AllowedSecret {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.rsplit_once(':')
            .and_then(|(file, line)| {
                Some(Self {
                    file: file.to_owned(),
                    line: line.parse().ok()?,
                })
            })
            .ok_or_else(|| ParseError::new(text, "FILE:LINE, such as project_hosts.md:12"))
    }
}

impl fmt::Display for AllowedSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

serde_as_text!(AllowedSecret);

pub(super) struct Rules<'a> {
    pub(super) options: &'a Options,
    personal: Vec<GlobMatcher>,
    share: Vec<GlobMatcher>,
    exclude: Vec<GlobMatcher>,
    /// The subagent whose folder is read. The plan calls its files `AGENT/NAME`.
    agent: Option<&'a str>,
    /// The name of the memory folder that is read.
    folder: Option<&'a str>,
}

impl Options {
    /// Checks the globs, so that a caller can stop before it has changed anything.
    pub fn check(&self) -> Result<(), Error> {
        self.rules().map(drop)
    }

    /// Each option's name and value. A rerun without them would route differently.
    pub fn flags(&self) -> Vec<(&'static str, String)> {
        let globs = [
            ("personal", &self.personal),
            ("share", &self.share),
            ("exclude", &self.exclude),
        ];
        let globs = globs
            .into_iter()
            .flat_map(|(name, globs)| globs.iter().map(move |glob| (name, glob.clone())));
        globs
            .chain(
                self.allow_secret
                    .iter()
                    .map(|line| ("allow-secret", line.to_string())),
            )
            .chain((!self.subfolders).then(|| ("subfolders=false", String::new())))
            .chain(
                self.personal_flagged
                    .then(|| ("personal-flagged", String::new())),
            )
            .collect()
    }

    /// The files of `source` that a glob names, with the space that was asked for. What is excluded is not for the team.
    pub fn wishes<'a>(&self, source: &'a Source) -> Result<Vec<(&'a str, Space)>, Error> {
        let rules = self.rules()?.within(source);
        let names = source.files.iter().map(|file| file.name.as_str());
        Ok(names
            .filter_map(|name| {
                Some((
                    name,
                    if rules.excludes(name) {
                        Space::Personal
                    } else {
                        rules.asked(name)?
                    },
                ))
            })
            .collect())
    }

    /// Whether any option names files by a glob.
    pub fn has_globs(&self) -> bool {
        !(self.personal.is_empty() && self.share.is_empty() && self.exclude.is_empty())
    }

    /// Adds the globs and allowances of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.subfolders &= other.subfolders;
        self.personal_flagged |= other.personal_flagged;
        self.joining |= other.joining;
        self.personal.extend_from_slice(&other.personal);
        self.share.extend_from_slice(&other.share);
        self.exclude.extend_from_slice(&other.exclude);
        self.allow_secret.extend_from_slice(&other.allow_secret);
    }

    pub(super) fn rules(&self) -> Result<Rules<'_>, Error> {
        let compile = |globs: &[String]| -> Result<Vec<GlobMatcher>, Error> {
            let build = |glob: &String| {
                GlobBuilder::new(glob.trim_start_matches("./"))
                    .case_insensitive(true)
                    .build()
            };
            let compiled = globs
                .iter()
                .map(|glob| build(glob).map(|glob| glob.compile_matcher()));
            compiled.collect::<Result<_, _>>().map_err(|error| {
                Error::invalid(error.to_string(), "write a glob such as 'project_*.md'")
            })
        };
        Ok(Rules {
            options: self,
            personal: compile(&self.personal)?,
            share: compile(&self.share)?,
            exclude: compile(&self.exclude)?,
            agent: None,
            folder: None,
        })
    }
}

impl<'a> Rules<'a> {
    pub(super) fn for_agent(self, agent: Option<&'a str>) -> Self {
        Self { agent, ..self }
    }

    pub(super) fn within(self, source: &'a Source) -> Self {
        Self {
            agent: source.agent.as_deref(),
            folder: source.place().file_name(),
            ..self
        }
    }
}

impl Rules<'_> {
    pub(super) fn excludes(&self, file: &str) -> bool {
        self.exclude.iter().any(|glob| self.fits(glob, file))
    }

    /// The space that the user asked for.
    pub(super) fn asked(&self, file: &str) -> Option<Space> {
        // A path may keep too much back, but must not share another folder's file of that name.
        let is_here = |glob: &&GlobMatcher| {
            let above =
                folder_before(glob, file).and_then(|folder| folder.rsplit(['/', '\\']).nth(1));
            above
                .zip(self.folder)
                .is_none_or(|(named, own)| named == own)
        };
        if self.personal.iter().any(|glob| self.fits(glob, file)) {
            return Some(Space::Personal);
        }
        let mut share = self.share.iter().filter(is_here);
        share
            .any(|glob| self.fits(glob, file))
            .then_some(Space::Project)
    }

    /// Whether `--share` has this file's own name, and not just a wildcard or a folder that takes it in.
    pub(super) fn shares_by_name(&self, file: &str) -> bool {
        let is_name = |glob: &&GlobMatcher| {
            let text = glob.glob().glob();
            !(text.contains(['*', '?', '[', '{']) || text.ends_with('/'))
                || folder_before(glob, file).is_some_and(|folder| !folder.contains('*'))
        };
        self.asked(file) == Some(Space::Project)
            && self
                .share
                .iter()
                .filter(is_name)
                .any(|glob| self.fits(glob, file))
    }

    /// Whether `--share` has this file only by a glob that fits any, such as `*` or `*.md`.
    pub(super) fn shares_unseen(&self, file: &str) -> bool {
        let mut fitting = self.share.iter().filter(|glob| self.fits(glob, file));
        fitting.all(|glob| glob.is_match("#no such name#.md"))
    }

    fn fits(&self, glob: &GlobMatcher, file: &str) -> bool {
        fits(glob, file) || (self.agent.is_some() && fits(glob, &self.shown(file)))
    }

    pub(super) fn shown(&self, file: &str) -> String {
        self.agent
            .map_or_else(|| file.to_owned(), |agent| format!("{agent}/{file}"))
    }

    pub(super) fn allows(&self, file: &str, line: usize) -> bool {
        let names = |allowed: &str| {
            allowed == file
                || allowed
                    .strip_suffix(file)
                    .is_some_and(|folder| folder.ends_with(['/', '\\']))
        };
        self.options
            .allow_secret
            .iter()
            .any(|allowed| allowed.line == line && names(&allowed.file))
    }

    /// The globs that fit none of these files.
    pub(super) fn unmatched<'a>(
        &self,
        files: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<UnmatchedGlob> {
        let flags = [
            ("personal", &self.personal),
            ("share", &self.share),
            ("exclude", &self.exclude),
        ];
        let globs = flags
            .into_iter()
            .flat_map(|(flag, globs)| globs.iter().map(move |glob| (flag, glob)));
        let unmatched = globs.filter(|(_, glob)| !files.clone().any(|file| fits(glob, file)));
        unmatched
            .map(|(flag, glob)| UnmatchedGlob {
                flag,
                glob: glob.glob().to_string(),
            })
            .collect()
    }

    /// Stops an import in which a glob fits nothing but looks meant for a file that the team would get.
    pub(super) fn check_near_misses<'a>(
        &self,
        shared: impl Iterator<Item = &'a str> + Clone,
        unmatched: &[UnmatchedGlob],
    ) -> Result<(), Error> {
        for unmatched in unmatched
            .iter()
            .filter(|unmatched| unmatched.flag != "share")
        {
            let loose = format!("*{}*", unmatched.glob.trim_matches('*'));
            let Ok(matcher) = GlobBuilder::new(&loose)
                .case_insensitive(true)
                .build()
                .map(|glob| glob.compile_matcher())
            else {
                continue;
            };
            if let Some(file) = shared
                .clone()
                .map(|file| self.shown(file))
                .find(|file| matcher.is_match(file))
            {
                let problem = format!(
                    "{unmatched}, and {} would go to the team",
                    mnemo_screen::redact(&file)
                );
                return Err(Error::refused(
                    problem,
                    format!(
                        "a glob must fit the whole file name: write '{loose}', or leave it out"
                    ),
                ));
            }
        }
        Ok(())
    }
}

/// A glob that fits no file.
pub(super) struct UnmatchedGlob {
    flag: &'static str,
    glob: String,
}

impl fmt::Display for UnmatchedGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--{} '{}' matches no file", self.flag, self.glob)
    }
}

/// A name also fits as it stands, brackets and all, without its extension, and at the end of a path.
fn fits(glob: &GlobMatcher, file: &str) -> bool {
    // A glob for a name holds in a subfolder too, and `daily/` for all below it.
    let mut folders = file.match_indices('/').map(|(at, _)| &file[..=at]);
    glob.is_match(file)
        || file
            .rsplit_once('/')
            .is_some_and(|(_, name)| fits(glob, name))
        || folders.any(|folder| glob.is_match(folder))
        || folder_before(glob, file).is_some()
        || mnemo_entry::note::markdown_stem(file) == Some(glob.glob().glob())
}

/// What stands before `file`, if the glob is its name or a path that ends in it.
fn folder_before<'a>(glob: &'a GlobMatcher, file: &str) -> Option<&'a str> {
    let folder = glob.glob().glob().strip_suffix(file)?;
    (folder.is_empty() || folder.ends_with(['/', '\\'])).then_some(folder)
}
