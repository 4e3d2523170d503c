use crate::receiving::is_readable;
use crate::support::*;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[test]
fn members_of_one_domain_hear_each_other() -> Test {
    in_own_process(|| {
        let [camera, viewer, stranger] = ["camera", "viewer", "stranger"]
            .map(|name| NodeOptions::new().name(name).open().unwrap());
        camera.join()?;
        viewer.join()?;
        stranger.join_domain("another")?;
        let (heard, unheard) = (viewer.subscribe("/image")?, stranger.subscribe("/image")?);
        camera.vertex("/image")?.publish(vec![7; 1 << 20])?;
        camera.flush(PATIENCE)?;
        assert!(heard.recv_timeout(PATIENCE)?[..] == vec![7; 1 << 20]);
        assert!(unheard.try_recv()?.is_none());
        assert_eq!(viewer.vertex("/net/local/camera/image")?.read(PATIENCE)?.len(), 1 << 20);
        Ok(())
    })
}

#[test]
fn a_members_value_stays_as_it_is_after_either_node_has_closed() -> Test {
    in_own_process(|| {
        let (camera, viewer, other) = (Node::open()?, Node::open()?, Node::open()?);
        [&camera, &viewer, &other].into_iter().try_for_each(Node::join)?;
        let (image, first, rest) =
            (camera.vertex("/image")?, viewer.subscribe("/image")?, other.subscribe("/image")?);
        let mut kept = None;
        for n in 0..8 {
            image.publish(vec![n; 1 << 16])?;
            rest.recv_timeout(PATIENCE)?;
            kept = Some(first.recv_timeout(PATIENCE)?);
        }
        drop((first, viewer));
        eventually("the viewer left", || image.wait_subscribers(2, NOW).is_err());
        for n in 8..=255 {
            image.publish(vec![n; 1 << 16])?;
            rest.recv_timeout(PATIENCE)?;
        }
        drop((image, rest, camera, other));
        assert!(kept.unwrap()[..] == vec![7; 1 << 16]);
        Ok(())
    })
}

#[test]
fn a_link_shows_its_state_and_a_subscription_its_outage() -> Test {
    let (server, client) = linked()?;
    assert_eq!(server.link_state("/in")?, LinkState::Listening);
    assert_eq!(client.link_state("/server")?, LinkState::Up);
    let (report, states) = reports();
    let _samples = SubscribeOptions::new().on_state(report).subscribe(&client, "/server/x")?;
    assert_eq!(states.recv_timeout(PATIENCE)?, State::Live);

    server.unmount("/in")?;
    assert_eq!(states.recv_timeout(PATIENCE)?, State::LinkDown);
    eventually("it redials", || client.link_state("/server") == Ok(LinkState::Reconnecting));
    assert_eq!(kind(server.link_state("/in")), Some(ErrorKind::NotFound));
    Ok(())
}

#[test]
fn a_refused_write_is_reported_by_closing_or_else_logged() -> Test {
    let server = Node::open()?;
    server.listen("/in", "tcp://127.0.0.1:0?allow=read")?;
    for closes in [true, false] {
        let (report, warnings) = reports();
        let log = move |level, message: &str| report((level, message.to_owned()));
        let client = NodeOptions::new().log(log).open()?;
        client.connect("/server", &server.link_url("/in")?)?;
        client.wait_link("/server", PATIENCE)?;
        client.vertex("/server/x")?.publish("a")?;
        match closes {
            true => assert_eq!(kind(client.close()), Some(ErrorKind::Denied)),
            false => drop(client),
        }
        // This ends only once the log has been dropped.
        let said: Vec<_> = warnings.iter().collect();
        let warns =
            |(level, text): &(_, String)| *level == LogLevel::Warning && text.contains("refused");
        assert!(said.iter().any(warns), "{said:?}");
        assert!(said.iter().any(|(level, _)| *level == LogLevel::Info), "{said:?}");
    }
    Ok(())
}

