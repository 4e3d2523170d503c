use crate::support::*;
use futures_core::Stream;
use std::future::poll_fn;
use std::pin::Pin;
use std::time::Duration;
use tokio::time::timeout;

fn run(test: impl Future<Output = Test>) -> Test {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { timeout(PATIENCE, test).await? })
}

async fn next(stream: &mut SampleStream) -> Option<Result<Sample>> {
    poll_fn(|context| Pin::new(&mut *stream).poll_next(context)).await
}

#[test]
fn a_stream_gives_a_peers_values_in_order_and_ends_at_shutdown() -> Test {
    run(async {
        let (server, client) = linked()?;
        let mut stream = client.subscribe("/server/x")?.into_stream()?;
        let vertex = VertexOptions::new().wait(FOREVER).open(&server, "/x")?;
        vertex.wait_subscribers(1, PATIENCE)?;
        std::thread::spawn(move || (0..5000u32).all(|n| vertex.publish(n.to_le_bytes()).is_ok()));
        for n in 0..5000u32 {
            assert_eq!(next(&mut stream).await.unwrap()?[..], n.to_le_bytes());
        }
        // The task runs only once the stream is waiting.
        tokio::spawn(async move { drop(client) });
        assert!(next(&mut stream).await.is_none());
        Ok(())
    })
}

#[test]
fn cancelling_a_receive_loses_nothing() -> Test {
    run(async {
        let node = Node::open()?;
        let (vertex, samples) = (node.vertex("/x")?, node.subscribe("/x")?);
        vertex.publish("before")?;
        let mut stream = samples.into_stream()?;
        assert_eq!(&stream.recv().await?[..], b"before");
        assert!(timeout(Duration::from_millis(1), stream.recv()).await.is_err());
        vertex.publish("after")?;
        assert_eq!(&stream.recv().await?[..], b"after");
        Ok(())
    })
}

#[test]
fn a_busy_stream_lets_other_tasks_run() -> Test {
    run(async {
        let node = Node::open()?;
        let (vertex, mut stream) = (node.vertex("/x")?, node.subscribe("/x")?.into_stream()?);
        vertex.publish("a")?;
        vertex.publish("a")?;
        stream.recv().await?;
        let other = tokio::spawn(async {});
        for _ in 0..1000 {
            vertex.publish("a")?;
            stream.recv().await?;
        }
        assert!(other.is_finished());
        Ok(())
    })
}

#[test]
fn a_request_is_sent_before_it_is_awaited() -> Test {
    run(async {
        let (server, client) = linked()?;
        let (local, remote) = (server.vertex("/x")?, client.vertex("/server/x")?);
        assert_eq!(kind(local.read_async(PATIENCE).await), Some(ErrorKind::InvalidArgument));
        let error = remote.read_async(PATIENCE).await.unwrap_err();
        assert_eq!(error.to_string(), "/server/x has no value");

        let next = tokio::spawn(remote.next_value_async(FOREVER));
        drop(remote.next_value_async(FOREVER));
        remote.write_async("a", PATIENCE).await?;
        assert_eq!(&next.await??[..], b"a");

        let unanswered = remote.next_value_async(FOREVER);
        drop((remote, client));
        assert_eq!(kind(unanswered.await), Some(ErrorKind::Closed));
        Ok(())
    })
}
