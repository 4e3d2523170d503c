use crate::support::*;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};

/// The heap, as a device that counts its use and can be made to fail.
#[derive(Default)]
struct Mock {
    blocks: AtomicUsize,
    copies: AtomicUsize,
    is_broken: AtomicBool,
}

// SAFETY: each block is a boxed slice.
unsafe impl DeviceMemory for Mock {
    fn alloc(&self, size: usize) -> Option<NonNull<u8>> {
        self.blocks.fetch_add(1, SeqCst);
        NonNull::new(Box::into_raw(vec![b'd'; size].into_boxed_slice()).cast())
    }

    unsafe fn free(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(block.as_ptr(), size)) });
        self.blocks.fetch_sub(1, SeqCst);
    }

    unsafe fn copy_to_host(&self, to: &mut [MaybeUninit<u8>], from: *const u8) -> Result<()> {
        self.copies.fetch_add(1, SeqCst);
        // SAFETY: the caller's promise.
        unsafe { from.copy_to(to.as_mut_ptr().cast(), to.len()) };
        if self.is_broken.load(SeqCst) { Err(ErrorKind::System.into()) } else { Ok(()) }
    }
}

fn mock() -> (&'static Mock, Device) {
    let mock = Box::leak(Box::default());
    (mock, Device::new(mock))
}

#[test]
fn a_value_stays_on_its_device_until_its_bytes_are_needed() -> Test {
    let (node, (mock, device)) = (Node::open()?, mock());
    let vertex = node.vertex("/x")?;
    let samples = SubscribeOptions::new().parts(true).subscribe(&node, "/x")?;
    drop(vertex.loan_device(device, 0, 8)?);
    let mut loan = vertex.loan_device(device, 2, 8)?;
    loan.head_mut()[1] = b'h';
    let address = loan.body().addr();
    // SAFETY: the mock fills its blocks.
    unsafe {
        loan.publish(3)?;
        assert_eq!(
            kind(vertex.loan_device(device, 2, 8)?.publish(9)),
            Some(ErrorKind::InvalidArgument)
        );
    }

    let sample = samples.recv()?;
    let [head, body] = sample.value().parts()[..] else { panic!("not two parts") };
    assert_eq!((head.bytes(), head.device()), (Some(&b"\0h"[..]), None));
    assert_eq!((body.bytes(), body.device()), (None, Some(device)));
    assert_eq!(
        (body.as_ptr().addr(), body.as_ptr().len(), mock.copies.load(SeqCst)),
        (address, 3, 0)
    );
    assert_eq!((&sample[..], sample.value().tlv().body()), (&b"\0hddd"[..], &b"\0hddd"[..]));
    assert_eq!(mock.copies.load(SeqCst), 1);

    drop((sample, samples, vertex, node));
    eventually("the blocks came back", || mock.blocks.load(SeqCst) == 0);
    assert_eq!(kind(Device::cuda(i32::MAX)), Some(ErrorKind::NotFound));
    Ok(())
}

#[test]
fn a_value_that_cannot_be_gathered_is_never_taken_for_empty() -> Test {
    let (node, (mock, device)) = (Node::open()?, mock());
    let vertex = node.vertex("/x")?;
    mock.is_broken.store(true, SeqCst);
    // SAFETY: the owner keeps the bytes, and the mock's memory is the host's.
    vertex.publish_parts(*b"abc", |bytes| vec![unsafe { Part::on_device(device, &bytes[..]) }])?;
    let value = vertex.read(NOW)?;
    assert_eq!(kind(value.try_bytes()), Some(ErrorKind::Backpressure));
    assert!(std::panic::catch_unwind(|| value.len()).is_err());
    assert!(std::panic::catch_unwind(|| value.tlv().body().len()).is_err());
    assert!(format!("{value:?}").contains("gather"));
    Ok(())
}

#[test]
fn parts_keep_their_owner_and_reach_a_peer_whole() -> Test {
    let ((server, client), witness) = (linked()?, Witness::default());
    let (vertex, samples) = (server.vertex("/x")?, client.subscribe("/server/x")?);
    vertex.wait_subscribers(1, PATIENCE)?;
    let owner = (*b"ab", server.value("cd")?, witness.token());
    vertex.publish_parts(owner, |(own, held, _)| [vec![Part::host(own)], held.parts()].concat())?;
    assert_eq!(&samples.recv_timeout(PATIENCE)?[..], b"abcd");
    assert!(witness.is_held());
    vertex.publish_parts((), |()| Vec::new())?;
    assert!(vertex.read(NOW)?.is_empty() && samples.recv_timeout(PATIENCE)?.is_empty());
    drop((vertex, server));
    witness.expect_released();
    Ok(())
}

#[test]
fn a_register_is_read_as_a_snapshot_or_in_place() -> Test {
    static REGISTER: AtomicU32 = AtomicU32::new(1);
    let address = ptr::slice_from_raw_parts(REGISTER.as_ptr().cast_const().cast::<u8>(), 4);
    let (node, witness) = (Node::open()?, Witness::default());
    let vertex = node.vertex("/x")?;
    // SAFETY: it is static, and no live value is borrowed as a slice.
    let attach = |register| unsafe { vertex.attach_register(address, register, witness.token()) };
    assert!(attach(Register::Snapshot { width: 3 }).is_err() && !witness.is_held());

    attach(Register::Snapshot { width: 4 })?;
    let snapshot = vertex.read(NOW)?;
    REGISTER.store(2, SeqCst);
    assert_eq!(
        (&snapshot[..], &vertex.read(NOW)?[..]),
        (&1u32.to_ne_bytes()[..], &2u32.to_ne_bytes()[..])
    );
    attach(Register::Live)?;
    assert!(ptr::eq(vertex.read(NOW)?.parts()[0].as_ptr(), address));
    vertex.clear_handlers()?;
    witness.expect_released();
    Ok(())
}

#[test]
fn a_seqlock_is_never_read_torn_and_outlives_its_writer() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    assert!(Seqlock::attach(&vertex, 0).is_err() && Seqlock::attach(&vertex, usize::MAX).is_err());
    let mut seqlock = Seqlock::attach(&vertex, 61)?;
    assert_eq!(kind(seqlock.write([0; 62])), Some(ErrorKind::TypeMismatch));
    let writer =
        std::thread::spawn(move || (0..=50_000u32).try_for_each(|n| seqlock.write([n as u8; 61])));
    while !writer.is_finished() {
        match vertex.read(NOW) {
            Ok(value) => assert_eq!(value[..], [value[0]; 61]),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Timeout),
        }
    }
    writer.join().unwrap()?;
    assert_eq!(vertex.read(NOW)?[..], [50_000u32 as u8; 61]);
    Ok(())
}
