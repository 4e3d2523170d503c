use crate::support::*;
use std::time::Duration;
use tracer::tlv::{self, NAME, POINT, Reader, SETTINGS, Tlv, VALUE, Writer};

fn written(write: impl FnOnce(&mut Writer)) -> Result<Vec<u8>> {
    let mut buffer = [0; 128];
    let mut writer = Writer::new(&mut buffer);
    write(&mut writer);
    writer.finish().map(<[u8]>::to_vec)
}

#[test]
fn a_structured_value_is_read_as_it_was_written() -> Test {
    let frame = written(|w| _ = w.nest(SETTINGS, |w| _ = w.put(NAME, "k").put(VALUE, [7])))?;
    assert_eq!(frame, b"\x0B\x40\x0A\x00\x02\x00\x01\x00k\x01\x00\x01\x00\x07");
    let value = Node::open()?.value_from_tlv(&frame)?;
    let pairs = value.tlv();
    assert_eq!((pairs, value.kind(), pairs.is_structured()), (Tlv::parse(&frame)?, SETTINGS, true));
    let children: Vec<_> = pairs.children().collect::<Result<_>>()?;
    assert_eq!((children.len(), children[0].kind(), children[0].children().count()), (2, NAME, 0));
    assert_eq!(pairs.find("k", VALUE)?.map(Tlv::body), Some(&[7][..]));
    assert_eq!(pairs.find("k", NAME)?, None);
    Ok(())
}

#[test]
fn a_point_is_a_branch_write() -> Test {
    let node = Node::open()?;
    node.vertex("/arm")?.publish_tlv(&written(|w| {
        w.nest(POINT, |arm| {
            arm.put(NAME, "arm").nest(POINT, |joint| _ = joint.put(NAME, "j").put(VALUE, "9"));
        });
    })?)?;
    assert_eq!(&node.vertex("/arm/j")?.read(NOW)?[..], b"9");
    Ok(())
}

#[test]
fn a_batch_gives_each_sample_its_time() -> Test {
    let times = |offsets, period| -> Result<Vec<_>> {
        let frame =
            written(|w| _ = w.batch(1000, offsets, |w| _ = w.put(VALUE, [1]).put(VALUE, [2])))?;
        Ok(Tlv::parse(&frame)?.samples(period)?.map(|(time, tlv)| (time, tlv.body()[0])).collect())
    };
    assert_eq!(times(None, Some(Duration::from_nanos(10)))?, [(1000, 1), (1010, 2)]);
    assert_eq!(times(Some(&[5, 70]), None)?, [(1005, 1), (1070, 2)]);
    assert_eq!(kind(times(Some(&[5]), None)), Some(ErrorKind::InvalidArgument));
    Ok(())
}

#[test]
fn a_writer_reports_its_first_failure() {
    let error = written(|w| {
        w.put(VALUE, [0; 200]);
        assert!(tlv::check(b"?").is_err());
        w.put(0, "");
    });
    assert!(error.unwrap_err().to_string().contains("128 bytes"));
}

#[test]
fn swapping_a_writer_while_it_is_nested_is_only_an_error() {
    let (mut large, mut small) = ([0; 64], [0; 2]);
    let (mut writer, other) = (Writer::new(&mut large), Writer::new(&mut small));
    writer.put(VALUE, [0; 32]).nest(SETTINGS, |inner| *inner = other);
    assert_eq!(kind(writer.finish()), Some(ErrorKind::InvalidArgument));
}

#[test]
fn a_reader_ends_at_a_malformed_tlv() -> Test {
    let frames = written(|w| _ = w.put(VALUE, "a").put(VALUE, "bc"))?;
    let read: Vec<_> = Reader::new(&frames[..frames.len() - 1]).map(kind).collect();
    assert_eq!(read, [None, Some(ErrorKind::FrameTruncated)]);
    assert!(Tlv::parse(&frames).is_err() && Tlv::parse(&[]).is_err());
    Ok(())
}
