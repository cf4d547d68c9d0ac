use camino::Utf8Path;

const MAX_DERIVED: usize = 200;
const MAX_CHOSEN: usize = 64;

/// The name of the folder below `projects/` that Claude Code derives from a checkout's root.
///
/// Each UTF-16 unit other than an ASCII letter or digit becomes `-`. A name over 200 characters
/// is cut there and gains a hash of the whole path.
///
/// ```
/// assert_eq!(mnemo_discovery::project_dir_name("/srv/my_app.v2"), "-srv-my-app-v2");
/// ```
pub fn project_dir_name(root: impl AsRef<Utf8Path>) -> String {
    let units = root.as_ref().as_str().encode_utf16();
    let mut name: String = (units.clone())
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric))
        .map(|kept| kept.map_or('-', char::from))
        .collect();
    if name.len() > MAX_DERIVED {
        let hash = units.fold(0_i32, |hash, unit| {
            hash.wrapping_mul(31).wrapping_add(unit.into())
        });
        name.truncate(MAX_DERIVED);
        name.push('-');
        name.push_str(&base36(hash.unsigned_abs()));
    }
    name
}

fn base36(number: u32) -> String {
    let digits: Vec<_> = std::iter::successors(Some(number), |n| (*n >= 36).then_some(n / 36))
        .filter_map(|n| char::from_digit(n % 36, 36))
        .collect();
    digits.into_iter().rev().collect()
}

/// Whether `name` is 1 to 64 letters, digits, hyphens or underscores.
pub(crate) fn is_plain(name: &str) -> bool {
    (1..=MAX_CHOSEN).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
}

/// Whether Windows reserves `name`. Claude Code refuses these on every platform.
pub(crate) fn is_device(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
