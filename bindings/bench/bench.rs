//! Rust's side in `compare.py`, which describes the rows.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use tracer::{Batch, FOREVER, Node, Result, Sample, Vertex};

const BATCH: usize = 256;
const BURST: u64 = 64;

/// Atomic only so that a callback may use it: one thread counts.
static RECEIVED: AtomicU64 = AtomicU64::new(0);

#[inline]
fn check(sample: &Sample, size: usize) {
    let index = RECEIVED.load(Relaxed);
    assert!(
        sample.len() == size
            && sample.lost() == 0
            && (size < 8 || sample[..8] == index.to_le_bytes()),
        "a value is missing or wrong"
    );
    RECEIVED.store(index + 1, Relaxed);
}

struct Sender {
    vertex: Vertex,
    value: Vec<u8>,
    size: usize,
    sent: u64,
}

impl Sender {
    fn publish(&mut self, until: u64) -> Result<()> {
        while self.sent < until {
            self.value[..8].copy_from_slice(&self.sent.to_le_bytes());
            self.vertex.publish(&self.value[..self.size])?;
            self.sent += 1;
        }
        Ok(())
    }

    fn loan(&mut self, until: u64) -> Result<()> {
        while self.sent < until {
            let mut loan = self.vertex.loan(self.size)?;
            loan.extend_from_slice(&self.sent.to_le_bytes())?;
            loan.resize(self.size, 0)?;
            loan.publish()?;
            self.sent += 1;
        }
        Ok(())
    }
}

fn measure(count: u64, mut run: impl FnMut(u64) -> Result<()>) -> Result<()> {
    run(count / 5)?;
    let start = Instant::now();
    run(count / 5 + count)?;
    println!("{:.3}", start.elapsed().as_nanos() as f64 / count as f64);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [row, count, size] = &arguments[..] else {
        return Err("usage: bench ROW COUNT SIZE".into());
    };
    let count = count.parse()?;
    let size: usize = size.parse()?;
    let node = Node::open()?;
    let mut sender = Sender {
        vertex: node.vertex("/bench")?,
        value: vec![0; size + 8],
        size,
        sent: 0,
    };

    match row.as_str() {
        "publish" => measure(count, |until| sender.publish(until))?,
        "loan" => measure(count, |until| sender.loan(until))?,
        "callback" => {
            let _subscription = node.subscribe_with("/bench", move |each| check(each, size))?;
            measure(count, |until| sender.publish(until))?;
            assert_eq!(RECEIVED.load(Relaxed), sender.sent, "a value is missing");
        }
        "take" => {
            let samples = node.subscribe("/bench")?;
            measure(count, |until| {
                while sender.sent < until {
                    sender.publish(sender.sent + BURST)?;
                    for sample in samples.iter().take(BURST as usize) {
                        check(&sample?, size);
                    }
                }
                Ok(())
            })?;
        }
        "receive" => {
            node.join()?;
            let samples = node.subscribe("/bench")?;
            let mut batch = Batch::new(BATCH);
            measure(count, |until| {
                while RECEIVED.load(Relaxed) < until {
                    samples
                        .recv_batch(&mut batch, FOREVER)?
                        .iter()
                        .for_each(|sample| check(sample, size));
                }
                Ok(())
            })?;
        }
        _ => return Err("no such row".into()),
    }
    Ok(node.close()?)
}
