//! Publishes five temperatures to whoever subscribes, such as the `subscribe` example.

use tracer::{FOREVER, Node};

fn main() -> tracer::Result<()> {
    let node = Node::open()?;
    node.join()?;
    let temp = node.vertex("/sensor/temp")?;
    temp.wait_subscribers(1, FOREVER)?;
    for step in 0..5 {
        temp.publish(format!("{:.1}", 20.5 + f64::from(step) / 2.0))?;
    }
    // Dropping the node would deliver them too, but could not say if that failed.
    node.close()
}
