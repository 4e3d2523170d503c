use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
pub use tracer::*;

pub type Test = Result<(), Box<dyn std::error::Error>>;

/// Only against hanging.
pub const PATIENCE: Duration = Duration::from_secs(30);
pub const NOW: Duration = Duration::ZERO;

pub fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// A server on loopback, and a client that has it at /server.
pub fn linked() -> Result<(Node, Node)> {
    linked_by("tcp://127.0.0.1:0")
}

pub fn linked_by(url: &str) -> Result<(Node, Node)> {
    let (server, client) = (Node::open()?, Node::open()?);
    server.listen("/in", url)?;
    client.connect("/server", &server.link_url("/in")?)?;
    client.wait_link("/server", PATIENCE)?;
    Ok((server, client))
}

/// A function for callbacks to report through, and what they have reported.
pub fn reports<T: Send>() -> (impl Fn(T) + Clone + Send + Sync, Receiver<T>) {
    let (sender, receiver) = mpsc::channel();
    (move |item| drop(sender.send(item)), receiver)
}

pub fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "never saw that {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Tells whether a closure that holds one of its tokens has been dropped.
#[derive(Default)]
pub struct Witness(Arc<()>);

impl Witness {
    pub fn token(&self) -> Arc<()> {
        self.0.clone()
    }

    pub fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Another test's thread may be the one that runs a release hook.
    pub fn expect_released(&self) {
        eventually("the closure was dropped", || !self.is_held());
    }
}

/// Runs the calling test again, alone in a process with a runtime folder of its own.
pub fn in_own_process(test: impl FnOnce() -> Test) -> Test {
    const MARK: &str = "TRACER_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        return test();
    }
    let name = std::thread::current().name().ok_or("the test's thread has no name")?.to_owned();
    let unique = format!("tracer-{}-{:?}", std::process::id(), std::thread::current().id());
    let folder = std::env::temp_dir().join(unique);
    std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700)
        .create(&folder)?;
    let run = Command::new(std::env::current_exe()?)
        .args(["--exact", &name])
        .env(MARK, "1")
        .env("TRACER_RUNTIME_DIR", &folder)
        .output();
    std::fs::remove_dir_all(folder)?;
    let said = String::from_utf8(run?.stdout)?;
    assert!(said.contains("ok. 1 passed"), "{said}");
    Ok(())
}

/// For a library thread, where the test's output is not captured and a panic would look like a fault.
pub fn panic_quietly(payload: impl std::any::Any + Send) -> ! {
    std::panic::resume_unwind(Box::new(payload))
}
