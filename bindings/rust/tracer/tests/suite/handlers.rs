use crate::support::*;
use std::io::Write;
use std::sync::{Arc, Barrier, Mutex};
use tracer::tlv::{NAME, VALUE, Writer};

#[test]
fn a_handler_hears_who_asks_and_its_refusal_reaches_them() -> Test {
    let (server, client) = linked()?;
    let (report, callers) = reports();
    let (local, remote) = (server.vertex("/x")?, client.vertex("/server/x")?);
    local.set_handlers(Handlers::new().on_read(|node, _| node.value("answer")).on_write(
        move |caller, value| {
            report(caller.to_vec());
            if value.len() == 1 { Ok(()) } else { Err(ErrorKind::TypeMismatch.into()) }
        },
    ))?;
    local.publish("a")?;
    assert_eq!(kind(remote.write("ab", PATIENCE)), Some(ErrorKind::TypeMismatch));
    assert!(callers.try_recv()?.is_empty() && !callers.try_recv()?.is_empty());
    assert_eq!(&remote.read(PATIENCE)?[..], b"answer");
    Ok(())
}

#[test]
fn a_handler_that_panics_refuses() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    vertex.set_handlers(Handlers::new().admit(|_, _| panic!("no verdict")))?;
    assert_eq!(kind(vertex.publish("a")), Some(ErrorKind::Denied));
    assert_eq!(kind(vertex.read(NOW)), Some(ErrorKind::NotFound));
    assert_eq!(node.take_panic().unwrap().downcast_ref(), Some(&"no verdict"));
    vertex.clear_handlers()?;
    vertex.publish("a")?;
    Ok(())
}

#[test]
fn handlers_are_dropped_however_they_end() -> Test {
    let ((_server, node), witness) = (linked()?, Witness::default());
    let holder = || {
        let token = witness.token();
        Handlers::new().on_read(move |node, _| node.value(format!("{token:?}")))
    };
    assert!(node.vertex("/server/x")?.set_handlers(holder()).is_err());
    assert!(!witness.is_held());

    node.vertex("/x")?.set_handlers(holder())?;
    assert!(witness.is_held());
    node.vertex("/x")?.clear_handlers()?;
    witness.expect_released();

    node.vertex("/x")?.set_handlers(holder())?;
    node.retire("/x")?;
    witness.expect_released();

    node.vertex("/x")?.set_handlers(holder())?;
    drop(node);
    witness.expect_released();
    Ok(())
}

#[test]
fn a_node_closes_while_a_handler_is_borrowing_it() -> Test {
    let (node, witness) = (Node::open()?, Witness::default());
    let (vertex, token, (report, heard)) = (node.vertex("/x")?, witness.token(), reports());
    let meeting = Arc::new(Barrier::new(2));
    let inside = meeting.clone();
    vertex.set_handlers(Handlers::new().on_read(move |node, _| {
        inside.wait();
        inside.wait();
        node.value(format!("{token:?}")).inspect_err(|error| report(error.kind()))
    }))?;
    let reader = std::thread::spawn(move || vertex.read(NOW));
    meeting.wait();
    node.close()?;
    meeting.wait();
    assert!(reader.join().unwrap().is_err());
    assert_eq!(heard.try_recv()?, ErrorKind::Closed);
    witness.expect_released();
    Ok(())
}

#[test]
fn a_handler_may_close_the_node_that_it_is_borrowing() -> Test {
    let ((server, client), witness) = (linked()?, Witness::default());
    let (vertex, token, (report, heard)) = (server.vertex("/x")?, witness.token(), reports());
    let owned = Mutex::new(Some(server));
    vertex.set_handlers(Handlers::new().on_read(move |node, _| {
        let closed = owned.lock().unwrap().take().unwrap().close();
        report((closed, kind(node.vertex("/y"))));
        node.value(format!("{token:?}"))
    }))?;
    assert!(client.vertex("/server/x")?.read(PATIENCE).is_err());
    assert_eq!(heard.recv_timeout(PATIENCE)?, (Ok(()), Some(ErrorKind::Closed)));
    witness.expect_released();
    Ok(())
}

/// Writes to a field of /x as a plain v1 client, since the API has no call for that.
fn write_field(server: &Node, field: &[&str], value: impl FnOnce(&mut Writer)) -> Test {
    const FWD: u8 = 0x0F;
    const FIELD: u8 = 0x10;
    const PATH: u8 = 0x06;
    const WRITE: u8 = 1;
    let mut buffer = [0; 256];
    let mut writer = Writer::new(&mut buffer);
    writer.nest(FWD, |request| {
        request.put(VALUE, [WRITE]).put(PATH, b"\x01x");
        request.nest(FIELD, |levels| {
            for name in field {
                levels.put(NAME, name.trim_end_matches("[]"));
                if name.ends_with("[]") {
                    levels.put(VALUE, [1]);
                }
            }
        });
        value(request.put(PATH, b"\x02me"));
    });
    let frame = writer.finish()?;
    let mut stream = std::net::TcpStream::connect(&server.link_url("/in")?["tcp://".len()..])?;
    stream.write_all(&(frame.len() as u32).to_le_bytes())?;
    stream.write_all(frame)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.peek(&mut [0])?;
    Ok(())
}

#[test]
fn handlers_hear_of_fields_and_children() -> Test {
    const SPEC: u8 = 0x0E;
    let server = Node::open()?;
    let vertex = server.vertex("/x")?;
    let (report, heard) = reports();
    vertex.declare_field("gain", FieldAccess::WriteOnly, &[])?;
    vertex.set_handlers(
        Handlers::new()
            .on_field_write(move |_, name, value| report((name.to_owned(), value.to_vec())))
            .on_create(|node, _, name, spec| {
                let kind = spec.tlv().find("type", NAME)?.ok_or(ErrorKind::NoSuchField)?;
                node.vertex(&format!("/x/{name}"))?.assign(kind.body())
            }),
    )?;
    server.listen("/in", "tcp://127.0.0.1:0?allow=admin")?;

    write_field(&server, &["settings", "app", "gain"], |value| _ = value.put(VALUE, "3"))?;
    assert_eq!(heard.recv_timeout(PATIENCE)?, ("gain".into(), b"3".to_vec()));
    write_field(&server, &["children[]"], |value| {
        value.nest(SPEC, |pairs| {
            pairs.put(NAME, "type").put(NAME, "motor").put(NAME, "name").put(NAME, "left");
        });
    })?;
    assert_eq!(&server.vertex("/x/left")?.read(NOW)?[..], b"motor");
    Ok(())
}
