//! One node serves a setting over TCP through handlers, and another writes and reads it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;
use tracer::{ErrorKind, Handlers, Node};

const PATIENCE: Duration = Duration::from_secs(10);

fn main() -> tracer::Result<()> {
    let motor = Node::open()?;
    let speed = Arc::new(AtomicU8::new(0));
    let current = speed.clone();
    let handlers = Handlers::new()
        .on_read(move |node, _caller| node.value([current.load(Ordering::Relaxed)]))
        .on_write(move |_caller, value| {
            let [percent @ 0..=100] = value[..] else { return Err(ErrorKind::TypeMismatch.into()) };
            speed.store(percent, Ordering::Relaxed);
            Ok(())
        });
    motor.vertex("/speed")?.set_handlers(handlers)?;
    motor.listen("/clients", "tcp://:0")?;

    let panel = Node::open()?;
    panel.connect("/motor", &motor.link_url("/clients")?)?;
    panel.wait_link("/motor", PATIENCE)?;
    let speed = panel.vertex("/motor/speed")?;
    for percent in [40, 250] {
        if let Err(error) = speed.write([percent], PATIENCE) {
            println!("{error}");
        }
    }
    println!("the speed is {}%", speed.read(PATIENCE)?[0]);
    panel.close()?;
    motor.close()
}
