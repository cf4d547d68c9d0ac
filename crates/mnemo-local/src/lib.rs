//! One user's config, binding, folder wikis and index as one handle.
