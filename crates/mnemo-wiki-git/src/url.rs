//! The address of a remote, checked before git ever sees it.

use std::fmt;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// A git remote that holds no password and runs no command: a URL, `host:path` or an absolute path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitUrl {
    text: String,
    place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Place {
    Local(Utf8PathBuf),
    Hosted {
        transport: Transport,
        host: String,
        port: Option<u16>,
        path: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Transport {
    Http,
    Ssh,
    Git,
}

/// Why a text is not taken as a [`GitUrl`]. It never repeats the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    /// There is no text.
    #[error("the wiki URL is empty")]
    Empty,
    /// It holds a password or a token.
    #[error("the wiki URL holds a password or a token")]
    Credentials,
    /// Git or ssh would read a part of it as an option.
    #[error("the wiki URL, its user or its host starts with `-`")]
    LeadingDash,
    /// Git would hand it to a helper program, as with `ext::`.
    #[error("the wiki URL names a transport that would run a helper program")]
    Helper,
    /// It holds a line break or another control character.
    #[error("the wiki URL holds a control character")]
    ControlCharacter,
    /// Its host, port or path is missing or not well formed.
    #[error("the wiki URL has no valid host, port or path")]
    Malformed,
}

impl UrlError {
    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        let hint = match self {
            Self::Credentials => {
                "take it out of the URL, and keep it in a git credential helper or use an ssh URL"
            }
            _ => "give an https or ssh clone URL, or the path of a bare repository",
        };
        Some(hint.to_owned())
    }
}

impl GitUrl {
    /// Checks `text`. A relative path is taken from `cwd`.
    pub fn parse(text: &str, cwd: &Utf8Path) -> Result<Self, UrlError> {
        if text.contains(char::is_control) {
            return Err(UrlError::ControlCharacter);
        }
        let text = text.trim();
        if text.is_empty() {
            return Err(UrlError::Empty);
        }
        if text.starts_with('-') {
            return Err(UrlError::LeadingDash);
        }
        let is_drive = |head: &str| cfg!(windows) && head.len() == 1;
        let split = text
            .split_once(':')
            .filter(|(head, _)| !head.contains(['/', '\\']) && !is_drive(head));
        let Some((head, rest)) = split else {
            let path = absolute(cwd, text);
            return Ok(Self {
                text: path.to_string(),
                place: Place::Local(path),
            });
        };
        if rest.starts_with(':') && !head.contains('[') {
            return Err(UrlError::Helper);
        }
        let place = match (head, rest.strip_prefix("//")) {
            ("file", Some(path)) if path.starts_with('/') => Place::Local(decoded(path).into()),
            ("file", Some(_)) => return Err(UrlError::Malformed),
            (scheme, Some(rest)) => {
                let (transport, usual) = match scheme {
                    "https" => (Transport::Http, 443),
                    "http" => (Transport::Http, 80),
                    "ssh" | "git+ssh" | "ssh+git" => (Transport::Ssh, 22),
                    "git" => (Transport::Git, 9418),
                    _ => return Err(UrlError::Helper),
                };
                let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
                hosted(transport, usual, authority, path)?
            }
            (_, None) => {
                // An IPv6 address has colons of its own.
                let colon = text.find("]:").map_or(head.len(), |at| at + 1);
                let (authority, path) = (&text[..colon], &text[colon + 1..]);
                let before_host = path.split_once('@').filter(|(_, host)| host.contains(':'));
                if before_host.is_some() {
                    return Err(UrlError::Credentials);
                }
                hosted(Transport::Ssh, 22, authority, path)?
            }
        };
        Ok(Self {
            text: text.to_owned(),
            place,
        })
    }

    /// The text that git is given.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether both name one repository, however each is spelt.
    pub fn same_remote(&self, other: &Self) -> bool {
        match (&self.place, &other.place) {
            (Place::Local(a), Place::Local(b)) => {
                bare(resolved(a).as_str()) == bare(resolved(b).as_str())
            }
            (
                Place::Hosted {
                    transport,
                    host,
                    port,
                    path,
                },
                Place::Hosted {
                    transport: other_transport,
                    host: other_host,
                    port: other_port,
                    path: other_path,
                },
            ) => {
                // One server has a port for each transport.
                host == other_host
                    && (port == other_port || transport != other_transport)
                    && bare(path) == bare(other_path)
            }
            _ => false,
        }
    }

    /// The https address of the same repository, on a host that is known to have one.
    pub fn https_address(&self) -> Option<String> {
        const HOSTS: [&str; 4] = ["bitbucket.org", "codeberg.org", "github.com", "gitlab.com"];
        let Place::Hosted { host, path, .. } = &self.place else {
            return None;
        };
        // `ssh.github.com` and its like serve ssh on port 443.
        let host = host.trim_start_matches("alt").trim_start_matches("ssh.");
        let host = HOSTS
            .iter()
            .find(|known| known.eq_ignore_ascii_case(host))?;
        Some(format!("https://{host}/{}", path.trim_start_matches('/')))
    }

