//! What a browser asked for.

use std::borrow::Cow;

/// An HTTP request, as far as the pages look at it.
#[derive(Clone)]
pub struct Request {
    path: String,
    query: String,
    /// The form of a POST.
    form: Option<Vec<u8>>,
    headers: Vec<(String, String)>,
}

impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The rest may hold a token.
        f.debug_struct("Request")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

impl Request {
    /// A GET of `target`: a path, with or without a query.
    pub fn get(target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Self {
            path: path.to_owned(),
            query: query.to_owned(),
            form: None,
            headers: Vec::new(),
        }
    }

    /// A POST of a URL-encoded form.
    pub fn post(target: &str, form: impl Into<Vec<u8>>) -> Self {
        Self {
            form: Some(form.into()),
            ..Self::get(target)
        }
    }

    /// Adds a header. Pass on all that the browser sent: the checks of a POST read several.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers
            .push((name.to_ascii_lowercase(), value.to_owned()));
        self
    }

    /// The path, without the query.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The page to go on to after signing in: this one, or the one that a sign-in form names. It is always one of the pages.
    pub fn wanted_page(&self) -> Option<String> {
        let own =
            || [self.path.as_str(), &self.query].join(if self.query.is_empty() { "" } else { "?" });
        let target = if self.is_post() {
            self.field("next")?.into_owned()
        } else {
            own()
        };
        (target.starts_with("/ui/")
            && target
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && byte != b'\\')
            && !target.contains(".."))
        .then_some(target)
    }

    /// Whether it is a POST.
    pub fn is_post(&self) -> bool {
        self.form.is_some()
    }

    /// The first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        headers
            .find(|(given, _)| given.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// The value of a cookie.
    pub fn cookie(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .filter(|(header, _)| header == "cookie")
            .flat_map(|(_, cookies)| cookies.split(';'))
            .find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
    }

    /// A field of the form for a POST, of the query for a GET.
    pub fn field(&self, name: &str) -> Option<Cow<'_, str>> {
        form_urlencoded::parse(self.form.as_deref().unwrap_or(self.query.as_bytes()))
            .find_map(|(given, value)| (given == name).then_some(value))
    }

    pub(crate) fn hash(&self) -> blake3::Hash {
        let form = self.form.as_deref().unwrap_or_default();
        blake3::Hasher::new()
            .update(self.path.as_bytes())
            .update(b"?")
            .update(form)
            .finalize()
    }

    /// Whether it is the editor's form, which holds what someone has typed.
    pub fn is_draft(&self) -> bool {
        self.is_post()
            && (self.path.ends_with("/edit") || self.path.ends_with("/new"))
            && !self.is_cross_origin()
    }

    /// Whether a browser says that a page of another origin made this request.
    pub fn is_cross_origin(&self) -> bool {
        // The browser's own verdict comes first, since a reverse proxy may rewrite Host.
        if let Some(site) = self.header("sec-fetch-site") {
            return !matches!(site, "same-origin" | "none");
        }
        self.header("origin").is_some_and(|origin| {
            match (origin.split_once("://"), self.header("host")) {
                (Some((_, authority)), Some(host)) => !authority.eq_ignore_ascii_case(host),
                _ => true,
            }
        })
    }
}
