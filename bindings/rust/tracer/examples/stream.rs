//! Receives another node's values, and makes a request of it, without blocking a Tokio runtime.

use std::error::Error;
use tracer::{FOREVER, Node};

fn main() -> Result<(), Box<dyn Error>> {
    let robot = Node::open()?;
    let pose = robot.vertex("/pose")?;
    robot.listen("/clients", "tcp://:0")?;

    // Setting up may wait for a peer, so it comes first.
    let node = Node::open()?;
    node.connect("/robot", &robot.link_url("/clients")?)?;
    let poses = node.subscribe("/robot/pose")?;
    pose.wait_subscribers(1, FOREVER)?;

    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let mut poses = poses.into_stream()?;
        for x in 1..=3 {
            pose.publish(format!("x={x}"))?;
            println!("heard {}", poses.recv().await?.escape_ascii());
        }
        let last = node.vertex("/robot/pose")?.read_async(FOREVER).await?;
        println!("read {}", last.escape_ascii());
        Ok::<_, tracer::Error>(())
    })?;
    Ok(node.close()?)
}
