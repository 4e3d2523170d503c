//! Prints the next five values below /sensor, from any program in the domain.

use tracer::Node;

fn main() -> tracer::Result<()> {
    let node = Node::open()?;
    node.join()?;
    for sample in node.subscribe("/sensor")?.iter().take(5) {
        let sample = sample?;
        if sample.lost() > 0 {
            eprintln!("{} values were lost", sample.lost());
        }
        println!("{} = {}", sample.path(), sample.escape_ascii());
    }
    node.close()
}
