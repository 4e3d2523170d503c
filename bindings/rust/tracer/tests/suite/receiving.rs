use crate::support::*;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::thread;
use std::time::Duration;

pub fn is_readable(fd: BorrowedFd<'_>, timeout: Duration) -> bool {
    #[repr(C)]
    struct PollFd(i32, i16, i16);
    unsafe extern "C" {
        fn poll(fds: &mut PollFd, count: usize, timeout_ms: i32) -> i32;
    }
    // SAFETY: that is `struct pollfd`, and 1 is POLLIN.
    unsafe { poll(&mut PollFd(fd.as_raw_fd(), 1, 0), 1, timeout.as_millis() as i32) == 1 }
}

#[test]
fn lagging_is_a_success_and_the_loss_is_counted() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    let (report, states) = reports();
    let samples = SubscribeOptions::new().backlog(4096).on_state(report).subscribe(&node, "/x")?;
    let outcomes: Result<Vec<_>> = (0..100).map(|_| vertex.publish([0; 500])).collect();
    let outcomes = outcomes?;
    assert_eq!((outcomes[0], outcomes[99]), (Published::ToAll, Published::Lagged));

    let (mut received, mut lost) = (0, 0);
    while let Some(sample) = samples.try_recv()? {
        (received, lost) = (received + 1, lost + sample.lost());
    }
    assert!(lost > 0 && received + lost == 100, "{received} received and {lost} lost");
    assert_eq!(states.try_recv()?, State::Live);
    Ok(())
}

#[test]
fn a_waiting_publisher_loses_nothing_to_the_iterator() -> Test {
    let node = Node::open()?;
    let vertex = VertexOptions::new().wait(FOREVER).open(&node, "/x")?;
    let samples = SubscribeOptions::new().backlog(4096).subscribe(&node, "/x")?;
    let received: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            (0..1000u32).for_each(|n| assert!(vertex.publish(n.to_le_bytes()).is_ok()));
            node.shutdown();
        });
        samples.iter().map(|sample| sample.unwrap()[..].try_into().unwrap()).collect()
    });
    assert!(received.into_iter().map(u32::from_le_bytes).eq(0..1000));
    assert_eq!(kind(samples.recv()), Some(ErrorKind::Closed));
    Ok(())
}

#[test]
fn leaving_an_iterator_early_loses_nothing() -> Test {
    let node = Node::open()?;
    let (vertex, samples) = (node.vertex("/x")?, node.subscribe("/x")?);
    for n in 0..3 {
        vertex.publish([n])?;
    }
    for n in 0..3 {
        assert_eq!(samples.iter().next().unwrap()?[..], [n]);
    }
    assert_eq!(kind(samples.recv_timeout(Duration::from_millis(1))), Some(ErrorKind::Timeout));
    Ok(())
}

#[test]
fn a_batch_holds_at_most_its_size_and_gives_samples_away() -> Test {
    let node = Node::open()?;
    let (vertex, samples) = (node.vertex("/x")?, node.subscribe("/x")?);
    for n in 0..5 {
        vertex.publish([n])?;
    }
    let mut batch = Batch::new(3);
    assert_eq!(samples.recv_batch(&mut batch, NOW)?.len(), 3);
    let kept: Vec<Sample> = batch.drain().collect();
    assert_eq!(samples.recv_batch(&mut batch, NOW)?.len(), 2);
    assert!(kept.iter().chain(batch.iter()).map(|sample| sample[0]).eq(0..5));

    assert_eq!(kind(samples.recv_batch(&mut batch, NOW)), Some(ErrorKind::Timeout));
    assert!(batch.is_empty());
    assert_eq!(kind(samples.recv_batch(&mut Batch::new(0), NOW)), Some(ErrorKind::InvalidArgument));
    Ok(())
}

#[test]
fn latest_keeps_only_the_newest() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    let samples = SubscribeOptions::new().latest(true).subscribe(&node, "/x")?;
    for n in 0..5 {
        vertex.publish([n])?;
    }
    let sample = samples.recv()?;
    assert_eq!((sample[0], sample.lost(), sample.resumed()), (4, 0, false));
    Ok(())
}

#[test]
fn the_descriptor_is_readable_while_there_is_a_sample() -> Test {
    let node = Node::open()?;
    let samples = node.subscribe("/x")?;
    assert!(!is_readable(samples.fd()?, NOW));
    node.vertex("/x")?.publish("a")?;
    assert!(is_readable(samples.fd()?, NOW));
    samples.recv()?;
    assert!(!is_readable(samples.fd()?, NOW));
    Ok(())
}

#[test]
fn a_target_stores_values_until_its_subscription_is_dropped() -> Test {
    let node = Node::open()?;
    let (source, target) = (node.vertex("/a")?, node.vertex("/b")?);
    let subscription = node.subscribe_into("/a", &target)?;
    source.publish("1")?;
    drop(subscription);
    source.publish("2")?;
    assert_eq!(&target.read(NOW)?[..], b"1");
    assert_eq!(kind(Node::open()?.subscribe_into("/a", &target)), Some(ErrorKind::InvalidArgument));
    Ok(())
}

#[test]
fn next_value_waits_for_a_new_one() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    vertex.publish("old")?;
    assert_eq!(kind(vertex.next_value(Duration::from_millis(1))), Some(ErrorKind::Timeout));
    let next = thread::scope(|scope| {
        let waiter = scope.spawn(|| vertex.next_value(PATIENCE));
        eventually("the waiter woke", || vertex.publish("new").is_ok() && waiter.is_finished());
        waiter.join().unwrap()
    });
    assert_eq!(&next?[..], b"new");
    Ok(())
}

#[test]
fn cancelling_ends_waits_only_inside_its_scope() -> Test {
    let node = Node::open()?;
    let (vertex, samples, cancel) = (node.vertex("/x")?, node.subscribe("/x")?, Cancel::new());
    let waits_for_a_value = || {
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(20));
                vertex.publish("a")
            });
            samples.recv().is_ok()
        })
    };
    cancel.cancel();
    cancel.scope(|| {
        assert!(Cancel::new().scope(waits_for_a_value));
        assert_eq!(kind(samples.recv()), Some(ErrorKind::Timeout));
    });
    let panics = std::panic::AssertUnwindSafe(|| cancel.scope(|| panic!("in a scope")));
    assert!(std::panic::catch_unwind(panics).is_err());
    assert!(waits_for_a_value());
    Ok(())
}