    pub(crate) fn is_http(&self) -> bool {
        self.transport() == Some(Transport::Http)
    }

    pub(crate) fn is_ssh(&self) -> bool {
        self.transport() == Some(Transport::Ssh)
    }

    /// Whether this is how GitHub, GitLab and Gitea address a repository's wiki.
    pub(crate) fn is_hosted_wiki(&self) -> bool {
        self.transport().is_some() && bare(&self.text).ends_with(".wiki")
    }

    /// Whether it is the wiki of a repository on GitHub, or on a server whose name says so.
    pub fn is_github_wiki(&self) -> bool {
        self.is_hosted_wiki()
            && matches!(&self.place, Place::Hosted { host, .. } if host.to_lowercase().contains("github"))
    }

    pub(crate) fn is_local(&self) -> bool {
        self.transport().is_none()
    }

    /// The folder of a remote on this machine.
    pub(crate) fn local_path(&self) -> Option<camino::Utf8PathBuf> {
        match &self.place {
            Place::Local(path) => Some(path.into()),
            Place::Hosted { .. } => None,
        }
    }

    fn transport(&self) -> Option<Transport> {
        match self.place {
            Place::Local(_) => None,
            Place::Hosted { transport, .. } => Some(transport),
        }
    }
}

impl fmt::Display for GitUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

fn hosted(
    transport: Transport,
    usual_port: u16,
    authority: &str,
    path: &str,
) -> Result<Place, UrlError> {
    let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let user = decoded(user);
    let is_http = transport == Transport::Http;
    if user.contains(':') || (is_http && (is_token(&user) || path.contains('?'))) {
        return Err(UrlError::Credentials);
    }
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => match port.parse::<u16>() {
            Ok(port) => (host, Some(port)),
            // A slash in a password ends the authority early.
            Err(_) if path.contains('@') => return Err(UrlError::Credentials),
            Err(_) => return Err(UrlError::Malformed),
        },
        _ => (address, None),
    };
    let host = decoded(host).trim_matches(['[', ']']).to_lowercase();
    if [user.as_str(), &host, path]
        .iter()
        .any(|part| part.starts_with('-'))
    {
        return Err(UrlError::LeadingDash);
    }
    if decoded(path).contains(char::is_control) || user.contains(char::is_control) {
        return Err(UrlError::ControlCharacter);
    }
    let made_of = |text: &str, signs: &str| {
        text.chars()
            .all(|letter| letter.is_alphanumeric() || signs.contains(letter))
    };
    if host.is_empty() || path.is_empty() || !made_of(&host, ".-_:") || !made_of(&user, ".-_@+~") {
        return Err(UrlError::Malformed);
    }
    Ok(Place::Hosted {
        transport,
        host,
        port: port.filter(|port| *port != usual_port),
        path: path.trim_start_matches('/').to_owned(),
    })
}

/// Hosts take a token in the place of the user's name.
fn is_token(user: &str) -> bool {
    let random = user.len() >= 20
        && !user.contains('@')
        && user.bytes().filter(u8::is_ascii_digit).count() >= 3;
    random || (!user.is_empty() && mnemo_screen::redact(user) != user)
}

pub(crate) fn decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| !digits.starts_with('+'));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(piece.bytes().skip(if byte.is_some() { 2 } else { 0 }));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn absolute(cwd: &Utf8Path, text: &str) -> Utf8PathBuf {
    let mut path = Utf8PathBuf::new();
    for part in cwd.join(text).components() {
        if part == Utf8Component::ParentDir {
            // Above a symlink is the parent of its target.
            if path.is_symlink() {
                path = resolved(&path);
            }
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

/// `path` without symlinks, as far as it exists. Git finds `wiki.git` under the name `wiki` too.
fn resolved(path: &Utf8Path) -> Utf8PathBuf {
    let with_suffix = Utf8PathBuf::from(format!("{}.git", bare(path.as_str())));
    let found = with_suffix.canonicalize_utf8().ok();
    found
        .filter(|_| !path.exists())
        .or_else(|| {
            path.ancestors().find_map(|above| {
                let below = path.strip_prefix(above).ok()?;
                Some(
                    above
                        .canonicalize_utf8()
                        .ok()?
                        .join(below)
                        .components()
                        .collect(),
                )
            })
        })
        .unwrap_or_else(|| path.to_owned())
}

fn bare(path: &str) -> &str {
    let path = path.trim_end_matches(['/', '\\']);
    path.strip_suffix(".git")
        .unwrap_or(path)
        .trim_end_matches(['/', '\\'])
}
