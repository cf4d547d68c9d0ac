//! Ends a request that a client sends too slowly, and an answer that it does not read.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::body::{Body, Bytes, Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};

const STALL_TIME: Duration = Duration::from_secs(30);
const LEAST_BYTES_A_SECOND: f64 = 16_384.0;

/// A body that must keep up a least pace from its first read on.
pub(super) struct PacedBody<B> {
    body: B,
    deadline: Option<Pin<Box<Sleep>>>,
}

impl<B> PacedBody<B> {
    pub(super) fn new(body: B) -> Self {
        Self {
            body,
            deadline: None,
        }
    }
}

impl<B: Body<Data = Bytes, Error: Into<axum::BoxError>> + Unpin> Body for PacedBody<B> {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let Self { body, deadline } = self.get_mut();
        let deadline = deadline.get_or_insert_with(|| Box::pin(sleep(STALL_TIME)));
        let Poll::Ready(frame) = Pin::new(body).poll_frame(cx) else {
            ready!(deadline.as_mut().poll(cx));
            return Poll::Ready(Some(Err(ErrorKind::TimedOut.into())));
        };
        if let Some(data) = frame
            .as_ref()
            .and_then(|frame| frame.as_ref().ok()?.data_ref())
        {
            let earned = deadline.deadline()
                + Duration::from_secs_f64(data.len() as f64 / LEAST_BYTES_A_SECOND);
            deadline
                .as_mut()
                .reset(earned.min(Instant::now() + STALL_TIME));
        }
        Poll::Ready(frame.map(|frame| frame.map_err(io::Error::other)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A connection whose writes fail once the peer has taken nothing for too long.
pub(super) struct PacedStream<S> {
    stream: S,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl<S> PacedStream<S> {
    pub(super) fn new(stream: S) -> Self {
        Self {
            stream,
            stalled: None,
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for PacedStream<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buf)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for PacedStream<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        if let Poll::Ready(written) = Pin::new(&mut self.stream).poll_write(cx, buf) {
            self.stalled = None;
            return Poll::Ready(written);
        }
        ready!(
            self.stalled
                .get_or_insert_with(|| Box::pin(sleep(STALL_TIME)))
                .as_mut()
                .poll(cx)
        );
        Poll::Ready(Err(ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;
    use tokio::io::{AsyncWriteExt, duplex};
    use tokio_util::io::ReaderStream;

    use super::*;

    /// Whether a body arrives whose sender writes `piece` bytes a second for five minutes, on a paused clock.
    async fn arrives(piece: usize) -> bool {
        let (mut sender, receiver) = duplex(1 << 20);
        tokio::spawn(async move {
            for _ in 0..300 {
                let _ = sender.write_all(&vec![0; piece]).await;
                sleep(Duration::from_secs(1)).await;
            }
        });
        PacedBody::new(axum::body::Body::from_stream(ReaderStream::new(receiver)))
            .collect()
            .await
            .is_ok()
    }

    #[tokio::test(start_paused = true)]
    async fn a_trickle_is_cut_off_and_a_slow_line_is_not() {
        assert!(!arrives(10).await);
        assert!(arrives(20_000).await);
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_that_nobody_reads_is_given_up() {
        let (stream, _peer) = duplex(16);
        let written = PacedStream::new(stream).write_all(&[0; 64]).await;
        assert_eq!(written.unwrap_err().kind(), ErrorKind::TimedOut);
    }
}
