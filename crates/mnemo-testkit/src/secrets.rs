//! Values that look like secrets and open nothing. They are put together at run time, so that no
//! scanner finds one in the repository.

/// A GitHub personal access token.
pub fn github_token() -> String {
    ["gh", "p_", &noise(36)].concat()
}

/// An AWS access key id.
pub fn aws_key_id() -> String {
    ["AK", "IA", "Q3ZT5WJ7", "RN2XK4VB"].concat()
}

/// An Anthropic API key.
pub fn anthropic_key() -> String {
    ["sk-", "ant-", "api03-", &noise(93), "AA"].concat()
}

/// A private key in PEM form, over several lines.
pub fn private_key() -> String {
    let label = ["RSA PRIV", "ATE KEY"].concat();
    let line = noise(64);
    format!("-----BEGIN {label}-----\n{line}\n{line}\n-----END {label}-----")
}

/// A password, which is only found with words or a URL around it.
pub fn password() -> String {
    ["Tr4m", "pol1ne", "-9xQ"].concat()
}

/// A database URL that holds [`password`].
pub fn url_with_password() -> String {
    ["postgres://", "pump:", &password(), "@db.internal/beds"].concat()
}

fn noise(length: usize) -> String {
    let letters: Vec<char> = ('a'..='z').chain('0'..='9').chain('A'..='Z').collect();
    let mut bytes = vec![0; length];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    let letter = |byte: u8| letters[usize::from(byte) % letters.len()];
    bytes.into_iter().map(letter).collect()
}
