//! Wiki entries and the memory files they come from, as pure functions.
