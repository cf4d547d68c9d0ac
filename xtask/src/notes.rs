//! A seeded, synthetic auto-memory folder of any size.
//!
//! Sizes and the mix of types follow real folders (median about 2.5 KB; 55% project, 30% feedback,
//! 12% reference, 3% user). Words follow a Zipf curve. Note N alone holds the word `markerN`,
//! and cites `src/partN.rs`.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8Path;

const COMMON: &str = "the a to of and in is for on with when before after not always never use run \
check build test deploy release branch merge review cache queue worker schema migration index query \
timeout retry staging production rollback config service client server request error log metric alert \
token database cluster pipeline fixture lint format version upgrade flag owner window freeze";
const SYLLABLES: [&str; 20] = [
    "ba", "ce", "di", "fo", "gu", "ha", "ke", "li", "mo", "nu", "pa", "re", "si", "to", "vu", "wa",
    "xe", "yo", "zan", "tor",
];

/// Writes `count` notes and a `MEMORY.md` that lists them. The same count gives the same bytes.
pub fn write(folder: &Utf8Path, count: usize) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {folder}"))?;
    let mut prose = Prose::new();
    let mut index = String::new();
    for number in 0..count {
        let kind = match prose.uniform() {
            ..0.55 => "project",
            0.55..0.85 => "feedback",
            0.85..0.97 => "reference",
            _ => "user",
        };
        let (name, hook) = (format!("note-{number}"), prose.sentence(12));
        let mut note =
            format!("---\nname: {name}\ndescription: {hook}\nmetadata:\n  type: {kind}\n---\n\n");
        for _ in 0..((3.3 + 0.6 * prose.normal()).exp() as usize).max(2) {
            note += &format!("{}.\n", prose.sentence(14));
        }
        note += &format!("See marker{number}, in src/part{number}.rs.\n");
        fs::write(folder.join(format!("{name}.md")), note)?;
        index += &format!("- [{}]({name}.md) — {hook}\n", prose.sentence(4));
    }
    Ok(fs::write(folder.join("MEMORY.md"), index)?)
}

struct Prose {
    state: u64,
    /// Each word, with the sum of the weights up to it.
    words: Vec<(String, f64)>,
}

impl Prose {
    fn new() -> Self {
        let pairs = SYLLABLES
            .iter()
            .flat_map(|a| SYLLABLES.map(|b| [a, b].concat()));
        let invented = pairs.flat_map(|start| SYLLABLES.map(|end| [&start, end].concat()));
        let mut sum = 0.0;
        let words = COMMON.split(' ').map(str::to_owned).chain(invented);
        let words = words.zip(1..).map(|(word, rank)| {
            sum += 1.0 / f64::from(rank);
            (word, sum)
        });
        Self {
            state: 7,
            words: words.collect(),
        }
    }

    /// SplitMix64, written out so that no upgrade of a library changes the notes.
    fn uniform(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.state;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }

    fn sentence(&mut self, length: usize) -> String {
        let total = self.words.last().map_or(0.0, |(_, sum)| *sum);
        let mut sentence = String::new();
        for _ in 0..length {
            let drawn = self.uniform() * total;
            let at = self.words.partition_point(|(_, sum)| *sum < drawn);
            sentence.extend([&self.words[at].0, " "]);
        }
        sentence.pop();
        sentence[..1].make_ascii_uppercase();
        sentence
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_repeat_and_have_the_size_of_real_ones() {
        let notes = || -> Vec<String> {
            let scratch = tempfile::tempdir().unwrap();
            let folder = Utf8Path::from_path(scratch.path()).unwrap();
            write(folder, 200).unwrap();
            let read = |number| fs::read_to_string(folder.join(format!("note-{number}.md")));
            (0..200).map(|number| read(number).unwrap()).collect()
        };
        let mut first = notes();
        assert_eq!(first, notes());
        assert!(first[41].ends_with("See marker41, in src/part41.rs.\n"));
        first.sort_by_key(String::len);
        assert!(
            (2000..3000).contains(&first[100].len()),
            "{}",
            first[100].len()
        );
    }
}
