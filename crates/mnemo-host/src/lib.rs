//! The machine and the checkout as plain values.
