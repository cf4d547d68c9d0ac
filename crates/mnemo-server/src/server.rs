//! The API and the pages on one address.

use std::net::SocketAddr;
use std::pin::pin;

use axum::Router;

use crate::listener::Listener;
use crate::{App, Error, api, web};

/// A server that has its address and is ready to run.
///
/// ```no_run
/// use mnemo_server::{App, Server};
///
/// let server = Server::bind(App::open("/var/lib/mnemo")?, "127.0.0.1:7077".parse()?)?;
/// server.run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Server {
    listener: Listener,
    router: Router,
}

impl Server {
    /// Listens on `address`. Port 0 takes any free one.
    pub fn bind(app: App, address: SocketAddr) -> Result<Self, Error> {
        Ok(Self {
            listener: Listener::bind(address)?,
            router: api::router().merge(web::router()).with_state(app),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// Serves until SIGINT or SIGTERM, then finishes the requests that are under way.
    pub fn run(self) -> Result<(), Error> {
        self.run_until(stop_signal())
    }

    /// Serves until `stop` is ready, then finishes the requests that are under way. It blocks, and
    /// has a runtime of its own.
    pub fn run_until(self, stop: impl Future) -> Result<(), Error> {
        self.listener
            .serve(self.router, pin!(async { _ = stop.await }))
    }
}

async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! {
            _ = terminate.recv() => {},
            Ok(()) = tokio::signal::ctrl_c() => {},
        };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
