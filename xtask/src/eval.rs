//! `cargo xtask eval`: how well search and the hook find the right note, beside plain BM25.

mod alike;
mod contenders;
mod edits;
mod fit;
mod flags;
mod public;
mod scores;
mod set;
mod sphinx;
mod task;
mod tasks;

use std::fs;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use self::contenders::{Bm25, Contender, MemgitStore, Mnemo};
use self::scores::{Ranks, Recalls};
use self::set::{Half, Set, Shape};
use crate::binaries::{Binaries, Profile};
use crate::workspace;

/// Measure search and the hook in a throw-away home: on the public sets that are named, else on fixtures/eval
#[derive(clap::Args)]
pub struct Eval {
    /// Replay the commits in this list of repository, memory folder and commit
    #[arg(long, value_name = "FILE", requires = "repos")]
    tasks: Option<Utf8PathBuf>,
    /// The folder that has their repositories, each as OWNER/NAME
    #[arg(long, value_name = "FOLDER")]
    repos: Option<Utf8PathBuf>,
    /// Replay their hunks as edits instead, and count the notes that the hook asks to correct
    #[arg(long, requires = "tasks")]
    edits: bool,
    #[command(flatten)]
    replay: tasks::Options,
    /// Measure the programs in this folder, such as the last release's, instead of building them
    #[arg(long, value_name = "DIR")]
    programs: Option<Utf8PathBuf>,
    /// Only list the notes of this repository that are flagged as stale; FOLDER holds them
    #[arg(long, num_args = 2, value_names = ["CLONE", "FOLDER"])]
    flags: Vec<Utf8PathBuf>,
    /// Only list the pairs of notes in these memory folders that are called much alike
    #[arg(long, num_args = 1.., value_name = "FOLDER")]
    alike: Vec<Utf8PathBuf>,
    /// COVID-QA's 200423_covidQA.json
    #[arg(long, value_name = "FILE")]
    covid_qa: Option<Utf8PathBuf>,
    /// CodeXGLUE's cosqa-dev.json
    #[arg(long, value_name = "FILE")]
    cosqa: Option<Utf8PathBuf>,
    /// The HTML of PostgreSQL's manual
    #[arg(long, value_name = "FOLDER")]
    manual: Option<Utf8PathBuf>,
    /// A folder of unpacked Debian packages that hold Sphinx manuals
    #[arg(long, value_name = "FOLDER")]
    long_pages: Option<Utf8PathBuf>,
    /// Ask only every Nth question of a public set
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Which questions and prompts to ask; look at `report` only when tuning is over
    #[arg(long, value_enum, default_value = "tune")]
    half: Half,
    /// Install memgit and measure it too
    #[arg(long)]
    peers: bool,
    /// How to build the binaries
    #[arg(long, value_enum, default_value = "release")]
    profile: Profile,
    /// How the notes are laid out in files
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "notes,bare,joined"
    )]
    shape: Vec<Shape>,
    /// Another set, in the format of fixtures/eval
    #[arg(long, value_name = "FOLDER")]
    set: Option<Utf8PathBuf>,
    /// Measure mnemo a second time, with this file as the user's config
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    /// List what mnemo got wrong
    #[arg(long)]
    misses: bool,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let binaries = match &self.programs {
            Some(folder) => Binaries::in_folder(&folder.canonicalize_utf8()?),
            None => Binaries::build(self.profile)?,
        };
        if !self.alike.is_empty() {
            return (self.alike.iter())
                .try_for_each(|folder| alike::replay(&binaries, &folder.canonicalize_utf8()?));
        }
        if !self.flags.is_empty() {
            return self.flags.chunks_exact(2).try_for_each(|pair| {
                flags::replay(&binaries, &pair[0].canonicalize_utf8()?, pair[1].as_str())
            });
        }
        if let Some((list, repos)) = self.tasks.as_ref().zip(self.repos.as_ref()) {
            if self.edits {
                return edits::run(&binaries, list, &repos.canonicalize_utf8()?, self.misses);
            }
            tasks::run(
                &binaries,
                list,
                &repos.canonicalize_utf8()?,
                &self.replay,
                self.misses,
            )?;
        }
        let long_pages = |folder| sphinx::manuals(folder, self.half);
        let public = [
            ("COVID-QA", self.covid_qa.as_deref().map(public::covid_qa)),
            ("CoSQA", self.cosqa.as_deref().map(public::cosqa)),
            ("Manual", self.manual.as_deref().map(public::manual)),
            ("Long pages", self.long_pages.as_deref().map(long_pages)),
        ];
        let is_public = self.tasks.is_some() || public.iter().any(|(_, set)| set.is_some());
        for (name, set) in public {
            if let Some(mut set) = set.transpose()? {
                set.questions = set
                    .questions
                    .into_iter()
                    .step_by(self.every.get())
                    .collect();
                self.compare(name, &binaries, &set, Shape::Bare)?;
            }
        }
        let folder = match &self.set {
            Some(folder) => folder.clone(),
            None if is_public => return Ok(()),
            None => workspace::root()?.join("fixtures/eval"),
        };
        for &shape in &self.shape {
            self.compare(
                &format!("{shape:?}"),
                &binaries,
                &Set::read(&folder, self.half, shape)?,
                shape,
            )?;
        }
        Ok(())
    }

    fn contenders(&self, binaries: &Binaries, set: &Set, shape: Shape) -> Result<Vec<Named>> {
        let mut all: Vec<Named> = vec![("mnemo", Box::new(Mnemo::new(binaries, set, None)?))];
        if let Some(path) = &self.config {
            let config = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
            let configured = Mnemo::new(binaries, set, Some(&config))?;
            all.push(("mnemo, configured", Box::new(configured)));
        }
        all.push(("FTS5 BM25", Box::new(Bm25::new(set)?)));
        // memgit imports only files that have frontmatter.
        if self.peers && shape == Shape::Notes {
            all.push(("memgit", Box::new(MemgitStore::new(set)?)));
        }
        Ok(all)
    }

    fn compare(&self, name: &str, binaries: &Binaries, set: &Set, shape: Shape) -> Result<()> {
        let (files, questions) = (set.files.len(), set.questions.len());
        println!("\n## {name}: {files} files, {questions} questions\n");
        let contenders = &self.contenders(binaries, set, shape)?;
        let mut misses = Vec::new();
        println!("{}", Ranks::HEADER);
        for (name, contender) in contenders {
            let ranks = Ranks::measure(contender.as_ref(), set)?;
            println!("| {name} | {ranks} |");
            misses.push(ranks.misses);
        }
        // In the other shapes a file is no longer one subject, so "relevant" means little.
        if shape == Shape::Notes {
            println!("\n{}", Recalls::HEADER);
            for (place, (name, contender)) in contenders.iter().enumerate() {
                if let Some(recalls) = Recalls::measure(contender.as_ref(), set)? {
                    println!("| {name} | {recalls} |");
                    misses[place].extend(recalls.misses);
                }
            }
        }
        if self.misses {
            println!("\n{}", misses[0].join("\n"));
        }
        Ok(())
    }
}

type Named = (&'static str, Box<dyn Contender>);
