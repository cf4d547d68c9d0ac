//! Accepting connections, within bounds, until it is time to stop.

mod pace;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::ConnectInfo;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use self::pace::{PacedBody, PacedStream};
use crate::app::WORKERS;
use crate::{App, Error};

/// Further connections wait in the system's queue.
const MOST_CONNECTIONS: usize = 512;
/// For a request's head, and so also for an idle connection.
const HEAD_TIME: Duration = Duration::from_secs(15);
const MOST_BUFFERED_BYTES: usize = 64 << 10;
const SHUTDOWN_TIME: Duration = Duration::from_secs(20);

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
    listener: TcpListener,
    address: SocketAddr,
    router: Router,
}

impl Server {
    /// Listens on `address`. Port 0 takes any free one.
    pub fn bind(app: App, address: SocketAddr) -> Result<Self, Error> {
        let router = crate::api::router(&app)
            .merge(crate::web::router())
            .with_state(app);
        let listener = TcpListener::bind(address).map_err(Error::io(address))?;
        listener.set_nonblocking(true).map_err(Error::io(address))?;
        Ok(Self {
            address: listener.local_addr().map_err(Error::io(address))?,
            listener,
            router,
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until SIGINT or SIGTERM, then finishes the requests that are under way.
    pub fn run(self) -> Result<(), Error> {
        self.run_until(stop_signal())
    }

    /// Serves until `stop` is ready, then finishes the requests that are under way. It blocks, and
    /// has a runtime of its own.
    pub fn run_until(self, stop: impl Future) -> Result<(), Error> {
        let runtime = runtime().map_err(Error::io("the server's threads"))?;
        let served = runtime.block_on(self.accept(stop));
        runtime.shutdown_timeout(SHUTDOWN_TIME);
        served
    }

    async fn accept(self, stop: impl Future) -> Result<(), Error> {
        let listener =
            tokio::net::TcpListener::from_std(self.listener).map_err(Error::io(self.address))?;
        let (places, open) = (
            Arc::new(Semaphore::new(MOST_CONNECTIONS)),
            GracefulShutdown::new(),
        );
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIME)
            .max_buf_size(MOST_BUFFERED_BYTES);
        let mut stop = std::pin::pin!(stop);
        loop {
            let next = async {
                (
                    Arc::clone(&places).acquire_owned().await,
                    listener.accept().await,
                )
            };
            let (place, stream, peer) = tokio::select! {
                biased;
                _ = &mut stop => break,
                (place, accepted) = next => match accepted {
                    Ok((stream, peer)) => (place, stream, peer),
                    Err(error) => {
                        // Out of file descriptors, for one; it passes when a connection ends.
                        tracing::warn!("cannot accept a connection: {error}");
                        tokio::time::sleep(Duration::from_millis(200)).await;
                        continue;
                    }
                },
            };
            let _ = stream.set_nodelay(true);
            let routes = TowerToHyperService::new(self.router.clone());
            let service = service_fn(move |mut request: hyper::Request<Incoming>| {
                request.extensions_mut().insert(ConnectInfo(peer));
                routes.call(request.map(|body| Body::new(PacedBody::new(body))))
            });
            let connection =
                open.watch(http.serve_connection(TokioIo::new(PacedStream::new(stream)), service));
            tokio::spawn(async move {
                let _place = place;
                if let Err(error) = connection.await {
                    tracing::trace!("the connection from {peer} ended: {error}");
                }
            });
        }
        drop(listener);
        let _ = tokio::time::timeout(SHUTDOWN_TIME, open.shutdown()).await;
        Ok(())
    }
}

fn runtime() -> std::io::Result<Runtime> {
    // The spare blocking threads check tokens and read exports while all workers are taken.
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .max_blocking_threads(WORKERS + 2)
        .enable_all()
        .build()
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
