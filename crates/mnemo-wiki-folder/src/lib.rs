//! A wiki kept as Markdown files in a folder.
