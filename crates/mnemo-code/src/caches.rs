//! Where answers that are slow to find are kept.

use std::io;

use camino::Utf8PathBuf;

/// Where a [`Codebase`](crate::Codebase) keeps what is slow to find out. Any of it can be deleted at any time.
pub trait Caches {
    /// The file of the cache with this name. It need not exist.
    fn path(&self, name: &str) -> Utf8PathBuf;

    /// Replaces that file whole. A dry run does nothing.
    fn save(&self, name: &str, content: &[u8]) -> io::Result<()>;
}

/// A cache that cannot be written only costs time.
pub(crate) fn save(caches: &dyn Caches, name: &str, content: &[u8]) {
    if let Err(error) = caches.save(name, content) {
        tracing::debug!("cannot write {}: {error}", caches.path(name));
    }
}