#[test]
fn each_request_is_answered_once() -> Test {
    let (server, client) = linked()?;
    let (_local, remote) = (server.vertex("/x")?, client.vertex("/server/x")?);
    let (report, answers) = reports();
    let named = |name: &'static str| {
        let report = report.clone();
        move |answer: Result<Value>| {
            report((name, answer.map(|v| v.to_vec()).map_err(|e| e.kind())))
        }
    };
    let answer = || answers.recv_timeout(PATIENCE).unwrap();

    remote.read_then(PATIENCE, named("early"))?;
    assert_eq!(answer(), ("early", Err(ErrorKind::NotFound)));
    remote.next_value_then(FOREVER, named("next"))?;
    remote.write_then("a", PATIENCE, |written| panic_quietly(format!("{written:?}")))?;
    assert_eq!(answer(), ("next", Ok(b"a".to_vec())));
    remote.read_then(PATIENCE, named("read"))?;
    assert_eq!(answer(), ("read", Ok(b"a".to_vec())));
    assert_eq!(client.take_panic().unwrap().downcast_ref(), Some(&"Ok(())".to_owned()));

    assert!(client.vertex("/local")?.read_then(PATIENCE, named("never")).is_err());
    remote.next_value_then(FOREVER, named("last"))?;
    drop((remote, client, report));
    assert!(answers.iter().eq([("last", Err(ErrorKind::Closed))]));
    Ok(())
}

#[test]
fn an_access_list_decides_what_a_peer_may_do() -> Test {
    let (server, client) = linked()?;
    let (parent, remote) = (server.vertex("/a")?, client.vertex("/server/a/x")?);
    server.vertex("/a/x")?.publish("secret")?;
    let all = AclEntry::allow(AclEntry::EVERYONE, Rights::READ | Rights::WRITE).inherit(true);
    let no_writes = AclEntry::deny(AclEntry::EVERYONE, Rights::WRITE).inherit(true);
    let later = SystemTime::now() + Duration::from_secs(3600);

    parent.set_acl(&[no_writes.expires(later), all])?;
    assert_eq!(parent.acl()?.tlv().children().count(), 2);
    assert_eq!(&remote.read(PATIENCE)?[..], b"secret");
    assert_eq!(kind(remote.write("a", PATIENCE)), Some(ErrorKind::Denied));
    let (report, states) = reports();
    let _samples = SubscribeOptions::new().on_state(report).subscribe(&client, "/server/a/x")?;
    assert_eq!(states.recv_timeout(PATIENCE)?, State::Refused(ErrorKind::Denied));

    for long_ago in [UNIX_EPOCH, UNIX_EPOCH - Duration::from_secs(1)] {
        parent.set_acl(&[no_writes.expires(long_ago), all])?;
        remote.write("a", PATIENCE)?;
    }
    Ok(server.set_identity(&[1; 32])?)
}

#[test]
fn inspecting_another_node_shows_what_flows_there() -> Test {
    let (server, client) = linked()?;
    let samples = client.subscribe("/server/a")?;
    let vertex = server.vertex("/a/x")?;
    vertex.wait_subscribers(1, PATIENCE)?;
    vertex.publish("abc")?;
    samples.recv_timeout(PATIENCE)?;
    assert_eq!(client.list("/server/a")?, ["x"]);

    let records = client.inspect("/server/a/x", Inspect::ALL, PATIENCE)?;
    let [node, vertex, feed] = [RecordKind::Node, RecordKind::Vertex, RecordKind::Feed]
        .map(|kind| records.iter().find(|record| record.kind == kind).unwrap());
    assert_eq!((&node.node[..], node.trouble, node.state), ("/server", None, None));
    assert_eq!((&vertex.path[..], vertex.published, vertex.subscribers), ("/a/x", 1, 1));
    assert_eq!((vertex.value_kind, vertex.value_len), (Some(tlv::VALUE), 3));
    assert_eq!((&vertex.value[..], &feed.peer[..], feed.delivered), (&b"abc"[..], "/in/p0", 1));

    let link = client.inspect("/", Inspect::NODES | Inspect::LINKS, NOW)?.pop().unwrap();
    assert_eq!((link.state, &link.transport[..]), (Some(LinkState::Up), "tcp"));
    assert_eq!(link.address, server.link_url("/in")?);
    Ok(())
}

