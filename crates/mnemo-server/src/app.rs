//! [`App`]: one data folder, as every route, page and admin command uses it.
//!
//! Its other functions are beside their types: [`App::projects`], [`App::live`], [`App::audit`] and so on.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{ProjectKey, Timestamp};
use mnemo_host::{Clock, Random};
use tokio::sync::Semaphore;

use crate::Error;
use crate::database::{self, Database};
use crate::logins::FailedLogins;
use crate::open_wikis::{OpenWikis, Place, SharedWiki};
use crate::pages::CountCache;
use crate::seal::Sealer;

/// How many requests work on wikis at once. It bounds a group of commits; more would only hold memory.
pub(crate) const WORKERS: usize = 24;

/// An open data folder. Clones share it. Its functions block, and other processes may use the folder too.
#[derive(Debug, Clone)]
pub struct App(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    data: Utf8PathBuf,
    database: Database,
    sealer: Sealer,
    open_wikis: OpenWikis,
    counts: CountCache,
    logins: Mutex<FailedLogins>,
    workers: Arc<Semaphore>,
    clock: Clock,
    random: Random,
}

impl App {
    /// Opens the data folder, and makes it, for its owner alone, if it is missing.
    pub fn open(data: impl AsRef<Utf8Path>) -> Result<Self, Error> {
        Self::open_with(data, Clock::default(), Random::default())
    }

    /// Like [`open`](Self::open), for a simulation: the server's own writes take their times and receipts from these.
    /// Tokens always come from the system's random source.
    pub fn open_with(
        data: impl AsRef<Utf8Path>,
        clock: Clock,
        random: Random,
    ) -> Result<Self, Error> {
        let data = data.as_ref();
        mnemo_host::fs::create_private_dir(data).map_err(Error::io(data))?;
        let database = Database::open(&data.join(database::FILE))?;
        Ok(Self(Arc::new(Shared {
            data: data.to_owned(),
            sealer: Sealer::load(&database)?,
            database,
            open_wikis: OpenWikis::default(),
            counts: CountCache::default(),
            logins: Mutex::default(),
            workers: Arc::new(Semaphore::new(WORKERS)),

            clock,
            random,
        })))
    }

    /// Like [`open`](Self::open), but a folder without an accounts database is an error.
    pub fn open_existing(data: impl AsRef<Utf8Path>) -> Result<Self, Error> {
        let data = data.as_ref();
        if !data.join(database::FILE).exists() {
            return Err(Error::NotFound(format!(
                "{data} is not a server's data folder: it has no {}",
                database::FILE
            )));
        }
        Self::open(data)
    }

    /// The receipt and the time for a write that the server makes itself.
    pub(crate) fn next_write(&self) -> Result<(mnemo_wiki::Code, Timestamp), Error> {
        let code = self
            .0
            .random
            .bytes()
            .map_err(Error::io("the system's random source"))?;
        Ok((mnemo_wiki::Code::from_bytes(code), self.now()))
    }

    /// The time by this server's clock.
    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.clock.now_millis())
    }

    /// Runs blocking work under the server's concurrency bound. The error is for work that panicked.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let turn = Arc::clone(&self.0.workers)
            .acquire_owned()
            .await
            .map_err(|_| Error::Busy)?;
        self.run_at_once(move |app| {
            let _turn = turn;
            work(app)
        })
        .await
    }

    /// Like [`run`](Self::run) without waiting for a free worker, so that checking a token never waits behind an import.
    pub(crate) async fn run_at_once<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let app = self.clone();
        tokio::task::spawn_blocking(move || work(&app))
            .await
            .map_err(|error| Error::io("a worker")(error.into()))
    }

    /// Counts a wrong token against `peer`, and gives the error to answer it with.
    pub(crate) fn count_failed_login(&self, peer: IpAddr) -> Error {
        let mut logins = self.0.logins.lock().unwrap_or_else(PoisonError::into_inner);
        logins.count(peer, Instant::now())
    }

    pub(crate) fn data(&self) -> &Utf8Path {
        &self.0.data
    }

    pub(crate) fn database(&self) -> &Database {
        &self.0.database
    }

    pub(crate) fn counts(&self) -> &CountCache {
        &self.0.counts
    }

    pub(crate) fn sealer(&self) -> &Sealer {
        &self.0.sealer
    }

    pub(crate) fn index(
        &self,
        project: Option<&ProjectKey>,
    ) -> Result<Arc<mnemo_index::Index>, Error> {
        self.0.open_wikis.index(self.data(), project)
    }

    pub(crate) fn shared_wiki(&self, place: &Place) -> Arc<SharedWiki> {
        self.0.open_wikis.wiki(self.data(), place)
    }
}

pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}

pub(crate) fn random_hex<const BYTES: usize>() -> Result<String, Error> {
    let bytes: [u8; BYTES] =
        mnemo_host::random_bytes().map_err(Error::io("the system's random source"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
