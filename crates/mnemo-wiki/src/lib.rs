//! The WikiClient trait, an in-memory wiki and the conformance suite.
