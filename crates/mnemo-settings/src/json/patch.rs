use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{link_target, read_limited, write_atomic};
use serde::Serialize;
use serde_json::Value;

use super::node::{Kind, Node, is_blank};
use super::splice::{self, Fragment, Splice};
use crate::{Error, Flaw};

/// A file holding one JSON object, edited so that only the bytes of each change differ.
///
/// The byte order mark, line ends, indentation, order and spelling of everything else stay, and
/// new text is laid out like its neighbours. Removing what was added restores the text exactly.
/// Edits stay in memory until [`save`](Self::save).
///
/// A key path names one member per level; below an array, a name such as `"0"` picks an element.
/// Of duplicate keys, the last counts. A missing or blank file starts as `{}`.
///
/// ```
/// use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
///
/// # let sandbox = tempfile::tempdir()?;
/// # let path = camino::Utf8PathBuf::try_from(sandbox.path().join("settings.json"))?;
/// std::fs::write(&path, r#"{"rate": 1.50}"#)?;
/// let mut file = JsonFile::load(&path, SETTINGS_LIMIT)?;
///
/// let allow = ["permissions", "allow"];
/// file.push(&allow, "Read")?;
/// assert_eq!(file.text(), r#"{"rate": 1.50, "permissions": {"allow": ["Read"]}}"#);
///
/// file.remove_elements(&allow, |rule| rule == "Read");
/// file.prune(&allow);
/// assert!(!file.changed());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct JsonFile {
    path: Utf8PathBuf,
    limit: u64,
    on_disk: Option<String>,
    text: String,
    /// The text with its comments, which are spaces in `text`.
    commented: Option<String>,
}

impl JsonFile {
    /// Reads `path`, which may hold at most `limit` bytes, now and when it is saved.
    pub fn load(path: impl Into<Utf8PathBuf>, limit: u64) -> Result<Self, Error> {
        Self::read(path.into(), limit, false)
    }

    /// Like [`load`](Self::load), for a program that allows comments. They stay.
    pub fn load_commented(path: impl Into<Utf8PathBuf>, limit: u64) -> Result<Self, Error> {
        Self::read(path.into(), limit, true)
    }

    fn read(path: Utf8PathBuf, limit: u64, allows_comments: bool) -> Result<Self, Error> {
        let unusable = |flaw| Error::Unusable {
            path: path.clone(),
            flaw,
        };
        let bytes = read_if_present(&path, limit).map_err(unusable)?;
        let on_disk = bytes.map(utf8).transpose().map_err(unusable)?;
        let mut text = match &on_disk {
            Some(text) if !is_blank(text) => text.clone(),
            blank => empty_object(blank.as_deref()),
        };
        let commented = allows_comments.then(|| text.clone());
        if allows_comments {
            // What is left of a comment that never ends is for the parser to report.
            let _ = json_strip_comments::strip(&mut text);
        }
        Node::parse(&text).map_err(unusable)?;
        Ok(Self {
            path,
            limit,
            on_disk,
            text,
            commented,
        })
    }

    pub(crate) fn with_limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// The file's path, as given.
    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// The text, with every edit so far.
    pub fn text(&self) -> &str {
        self.commented.as_ref().unwrap_or(&self.text)
    }

    /// Whether [`save`](Self::save) has anything to write.
    pub fn changed(&self) -> bool {
        match &self.on_disk {
            Some(text) if !is_blank(text) => text != self.text(),
            blank => empty_object(blank.as_deref()) != self.text(),
        }
    }

    /// Whether the top-level object has no members.
    pub fn is_empty(&self) -> bool {
        Node::root(&self.text).items().is_empty()
    }

    /// The value at `keys`. A part that [`Value`] cannot hold, such as `1e999`, reads as null.
    pub fn get(&self, keys: &[&str]) -> Option<Value> {
        self.find(keys).map(Node::to_value)
    }

    /// Sets the value at `keys`, creating missing objects on the way. Returns false if it was
    /// that already. Fails rather than replace something else with an object.
    pub fn set(&mut self, keys: &[&str], value: &(impl Serialize + ?Sized)) -> Result<bool, Error> {
        if keys.is_empty() {
            return Err(Error::InvalidEdit("the key path is empty".to_owned()));
        }
        let value = fragment(value)?;
        let splice = match self.descend(keys)? {
            (old, []) if value.equals(old) => return Ok(false),
            (old, []) => splice::replace(old, &value),
            (object, [key, below @ ..]) => splice::append(object, Some(key), &value.under(below)),
        };
        self.apply(splice);
        Ok(true)
    }

    /// Adds a last element to the array at `keys`, creating it and missing objects on the way.
    pub fn push(&mut self, keys: &[&str], value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let value = fragment(value)?;
        let splice = match self.descend(keys)? {
            (array, []) if array.kind() == Kind::Array => splice::append(array, None, &value),
            (other, []) => return Err(self.wrong_type(keys, other, Kind::Array)),
            (object, [key, below @ ..]) => {
                splice::append(object, Some(key), &value.in_array().under(below))
            }
        };
        self.apply(splice);
        Ok(())
    }

    /// Removes the value at `keys`, and its duplicates, which would otherwise take its place.
    /// Returns false if there was none.
    pub fn remove(&mut self, keys: &[&str]) -> bool {
        let removal = keys.split_last().and_then(|(name, above)| {
            splice::remove(self.find(above)?, |index, item| match item.key {
                Some(_) => item.is_named(name),
                None => name.parse() == Ok(index),
            })
        });
        removal.map(|(splice, _)| self.apply(splice)).is_some()
    }

