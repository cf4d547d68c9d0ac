//! Where Claude Code keeps a checkout's memory, and why.
