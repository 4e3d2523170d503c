//! Rust's side in `pairings.py`, which describes the command line.

use std::error::Error;
use std::io::{self, BufRead, Read, Write};
use tracer::{FOREVER, Node, VertexOptions};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Reaches `place`, and gives `path` as this node knows it.
fn reach(node: &Node, place: &str, path: &str) -> Result<String> {
    if let Some(url) = place.strip_prefix("connect=") {
        node.connect("/remote", url)?;
        node.wait_link("/remote", FOREVER)?;
        return Ok(format!("/remote{path}"));
    }
    if place == "domain" {
        node.join()?;
    }
    Ok(path.to_owned())
}

fn serve(node: &Node, place: &str) -> Result {
    if let Some(url) = place.strip_prefix("listen=") {
        node.listen("/in", url)?;
        eprintln!("listening on {}", node.link_url("/in")?);
    }
    Ok(())
}

fn publish(node: &Node, path: &str, place: &str) -> Result {
    let vertex = VertexOptions::new()
        .wait(FOREVER)
        .open(node, &reach(node, place, path)?)?;
    serve(node, place)?;
    vertex.wait_subscribers(1, FOREVER)?;
    let mut input = io::stdin().lock();
    while !input.fill_buf()?.is_empty() {
        let mut len = [0; 4];
        input.read_exact(&mut len)?;
        let mut loan = vertex.loan(u32::from_le_bytes(len) as usize)?;
        loan.resize(loan.capacity(), 0)?;
        input.read_exact(&mut loan)?;
        loan.publish()?;
    }
    Ok(node.flush(FOREVER)?)
}

fn subscribe(node: &Node, path: &str, place: &str, count: usize) -> Result {
    let samples = node.subscribe(&reach(node, place, path)?)?;
    serve(node, place)?;
    eprintln!("ready");
    let mut output = io::stdout().lock();
    for sample in samples.iter().take(count) {
        let sample = sample?;
        if sample.lost() != 0 {
            return Err("values were lost".into());
        }
        output.write_all(&u32::try_from(sample.len())?.to_le_bytes())?;
        output.write_all(&sample)?;
    }
    Ok(output.flush()?)
}

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let node = Node::open()?;
    match &arguments[..] {
        [role, path, place] if role == "pub" => publish(&node, path, place)?,
        [role, path, place, count] if role == "sub" => {
            subscribe(&node, path, place, count.parse()?)?
        }
        _ => return Err("usage: peer pub PATH PLACE | peer sub PATH PLACE COUNT".into()),
    }
    Ok(node.close()?)
}
