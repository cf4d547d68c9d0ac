//! A throw-away home and checkout for tests.
