//! One end of a benchmark on iceoryx2, for `iceoryx2.cpp`. Any failure aborts the process.

use std::ffi::{c_char, c_void, CStr};

use iceoryx2::port::publisher::Publisher;
use iceoryx2::port::subscriber::Subscriber;
use iceoryx2::port::update_connections::UpdateConnections;
use iceoryx2::prelude::*;

type BytesFn = extern "C" fn(ctx: *mut c_void, data: *mut u8, len: usize);

pub struct End {
    publisher: Option<Publisher<ipc::Service, [u8], ()>>,
    subscriber: Option<Subscriber<ipc::Service, [u8], ()>>,
    size: usize,
    _node: Node<ipc::Service>,
}

/// # Safety
/// `directory` is a C string.
#[no_mangle]
pub unsafe extern "C" fn iox2_open(
    directory: *const c_char,
    listens: bool,
    sends: bool,
    receives: bool,
    size: usize,
) -> Box<End> {
    set_log_level(LogLevel::Error);
    let mut config = Config::default();
    let root = Path::new(CStr::from_ptr(directory).to_bytes()).expect("a legal path");
    config.global.set_root_path(&root);
    let node = NodeBuilder::new()
        .config(&config)
        .create::<ipc::Service>()
        .expect("a node");
    let topic = |down: bool| {
        let name = ServiceName::new(if down { "down" } else { "up" }).expect("a legal name");
        node.service_builder(&name)
            .publish_subscribe::<[u8]>()
            .enable_safe_overflow(false)
            .max_publishers(1)
            .max_subscribers(1)
            .subscriber_max_buffer_size(((4 << 20) / size).clamp(2, 256))
            .open_or_create()
            .expect("a service")
    };
    let publisher = sends.then(|| {
        topic(listens)
            .publisher_builder()
            .initial_max_slice_len(size)
            .backpressure_strategy(BackpressureStrategy::RetryUntilDelivered)
            .create()
            .expect("a publisher")
    });
    let subscriber = receives.then(|| {
        topic(!listens)
            .subscriber_builder()
            .create()
            .expect("a subscriber")
    });
    Box::new(End {
        publisher,
        subscriber,
        size,
        _node: node,
    })
}

#[no_mangle]
pub extern "C" fn iox2_close(_end: Box<End>) {}

/// Call it once both ends are open.
#[no_mangle]
pub extern "C" fn iox2_connect(end: &End) {
    if let Some(publisher) = &end.publisher {
        publisher.update_connections().expect("a connection");
    }
}

#[no_mangle]
pub extern "C" fn iox2_send(end: &End, count: usize, fill: BytesFn, ctx: *mut c_void) {
    let publisher = end.publisher.as_ref().expect("an end that sends");
    for _ in 0..count {
        let mut loan = publisher.loan_slice_uninit(end.size).expect("a loan");
        fill(ctx, loan.payload_mut().as_mut_ptr().cast(), end.size);
        // SAFETY: shared memory starts as zeros, so what `fill` leaves alone is initialised too.
        unsafe { loan.assume_init() }.send().expect("delivery");
    }
}

#[no_mangle]
pub extern "C" fn iox2_receive(end: &End, accept: BytesFn, ctx: *mut c_void) {
    let subscriber = end.subscriber.as_ref().expect("an end that receives");
    loop {
        if let Some(sample) = subscriber.receive().expect("a sample") {
            return accept(ctx, sample.as_ptr().cast_mut(), sample.len());
        }
    }
}
