//! Removes private passages and refuses secrets.
