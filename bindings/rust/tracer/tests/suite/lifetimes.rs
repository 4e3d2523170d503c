use crate::support::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::mem::forget;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};

/// Counts the bytes that are out, and spoils each block that comes back.
struct Counting(Arc<AtomicIsize>);

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size() as isize, SeqCst);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size() as isize, SeqCst);
        // SAFETY: the caller's promise.
        unsafe {
            block.write_bytes(0xDD, layout.size());
            System.dealloc(block, layout);
        }
    }
}

fn counted(bytes: &Arc<AtomicIsize>) -> NodeOptions {
    // SAFETY: it does not call Tracer.
    unsafe { NodeOptions::new().allocator(Counting(bytes.clone())) }
}

#[test]
fn handles_may_be_dropped_in_any_order_and_give_everything_back() -> Test {
    const HANDLES: usize = 8;
    let mut seed = 1u32;
    for _ in 0..100 {
        let bytes = Arc::default();
        let node = counted(&bytes).open()?;
        let vertex = VertexOptions::new().retention(Retention::History(4)).open(&node, "/x")?;
        let (samples, callback) = (node.subscribe("/x")?, node.subscribe_with("/x", |_| ())?);
        for text in ["a", "b", "c", "d"] {
            vertex.publish(text)?;
        }
        let (sample, mut batch) = (samples.recv()?, Batch::new(2));
        samples.recv_batch(&mut batch, NOW)?;
        let (history, loan) = (vertex.history(4)?, vertex.loan(8)?);

        let mut ends = Vec::from([
            Box::new(|| drop(node)) as Box<dyn FnOnce()>,
            Box::new(|| drop(vertex)),
            Box::new(|| drop(samples)),
            Box::new(|| drop(callback)),
            Box::new(move || assert_eq!((sample.path(), &sample[..]), ("/x", &b"a"[..]))),
            Box::new(move || assert_eq!((batch[1].path(), &batch[1][..]), ("/x", &b"c"[..]))),
            Box::new(move || assert_eq!(&history[3].clone()[..], b"d")),
            Box::new(|| assert!(matches!(kind(loan.publish()), None | Some(ErrorKind::Closed)))),
        ]);
        for left in (1..=HANDLES).rev() {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            ends.swap_remove((seed >> 16) as usize % left)();
        }
        eventually("the allocator was dropped", || Arc::strong_count(&bytes) == 1);
        assert_eq!(bytes.load(SeqCst), 0);
    }
    Ok(())
}

#[test]
fn a_node_that_fails_to_open_drops_its_allocator_and_log() {
    let (bytes, witness) = (Arc::default(), Witness::default());
    let token = witness.token();
    let opened = counted(&bytes).log(move |_, _| drop(token.clone())).name("a/b").open();
    assert_eq!(kind(opened), Some(ErrorKind::InvalidArgument));
    assert!(Arc::strong_count(&bytes) == 1 && !witness.is_held());
}

#[test]
fn a_pool_of_values_refuses_loans_until_one_is_dropped() -> Test {
    let node = NodeOptions::new().value_memory(3000).open()?;
    let vertex = node.vertex("/x")?;
    let loan = vertex.loan(2000)?;
    assert_eq!(kind(vertex.loan(2000)), Some(ErrorKind::Backpressure));
    let held = node.memory(Pool::Values)?;
    assert_eq!((held.blocks, held.granted, held.refused), (1, 1, 1));
    drop(loan);
    let left = node.memory(Pool::Values)?;
    assert_eq!((left.bytes, left.peak_bytes), (0, held.bytes));
    assert!(vertex.loan(2000).is_ok() && node.memory(Pool::Structure)?.blocks > 0);
    Ok(())
}

#[test]
fn forgetting_only_leaks() -> Test {
    let node = counted(&Arc::default()).open()?;
    let (vertex, (report, heard)) = (node.vertex("/x")?, reports());
    let samples = node.subscribe("/x")?;
    forget(node.subscribe_with("/x", move |sample| report(sample.to_vec()))?);
    forget(vertex.loan(8)?);
    for text in ["a", "b", "c"] {
        vertex.publish(text)?;
    }
    forget((samples.recv()?, vertex.read(NOW)?));
    let mut batch = Batch::new(1);
    samples.recv_batch(&mut batch, NOW)?;
    forget(batch.drain());
    assert_eq!(&samples.recv_batch(&mut batch, NOW)?[0][..], b"c");
    forget((vertex, samples));

    node.close()?;
    assert!(heard.try_iter().eq([b"a", b"b", b"c"]));
    Ok(())
}

#[test]
fn handles_fail_once_their_node_is_dropped() -> Test {
    let node = Node::open()?;
    let (vertex, samples) = (node.vertex("/x")?, node.subscribe("/x")?);
    let waiter = std::thread::spawn(move || samples.recv());
    drop(node);
    assert_eq!(kind(waiter.join().unwrap()), Some(ErrorKind::Closed));
    assert_eq!(kind(vertex.publish("a")), Some(ErrorKind::Closed));
    assert_eq!(kind(vertex.set_handlers(Handlers::new())), Some(ErrorKind::Closed));
    Ok(())
}

#[test]
fn a_handle_may_end_with_its_thread() -> Test {
    thread_local!(static KEPT: std::cell::OnceCell<(Value, Subscription, Node)> = const {
        std::cell::OnceCell::new()
    });
    let witness = Witness::default();
    let token = witness.token();
    let keeper = std::thread::spawn(move || {
        // Used first, so that it is dropped after the library's own state for this thread.
        KEPT.with(|kept| {
            let node = Node::open()?;
            let subscription = node.subscribe_with("/x", move |_| drop(token.clone()))?;
            node.vertex("/x")?.publish("a")?;
            Result::<_>::Ok(kept.set((node.value("b")?, subscription, node)).is_ok())
        })
    });
    assert!(keeper.join().unwrap()?);
    witness.expect_released();
    Ok(())
}

#[test]
fn a_forked_child_drops_what_it_inherits_without_disturbing_the_parent() -> Test {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(pid: i32, status: &mut i32, options: i32) -> i32;
        safe fn _exit(status: i32) -> !;
    }
    in_own_process(|| {
        let (server, client) = linked()?;
        let (vertex, samples) = (server.vertex("/x")?, client.subscribe("/server/x")?);
        // SAFETY: the other threads are the library's, which prepares for it, or are idle.
        let child = unsafe { fork() };
        if child == 0 {
            let refused = [kind(vertex.publish("child")), kind(samples.try_recv())];
            drop((vertex, samples, server, client));
            let works = Node::open().and_then(|node| node.vertex("/y")?.publish("a")).is_ok();
            _exit(i32::from(refused != [Some(ErrorKind::Closed); 2] || !works));
        }
        let mut status = -1;
        // SAFETY: it writes one number.
        assert_eq!((unsafe { waitpid(child, &mut status, 0) }, status), (child, 0));
        vertex.publish("parent")?;
        assert_eq!(&samples.recv_timeout(PATIENCE)?[..], b"parent");
        Ok(())
    })
}
