/// The account that a [`Host`](crate::Host) acts as. The default knows nothing about it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct User {
    uid: Option<u32>,
    login: Option<String>,
}

impl User {
    /// Sets the numeric id.
    #[must_use]
    pub fn with_uid(mut self, uid: u32) -> Self {
        self.uid = Some(uid);
        self
    }

    /// Sets the login name.
    #[must_use]
    pub fn with_login(mut self, login: impl Into<String>) -> Self {
        self.login = Some(login.into());
        self
    }

    /// The effective user id. Windows has none.
    pub fn uid(&self) -> Option<u32> {
        self.uid
    }

    /// The login name, if known.
    pub fn login(&self) -> Option<&str> {
        self.login.as_deref()
    }
}
