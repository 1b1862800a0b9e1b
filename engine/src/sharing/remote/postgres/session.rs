//! One connection, whose calls block until the server answers or has been silent for too long.
//!
//! A pooler may give each transaction another server process. So no statement has a name, and
//! nothing that is set or locked outlasts a transaction.

use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::tls::TlsConnect;
use tokio_postgres::types::{FromSqlOwned, ToSql, Type};
use tokio_postgres::{Client, Config, Row};

use super::failure::{HubError, HubResult};

const SECOND: Duration = Duration::from_secs(1);

pub type Values<'a> = [(&'a (dyn ToSql + Sync), Type)];

pub struct Session {
    /// Dropped first, which has the connection take its leave.
    client: Client,
    driver: Driver,
}

impl Session {
    pub fn query(&self, sql: &str, values: &Values) -> HubResult<Vec<Row>> {
        self.driver.wait(self.client.query_typed(sql, values))
    }

    pub fn value<T: FromSqlOwned>(&self, sql: &str, values: &Values) -> HubResult<T> {
        let row = self.driver.wait(self.client.query_typed_one(sql, values))?;
        Ok(row.try_get(0)?)
    }

    /// Passes on rows as they come.
    pub fn each(
        &self,
        sql: &str,
        values: &Values,
        mut each: impl FnMut(Row) -> HubResult<()>,
    ) -> HubResult<()> {
        let rows = self.client.query_typed_raw(sql, values.iter().cloned());
        let mut rows = pin!(self.driver.wait(rows)?);
        while let Some(row) = self.driver.wait(rows.try_next())? {
            each(row)?;
        }
        Ok(())
    }

    pub fn run(&self, statements: &str) -> HubResult<()> {
        self.driver.wait(self.client.batch_execute(statements))
    }

    /// After a failure, the caller rolls back or drops the session.
    pub fn transaction<T>(&self, work: impl FnOnce() -> HubResult<T>) -> HubResult<T> {
        // Whatever the server's default, what is read after a lock must be fresh.
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        let done = work()?;
        self.run("COMMIT").map(|()| done)
    }
}

/// Runs a connection's I/O while a call waits.
pub struct Driver {
    runtime: Runtime,
    connection: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
    has_moved: Arc<AtomicBool>,
    /// How many seconds may pass with no byte sent or received.
    pub silence_max: u64,
}

pub trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

impl Driver {
    pub fn new(silence_max: u64) -> io::Result<Self> {
        Ok(Self {
            runtime: Builder::new_current_thread().enable_all().build()?,
            connection: None,
            has_moved: Arc::default(),
            silence_max,
        })
    }

    pub fn wait<T, E: Into<HubError>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> HubResult<T> {
        self.runtime.block_on(async {
            let (mut work, mut silence) = (pin!(work), 0);
            while silence < self.silence_max {
                if let Ok(done) = timeout(SECOND, &mut work).await {
                    return done.map_err(Into::into);
                }
                let has_moved = self.has_moved.swap(false, Ordering::Relaxed);
                silence = if has_moved { 0 } else { silence + 1 };
            }
            let message = format!(
                "the server did not answer for {silence} s (docket.syncTimeout or connect_timeout)"
            );
            Err(io::Error::new(io::ErrorKind::TimedOut, message).into())
        })
    }

    /// Logs in over a socket that this driver opened. The session may then be silent for `silence_max`.
    pub fn log_in(
        mut self,
        socket: Box<dyn Socket>,
        login: &Config,
        tls: impl TlsConnect<Watched, Stream: Send + 'static>,
        silence_max: u64,
    ) -> HubResult<Session> {
        let has_moved = self.has_moved.clone();
        let (client, connection) =
            self.wait(login.connect_raw(Watched { socket, has_moved }, tls))?;
        self.connection = Some(self.runtime.spawn(connection));
        self.silence_max = silence_max;
        Ok(Session {
            client,
            driver: self,
        })
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // A server logs a complaint about a client that leaves without a word.
        if let Some(connection) = self.connection.take() {
            let _ = self
                .runtime
                .block_on(async { timeout(SECOND, connection).await });
        }
    }
}

/// A socket that notes when bytes move, so that a slow transfer is not taken for silence.
pub struct Watched {
    socket: Box<dyn Socket>,
    has_moved: Arc<AtomicBool>,
}

impl Watched {
    fn note<T>(&self, poll: Poll<T>) -> Poll<T> {
        self.has_moved.fetch_or(poll.is_ready(), Ordering::Relaxed);
        poll
    }
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.socket).poll_read(context, buffer);
        self.note(poll)
    }
}

impl AsyncWrite for Watched {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.socket).poll_write(context, bytes);
        self.note(poll)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
