//! Connect, import, write and undo on any wiki.
