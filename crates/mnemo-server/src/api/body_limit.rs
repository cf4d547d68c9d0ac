//! Bounds each body, and the sum of the large ones that are being read or worked on.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use hyper::body::{Body as HttpBody, Bytes, Frame, SizeHint};
use mnemo_wiki_http::wire::MOST_BODY_BYTES;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Error;

/// A body up to this size never waits. The limit on connections bounds their sum.
const SMALL_BODY_BYTES: u64 = 64 << 10;
/// The bytes of all large bodies that are being read or worked on.
const MOST_BYTES_IN_FLIGHT: usize = 64 << 20;
const WAIT: Duration = Duration::from_secs(20);

/// The bytes that large bodies may still take.
#[derive(Clone)]
pub(super) struct BodyBudget(Arc<Semaphore>);

impl BodyBudget {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(MOST_BYTES_IN_FLIGHT)))
    }

    async fn take(self, bytes: u64) -> Result<OwnedSemaphorePermit, Error> {
        let bytes = u32::try_from(bytes).map_err(|_| Error::TooLarge)?;
        let waited = tokio::time::timeout(WAIT, self.0.acquire_many_owned(bytes)).await;
        waited.ok().and_then(Result::ok).ok_or(Error::Busy)
    }
}

/// The budget is drawn on only when a handler reads the body, which it does after it knows the caller.
pub(super) async fn bound(
    State(budget): State<BodyBudget>,
    request: Request,
    next: Next,
) -> Response {
    let taken = Arc::new(OnceLock::new());
    let request = request.map(|body| Body::new(BoundedBody::new(body, budget, Arc::clone(&taken))));
    let response = next.run(request).await;
    drop(taken);
    response
}

type Taking = Pin<Box<dyn Future<Output = Result<OwnedSemaphorePermit, Error>> + Send>>;

struct BoundedBody {
    body: Body,
    declared: Option<u64>,
    read: u64,
    /// Takes the body's whole share of the budget at once. Bodies that each held a part could deadlock.
    taking: Taking,
    taken: Arc<OnceLock<OwnedSemaphorePermit>>,
}

impl BoundedBody {
    fn new(body: Body, budget: BodyBudget, taken: Arc<OnceLock<OwnedSemaphorePermit>>) -> Self {
        let declared = body.size_hint().exact();
        let taking = Box::pin(budget.take(declared.unwrap_or(MOST_BODY_BYTES)));
        Self {
            body,
            declared,
            read: 0,
            taking,
            taken,
        }
    }
}

impl HttpBody for BoundedBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let needed = self.declared.unwrap_or(self.read);
        if needed > MOST_BODY_BYTES {
            return Poll::Ready(Some(Err(Error::TooLarge)));
        }
        if needed > SMALL_BODY_BYTES && self.taken.get().is_none() {
            match ready!(self.taking.as_mut().poll(cx)) {
                Ok(permit) => drop(self.taken.set(permit)),
                Err(error) => {
                    self.taking = Box::pin(async { Err(Error::Busy) });
                    return Poll::Ready(Some(Err(error)));
                }
            }
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        let data = frame
            .as_ref()
            .and_then(|frame| frame.as_ref().ok()?.data_ref());
        self.read += data.map_or(0, |data| data.len() as u64);
        Poll::Ready(frame.map(|frame| frame.map_err(|_| Error::TooSlow)))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;
    use tokio::io::AsyncReadExt;
    use tokio_util::io::ReaderStream;

    use super::*;

    fn budget() -> BodyBudget {
        BodyBudget(Arc::new(Semaphore::new(2 * MOST_BODY_BYTES as usize)))
    }

    async fn read(budget: &BodyBudget, body: impl Into<Body>) -> Result<impl Sized, Error> {
        let taken = Arc::new(OnceLock::new());
        BoundedBody::new(body.into(), budget.clone(), Arc::clone(&taken))
            .collect()
            .await?;
        Ok(taken)
    }

    #[tokio::test(start_paused = true)]
    async fn large_bodies_wait_for_each_other_and_small_ones_do_not() {
        let budget = budget();
        let largest = Bytes::from(vec![0; MOST_BODY_BYTES as usize]);
        let first = read(&budget, largest.clone()).await.unwrap();
        let _second = read(&budget, largest.clone()).await.unwrap();
        assert!(matches!(
            read(&budget, largest.clone()).await,
            Err(Error::Busy)
        ));
        assert!(read(&budget, "small").await.is_ok());
        drop(first);
        assert!(read(&budget, largest).await.is_ok());
    }

    #[tokio::test]
    async fn a_body_of_no_declared_length_is_bounded_too() {
        let bytes = tokio::io::repeat(0).take(MOST_BODY_BYTES + 1);
        let body = Body::from_stream(ReaderStream::new(bytes));
        assert!(matches!(read(&budget(), body).await, Err(Error::TooLarge)));
    }
}
