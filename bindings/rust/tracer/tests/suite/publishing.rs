use crate::support::*;
use std::io::{IoSlice, Write};
use std::sync::Arc;

fn texts(values: Vec<Value>) -> Vec<String> {
    values.iter().map(|value| value.escape_ascii().to_string()).collect()
}

#[test]
fn a_failure_carries_the_librarys_sentence() -> Test {
    let node = Node::open()?;
    let error = node.vertex("/a*b").unwrap_err();
    assert_eq!((error.kind(), error.status()), (ErrorKind::InvalidPath, -0x21));
    assert!(error.to_string().contains("\"/a*b\""), "{error}");
    assert_eq!(error.kind().to_string(), "path::invalid");
    assert_eq!(std::io::Error::from(error).kind(), std::io::ErrorKind::InvalidInput);
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
    Ok(())
}

#[test]
fn a_nul_is_refused_and_does_not_cut_a_name_short() -> Test {
    let node = Node::open()?;
    assert_eq!(kind(node.vertex("/a\0b")), Some(ErrorKind::InvalidArgument));
    assert_eq!(kind(NodeOptions::new().name("a\0").open()), Some(ErrorKind::InvalidArgument));
    assert!(node.list("/")?.is_empty());
    Ok(())
}

#[test]
fn a_loan_arrives_where_it_was_written() -> Test {
    let node = Node::open()?;
    let (vertex, samples) = (node.vertex("/x")?, node.subscribe("/x")?);
    let mut loan = vertex.loan(1 << 20)?;
    loan.extend_from_slice(b"abc")?;
    loan[1] = b'-';
    let address = loan.as_ptr();
    assert_eq!(loan.publish()?, Published::ToAll);

    let (sample, stored) = (samples.recv()?, vertex.read(NOW)?);
    assert_eq!(&sample[..], b"a-c");
    assert_eq!([sample.as_ptr(), stored[..].as_ptr(), stored.clone()[..].as_ptr()], [address; 3]);
    Ok(())
}

#[test]
fn a_loan_shows_only_what_was_written_to_it() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    // These leave their bytes in the blocks that the loans will be given.
    for _ in 0..4 {
        vertex.publish([0xEE; 32])?;
    }
    let mut loan = vertex.loan(32)?;
    assert_eq!((loan.len(), loan.capacity(), loan.spare_capacity_mut().len()), (0, 32, 32));
    loan.resize(4, 1)?;
    loan.resize(1, 2)?;
    loan.resize(3, 3)?;
    loan.publish()?;
    assert_eq!(vertex.read(NOW)?[..], [1, 3, 3]);

    vertex.loan(32)?.publish()?;
    assert!(vertex.read(NOW)?.is_empty());
    Ok(())
}

#[test]
fn a_loan_refuses_what_does_not_fit_whole() -> Test {
    let node = NodeOptions::new().max_value(100).open()?;
    let vertex = node.vertex("/x")?;
    let mut loan = vertex.loan(4)?;
    loan.write_all(b"abc")?;
    assert!(loan.write(b"de").is_err());
    assert_eq!(kind(loan.resize(usize::MAX, 0)), Some(ErrorKind::TooLarge));
    assert_eq!(&loan[..], b"abc");
    drop(loan);
    assert_eq!(kind(vertex.read(NOW)), Some(ErrorKind::NotFound));
    for too_much in [101, usize::MAX] {
        assert_eq!(kind(vertex.loan(too_much)), Some(ErrorKind::TooLarge));
    }
    Ok(())
}

