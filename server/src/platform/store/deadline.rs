//! Gives every statement a deadline, since a connection can go silent without being closed.

use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use sqlx::any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::{Any, AnyConnection, AnyPool, Connection, Either, Execute, Executor, SqlStr};

/// For an answer, or the next row of one. Longer than the wait for a lock, which has a clearer error.
const SILENCE: Duration = Duration::from_secs(7);
const PING_SILENCE: Duration = Duration::from_secs(1);

pub async fn in_time<T>(wait: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    tokio::time::timeout(SILENCE, wait).await.unwrap_or_else(|_| Err(silent()))
}

/// For the pool, which closes a connection that fails this, and whose own check would wait for ever.
pub fn answers(connection: &mut AnyConnection) -> BoxFuture<'_, sqlx::Result<bool>> {
    async { tokio::time::timeout(PING_SILENCE, connection.ping()).await.map_err(|_| silent())?.map(|()| true) }.boxed()
}

fn silent() -> sqlx::Error {
    std::io::Error::new(std::io::ErrorKind::TimedOut, "it has not answered in time").into()
}

/// A pool or a connection whose statements run [`in_time`].
#[derive(Clone, Debug)]
pub struct Timed<E>(pub E);

type Steps<'e> = BoxStream<'e, sqlx::Result<Either<AnyQueryResult, AnyRow>>>;

fn each_in_time(steps: Steps<'_>) -> Steps<'_> {
    let next = |mut steps| async move {
        let step = in_time(StreamExt::next(&mut steps).map(Option::transpose)).await?;
        Ok(step.map(|step| (step, steps)))
    };
    stream::try_unfold(steps, next).boxed()
}

macro_rules! timed_executor {
    ($executor:ty, $this:ident => $inner:expr) => {
        impl<'c> Executor<'c> for $executor {
            type Database = Any;

            fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>($this, query: E) -> Steps<'e>
            where
                'c: 'e,
            {
                each_in_time($inner.fetch_many(query))
            }

            fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
                $this,
                query: E,
            ) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
            where
                'c: 'e,
            {
                in_time($inner.fetch_optional(query)).boxed()
            }

            fn prepare_with<'e>(
                $this,
                sql: SqlStr,
                parameters: &'e [AnyTypeInfo],
            ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
            where
                'c: 'e,
            {
                in_time($inner.prepare_with(sql, parameters)).boxed()
            }

            fn describe<'e>($this, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<sqlx::Describe<Any>>>
            where
                'c: 'e,
            {
                in_time($inner.describe(sql)).boxed()
            }
        }
    };
}

timed_executor!(&'c Timed<AnyPool>, self => (&self.0));
timed_executor!(Timed<&'c mut AnyConnection>, self => self.0);
