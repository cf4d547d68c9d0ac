//! Claude Code's settings files: which count, what they say, and byte-preserving patches.