#[test]
fn a_wire_sends_one_nodes_values_to_another() -> Test {
    let (sink, producer, operator) = (Node::open()?, Node::open()?, Node::open()?);
    let samples = sink.subscribe("/y")?;
    let (_target, source) = (sink.vertex("/y")?, producer.vertex("/x")?);
    sink.listen("/in", "tcp://127.0.0.1:0")?;
    producer.listen("/in", "tcp://127.0.0.1:0?allow=admin")?;
    for (node, peer) in [(&producer, &sink), (&operator, &producer)] {
        node.connect("/next", &peer.link_url("/in")?)?;
        node.wait_link("/next", PATIENCE)?;
    }
    operator.vertex("/next/x")?.wire("/next/y", PATIENCE)?;
    source.publish("a")?;
    assert_eq!(&samples.recv_timeout(PATIENCE)?[..], b"a");
    Ok(())
}

#[test]
fn a_driven_node_calls_back_only_inside_poll() -> Test {
    let (server, driven) = (Node::open()?, NodeOptions::new().driven(true).open()?);
    assert_eq!(kind(server.fd()), Some(ErrorKind::InvalidArgument));
    assert!(!driven.poll(NOW)?);
    server.vertex("/x")?.publish("a")?;
    server.listen("/in", "tcp://127.0.0.1:0")?;
    driven.connect("/server", &server.link_url("/in")?)?;
    let (report, threads) = reports();
    let on_sample = move |_: &Sample| report(std::thread::current().id());
    let _subscription =
        SubscribeOptions::new().current(true).subscribe_with(&driven, "/server/x", on_sample)?;
    loop {
        assert!(is_readable(driven.fd()?, PATIENCE));
        driven.poll(NOW)?;
        if let Ok(thread) = threads.try_recv() {
            assert_eq!(thread, std::thread::current().id());
            return Ok(());
        }
    }
}

#[test]
fn a_websocket_listener_answers_http_until_it_is_unmounted() -> Test {
    let (node, witness) = (Node::open()?, Witness::default());
    node.listen("/web", "ws://127.0.0.1:0")?;
    let token = witness.token();
    node.serve_http("/web", move |request| match request.path() {
        "/a b" => {
            let body = format!("{} {} {token:?}", request.method(), request.query());
            request.respond(200, "text/plain", body).unwrap();
        }
        "/panic" => panic_quietly("in a handler"),
        _ => (),
    })?;
    let address = node.link_url("/web")?["ws://".len()..].to_owned();
    let get = |target: &str| -> std::io::Result<String> {
        let (mut stream, mut answer) = (TcpStream::connect(&address)?, String::new());
        stream.set_read_timeout(Some(PATIENCE))?;
        let head = format!("GET {target} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n");
        stream.write_all(head.as_bytes())?;
        stream.read_to_string(&mut answer).map(|_| answer)
    };
    let found = get("/a%20b?n=1")?;
    assert!(found.starts_with("HTTP/1.1 200") && found.ends_with("GET n=1 ()"), "{found}");
    assert!(get("/other")?.starts_with("HTTP/1.1 404"));
    assert!(get("/panic")?.starts_with("HTTP/1.1 500") && node.take_panic().is_some());

    assert_eq!(kind(node.serve_http("/web", |_| ())), Some(ErrorKind::InUse));
    node.unmount("/web")?;
    witness.expect_released();
    Ok(())
}