#[test]
fn an_owner_is_published_in_place_and_dropped_with_its_value() -> Test {
    #[repr(C, align(16))]
    struct Frame([u8; 64], Arc<()>);
    impl AsRef<[u8]> for Frame {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let (node, witness) = (Node::open()?, Witness::default());
    let vertex = node.vertex("/x")?;
    let shared: Arc<[u8]> = vec![7; 4096].into();
    vertex.publish_owned(shared.clone())?;
    assert_eq!(vertex.read(NOW)?[..].as_ptr(), shared.as_ptr());

    vertex.publish_owned(Frame([9; 64], witness.token()))?;
    let value = vertex.read(NOW)?;
    vertex.publish_owned(Vec::new())?;
    assert!(witness.is_held() && value[..] == [9; 64]);
    drop(value);
    witness.expect_released();

    node.close()?;
    assert_eq!(
        kind(vertex.publish_owned(Frame([0; 64], witness.token()))),
        Some(ErrorKind::Closed)
    );
    witness.expect_released();
    Ok(())
}

#[test]
fn slices_and_held_values_are_published_too() -> Test {
    let (node, other) = (Node::open()?, Node::open()?);
    let vertex = node.vertex("/x")?;
    vertex.publish_vectored(&[IoSlice::new(b"ab"), IoSlice::new(b""), IoSlice::new(b"c")])?;
    assert_eq!(&vertex.read(NOW)?[..], b"abc");

    let value = other.value("held")?;
    vertex.publish_value(&value)?;
    assert_eq!(vertex.read(NOW)?[..].as_ptr(), value[..].as_ptr());
    assert_eq!(format!("{value:?}"), r#"Value(4 bytes: "held")"#);
    Ok(())
}

#[test]
fn a_history_gives_its_values_oldest_first() -> Test {
    let node = Node::open()?;
    let vertex = VertexOptions::new().retention(Retention::History(3)).open(&node, "/x")?;
    let before = vertex.sequence()?;
    for text in ["a", "b", "c", "d"] {
        vertex.publish(text)?;
    }
    assert_eq!(vertex.sequence()?.wrapping_sub(before), 4);
    assert_eq!(texts(vertex.history(2)?), ["c", "d"]);
    assert_eq!(texts(vertex.take_history(1)?), ["b"]);
    assert_eq!(texts(vertex.history(usize::MAX)?), ["c", "d"]);
    assert!(vertex.history(0)?.is_empty());
    Ok(())
}

#[test]
fn a_history_out_of_bytes_counts_or_refuses() -> Test {
    let node = Node::open()?;
    let small = VertexOptions::new().retention(Retention::History(100)).history_bytes(3000);
    let (lossy, reliable) = (small.open(&node, "/a")?, small.reliable(true).open(&node, "/b")?);
    let mut refusal = None;
    for _ in 0..10 {
        lossy.publish([0; 1000])?;
        refusal = kind(reliable.publish([0; 1000]));
    }
    assert_eq!(lossy.history_lost()? as usize, 10 - lossy.history(10)?.len());
    assert_eq!(refusal, Some(ErrorKind::Backpressure));
    Ok(())
}

#[test]
fn options_replace_a_policy_only_when_they_name_one() -> Test {
    let node = Node::open()?;
    let stores = |options: VertexOptions| -> Result<bool> {
        let vertex = options.open(&node, "/x")?;
        vertex.publish("a")?;
        Ok(vertex.read(NOW).is_ok())
    };
    assert!(!stores(VertexOptions::new().retention(Retention::Nothing))?);
    assert!(!stores(VertexOptions::new().wait(PATIENCE))?);
    assert!(stores(VertexOptions::new().peers_create(false))?);
    Ok(())
}

#[test]
fn what_is_assigned_waits_for_propagation() -> Test {
    let node = Node::open()?;
    let (arm, samples) = (node.vertex("/arm")?, node.subscribe("/arm")?);
    node.vertex("/arm/a")?.assign("1")?;
    VertexOptions::new().delivery(Delivery::Explicit).open(&node, "/arm/b")?.assign("2")?;
    assert!(samples.try_recv()?.is_none());
    arm.propagate()?;
    assert_eq!(samples.recv()?.path(), "/arm/a");
    assert!(samples.try_recv()?.is_none());

    node.vertex("/arm/a")?.assign("3")?;
    arm.propagate_folded()?;
    assert_eq!(samples.recv()?.value().kind(), tlv::POINT);
    Ok(())
}

#[test]
fn a_retired_vertex_leaves_the_list_and_refuses() -> Test {
    let node = Node::open()?;
    let (_kept, retired) = (node.vertex("/t/é")?, node.vertex("/t/a")?);
    assert_eq!(node.list("/t")?, ["a", "é"]);
    node.retire("/t/a")?;
    assert_eq!(node.list("/t")?, ["é"]);
    assert_eq!(kind(retired.publish("x")), Some(ErrorKind::NotFound));
    Ok(())
}

#[test]
fn a_field_holds_a_value_once_it_is_declared() -> Test {
    let node = Node::open()?;
    let (vertex, value) = (node.vertex("/x")?, node.value("50")?);
    assert_eq!(kind(vertex.set_field("rate", &value)), Some(ErrorKind::NoSuchField));
    vertex.declare_field("rate", FieldAccess::ReadOnly, &[])?;
    assert_eq!(kind(vertex.field("rate")), Some(ErrorKind::NotFound));
    vertex.set_field("rate", &value)?;
    assert_eq!(&vertex.field("rate")?[..], b"50");
    Ok(())
}
