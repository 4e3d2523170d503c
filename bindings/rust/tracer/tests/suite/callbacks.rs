use crate::support::*;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

#[test]
fn a_callback_may_keep_the_value_without_a_copy() -> Test {
    let node = Node::open()?;
    let (report, heard) = reports();
    let _subscription = node.subscribe_with("/a", move |sample| {
        report((sample.path().to_owned(), sample.as_ptr().addr(), sample.value().clone()));
    })?;
    let vertex = node.vertex("/a/b")?;
    vertex.publish("first")?;
    vertex.publish("second")?;
    let (path, address, value) = heard.try_recv()?;
    assert_eq!(
        (&path[..], &value[..], value[..].as_ptr().addr()),
        ("/a/b", &b"first"[..], address)
    );
    Ok(())
}

#[test]
fn a_panic_ends_one_call_and_waits_in_the_subscription() -> Test {
    let (server, client) = linked()?;
    let (report, heard) = reports();
    let callback = move |sample: &Sample| match sample[0] {
        0 => report(()),
        n => panic_quietly(n),
    };
    let here = server.subscribe_with("/x", callback.clone())?;
    let on_the_io_thread = client.subscribe_with("/server/x", callback)?;
    for n in [1, 2, 0] {
        assert_eq!(server.vertex("/x")?.publish([n])?, Published::ToAll);
    }
    heard.recv_timeout(PATIENCE)?;
    heard.recv_timeout(PATIENCE)?;
    for subscription in [here, on_the_io_thread] {
        assert_eq!(subscription.take_panic().unwrap().downcast_ref(), Some(&1u8));
        assert!(subscription.take_panic().is_none());
    }
    Ok(())
}

#[test]
fn panics_in_destructors_are_contained_too() -> Test {
    struct Bomb(#[expect(dead_code)] Arc<()>);
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in a destructor");
        }
    }
    let (node, witness) = (Node::open()?, Witness::default());
    let bomb = Bomb(witness.token());
    let subscription = node.subscribe_with("/x", move |_| {
        let _held = &bomb;
        std::panic::panic_any(Bomb(Arc::default()));
    })?;
    // The second payload has nowhere to wait, so it is dropped inside the publish.
    node.vertex("/x")?.publish("a")?;
    node.vertex("/x")?.publish("b")?;
    let first = subscription.take_panic();
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(first))).is_err());
    drop(subscription);
    witness.expect_released();
    Ok(())
}

#[test]
fn a_callback_may_run_inside_itself() -> Test {
    let node = Node::open()?;
    let (vertex, (report, heard)) = (node.vertex("/x")?, reports());
    let _subscription = node.subscribe_with("/x", move |sample| {
        if sample[0] > 0 {
            vertex.publish([sample[0] - 1]).unwrap();
        }
        report(sample[0]);
    })?;
    node.vertex("/x")?.publish([20])?;
    assert!(heard.try_iter().eq(0..=20));
    Ok(())
}

#[test]
fn a_closure_outlives_calls_that_overlap_its_unsubscribing() -> Test {
    let (node, witness) = (Node::open()?, Witness::default());
    let (vertex, token) = (node.vertex("/x")?, witness.token());
    let meeting = Arc::new(Barrier::new(3));
    let inside = meeting.clone();
    let subscription = node.subscribe_with("/x", move |_| {
        let _held = &token;
        inside.wait();
        inside.wait();
    })?;
    let was_held = thread::scope(|scope| {
        scope.spawn(|| vertex.publish("a"));
        scope.spawn(|| vertex.publish("b"));
        meeting.wait();
        drop(subscription);
        let was_held = witness.is_held();
        meeting.wait();
        was_held
    });
    assert!(was_held);
    witness.expect_released();
    Ok(())
}

#[test]
fn a_callback_may_drop_its_subscription_and_its_node() -> Test {
    for from_a_peer in [false, true] {
        let ((server, client), witness) = (linked()?, Witness::default());
        let path = if from_a_peer { "/server/x" } else { "/x" };
        let vertex = if from_a_peer { &server } else { &client }.vertex("/x")?;
        let owned = Arc::new(Mutex::new(None::<(Subscription, Node)>));
        let (inside, token, (report, heard)) = (owned.clone(), witness.token(), reports());
        let subscription = client.subscribe_with(path, move |sample| {
            let (subscription, node) = inside.lock().unwrap().take().unwrap();
            drop(subscription);
            report((node.close(), sample.to_vec(), Arc::strong_count(&token)));
        })?;
        *owned.lock().unwrap() = Some((subscription, client));

        vertex.publish("last")?;
        assert_eq!(heard.recv_timeout(PATIENCE)?, (Ok(()), b"last".to_vec(), 2));
        witness.expect_released();
    }
    Ok(())
}

#[test]
fn a_closure_is_dropped_if_subscribing_fails_or_the_node_closes() -> Test {
    let (node, witness) = (Node::open()?, Witness::default());
    let holder = |token: Arc<()>| move |_: &Sample| drop(token.clone());
    assert!(node.subscribe_with("no slash", holder(witness.token())).is_err());
    assert!(!witness.is_held());

    let _subscription = node.subscribe_with("/x", holder(witness.token()))?;
    assert!(witness.is_held());
    node.close()?;
    witness.expect_released();
    Ok(())
}

#[test]
fn waiting_on_the_io_thread_fails_and_ends_an_iterator() -> Test {
    let (server, client) = linked()?;
    let (quiet, (report, heard)) = (client.subscribe("/quiet")?, reports());
    let _subscription = client.subscribe_with("/server/x", move |_| {
        report(quiet.iter().map(kind).collect::<Vec<_>>());
    })?;
    server.vertex("/x")?.publish("a")?;
    assert_eq!(heard.recv_timeout(PATIENCE)?, [Some(ErrorKind::WouldBlock)]);
    Ok(())
}