    /// Removes the elements that `doomed` picks from the array at `keys`, and counts them.
    pub fn remove_elements(
        &mut self,
        keys: &[&str],
        mut doomed: impl FnMut(&Value) -> bool,
    ) -> usize {
        let removal = (self.find(keys).filter(|node| node.kind() == Kind::Array))
            .and_then(|array| splice::remove(array, |_, item| doomed(&item.value.to_value())));
        removal.map_or(0, |(splice, count)| {
            self.apply(splice);
            count
        })
    }

    /// Removes each empty object or array along `keys`, from the innermost outwards. The
    /// top-level object stays. Returns false if none was empty.
    pub fn prune(&mut self, mut keys: &[&str]) -> bool {
        let mut pruned = false;
        while let Some((_, above)) = keys.split_last() {
            let empty = self.find(keys).is_some_and(|node| {
                matches!(node.kind(), Kind::Array | Kind::Object) && node.items().is_empty()
            });
            pruned |= empty && self.remove(keys);
            keys = above;
        }
        pruned
    }

    /// Writes the edits atomically, creating the folder if need be, keeping the file's mode and
    /// going through a symlink. Returns false, touching nothing, if there are none.
    ///
    /// The file is read again first: [`Error::ChangedMeanwhile`] means load it and edit again.
    pub fn save(&mut self) -> Result<bool, Error> {
        if !self.changed() {
            return Ok(false);
        }
        let path = &self.path;
        let unusable = |flaw| Error::Unusable {
            path: path.clone(),
            flaw,
        };
        if self.text.len() as u64 > self.limit {
            return Err(unusable(Flaw::TooLarge { limit: self.limit }));
        }
        let now = read_if_present(path, self.limit).map_err(unusable)?;
        if now.as_deref() != self.on_disk.as_deref().map(str::as_bytes) {
            return Err(Error::ChangedMeanwhile { path: path.clone() });
        }
        link_target(path)
            .and_then(|target| target.parent().map_or(Ok(()), std::fs::create_dir_all))
            .and_then(|()| write_atomic(path, self.text()))
            .map_err(|cause| Error::Write {
                path: path.clone(),
                cause,
            })?;
        self.on_disk = Some(self.text().to_owned());
        Ok(true)
    }

    fn find(&self, keys: &[&str]) -> Option<Node<'_>> {
        keys.iter()
            .try_fold(Node::root(&self.text), |node, key| node.child(key))
    }

    /// Follows `keys` as far as they exist. Where some are left over, the node is an object.
    fn descend<'k>(&self, keys: &'k [&'k str]) -> Result<(Node<'_>, &'k [&'k str]), Error> {
        let mut node = Node::root(&self.text);
        for (depth, key) in keys.iter().enumerate() {
            let (above, rest) = keys.split_at(depth);
            match node.child(key) {
                Some(child) => node = child,
                None if node.kind() == Kind::Object => return Ok((node, rest)),
                None => return Err(self.wrong_type(above, node, Kind::Object)),
            }
        }
        Ok((node, &[]))
    }

    fn wrong_type(&self, keys: &[&str], found: Node<'_>, expected: Kind) -> Error {
        let (key, expected) = (keys.join("."), expected.name().to_owned());
        let flaw = Flaw::WrongType {
            key,
            expected,
            line: found.line(),
        };
        Error::Unusable {
            path: self.path.clone(),
            flaw,
        }
    }

    /// Takes the hooks that `doomed` picks out of one event, also from a group that others share.
    pub fn remove_hooks(&mut self, event: &str, doomed: impl Fn(&Value) -> bool) -> bool {
        let all_doomed = |group: &Value| {
            group["hooks"]
                .as_array()
                .is_some_and(|entries| !entries.is_empty() && entries.iter().all(&doomed))
        };
        let mut removed = self.remove_elements(&["hooks", event], all_doomed);
        for at in 0..self
            .find(&["hooks", event])
            .map_or(0, |groups| groups.items().len())
        {
            removed += self.remove_elements(&["hooks", event, &at.to_string(), "hooks"], &doomed);
        }
        removed > 0
    }

    fn apply(&mut self, splice: Splice) {
        match &mut self.commented {
            None => self.text.replace_range(splice.range, &splice.text),
            Some(commented) => {
                splice::around_comments(commented, &self.text, &splice);
                self.text.clone_from(commented);
                let _ = json_strip_comments::strip(&mut self.text);
            }
        }
    }
}

/// Leaves out the text, which may hold secrets.
impl fmt::Debug for JsonFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonFile")
            .field("path", &self.path)
            .field("changed", &self.changed())
            .finish_non_exhaustive()
    }
}

pub(crate) fn read_if_present(path: &Utf8Path, limit: u64) -> Result<Option<Vec<u8>>, Flaw> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match read_limited(path, limit) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(Flaw::of_read(&error, limit)),
    }
}

fn utf8(bytes: Vec<u8>) -> Result<String, Flaw> {
    String::from_utf8(bytes).map_err(|error| {
        let good = error
            .as_bytes()
            .iter()
            .take(error.utf8_error().valid_up_to());
        Flaw::NotUtf8 {
            line: 1 + good.filter(|byte| **byte == b'\n').count(),
        }
    })
}

/// `{}`, followed by the white space of a blank file.
fn empty_object(blank: Option<&str>) -> String {
    let blank = blank.unwrap_or_default();
    let space = blank.trim_start_matches('\u{feff}');
    let bom = blank.strip_suffix(space).unwrap_or_default();
    format!("{bom}{{}}{}", if space.is_empty() { "\n" } else { space })
}

fn fragment(value: &(impl Serialize + ?Sized)) -> Result<Fragment, Error> {
    Fragment::new(value).map_err(|cause| Error::InvalidEdit(cause.to_string()))
}
