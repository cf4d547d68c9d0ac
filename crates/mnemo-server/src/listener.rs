//! Accepting connections, within bounds, until it is time to stop.

mod pace;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::Extensions;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulConnection, GracefulShutdown};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use self::pace::{PacedBody, PacedStream};
use crate::Error;
use crate::app::WORKERS;

/// Further connections wait in the system's queue.
const MOST_CONNECTIONS: usize = 512;
/// For a request's head, and so also for an idle connection.
const HEAD_TIME: Duration = Duration::from_secs(15);
const MOST_BUFFERED_BYTES: usize = 64 << 10;
const SHUTDOWN_TIME: Duration = Duration::from_secs(20);

/// A port that is bound, and not yet served.
#[derive(Debug)]
pub(crate) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub(crate) fn bind(address: SocketAddr) -> Result<Self, Error> {
        let socket = TcpListener::bind(address).map_err(Error::io(address))?;
        socket.set_nonblocking(true).map_err(Error::io(address))?;
        let address = socket.local_addr().map_err(Error::io(address))?;
        Ok(Self { socket, address })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Blocks until `stop` is ready and the requests that are under way have finished.
    pub(crate) fn serve(
        self,
        router: Router,
        stop: Pin<&mut dyn Future<Output = ()>>,
    ) -> Result<(), Error> {
        let runtime = runtime().map_err(Error::io("the server's threads"))?;
        let served = runtime.block_on(self.accept(router, stop));
        runtime.shutdown_timeout(SHUTDOWN_TIME);
        served
    }

    async fn accept(
        self,
        router: Router,
        mut stop: Pin<&mut dyn Future<Output = ()>>,
    ) -> Result<(), Error> {
        let socket =
            tokio::net::TcpListener::from_std(self.socket).map_err(Error::io(self.address))?;
        let slots = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        let open = GracefulShutdown::new();
        loop {
            let next = async {
                let slot = Arc::clone(&slots).acquire_owned().await;
                (slot, next_stream(&socket).await)
            };
            let (slot, (stream, peer)) = tokio::select! {
                biased;
                () = &mut stop => break,
                next = next => next,
            };
            let connection = open.watch(connection(stream, peer, router.clone()));
            tokio::spawn(async move {
                let _slot = slot;
                if let Err(error) = connection.await {
                    tracing::trace!("the connection from {peer} ended: {error}");
                }
            });
        }
        drop(socket);
        let _ = tokio::time::timeout(SHUTDOWN_TIME, open.shutdown()).await;
        Ok(())
    }
}

/// The address that a request came from.
pub(crate) fn peer(extensions: &Extensions) -> IpAddr {
    extensions
        .get()
        .map_or(Ipv4Addr::UNSPECIFIED.into(), SocketAddr::ip)
}

async fn next_stream(socket: &tokio::net::TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match socket.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                // The usual cause is a lack of file descriptors, which passes when a connection ends.
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

fn connection(
    stream: TcpStream,
    peer: SocketAddr,
    router: Router,
) -> impl GracefulConnection<Error = hyper::Error> + Send {
    let _ = stream.set_nodelay(true);
    let routes = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(peer);
        routes.call(request.map(|body| Body::new(PacedBody::new(body))))
    });
    http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME)
        .max_buf_size(MOST_BUFFERED_BYTES)
        .serve_connection(TokioIo::new(PacedStream::new(stream)), service)
}

fn runtime() -> std::io::Result<Runtime> {
    // The spare blocking threads check tokens and read exports while all workers are taken.
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .max_blocking_threads(WORKERS + 2)
        .enable_all()
        .build()
}
