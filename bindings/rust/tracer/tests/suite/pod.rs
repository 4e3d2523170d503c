use crate::support::*;

#[test]
fn plain_data_is_viewed_in_place_and_only_at_its_own_size() -> Test {
    let node = Node::open()?;
    let (vertex, samples) = (node.vertex("/x")?, node.subscribe("/x")?);
    vertex.publish_pod(&[1u128, 2, 3])?;
    let sample = samples.recv()?;
    assert_eq!(sample.as_pod::<[u128; 3]>()?, &[1, 2, 3]);
    assert_eq!(sample.value().as_pods::<u128>()?.as_ptr().cast(), sample.as_ptr());
    let error = sample.as_pod::<u32>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TypeMismatch);
    assert_eq!(error.to_string(), "a value of 48 bytes is not the size of a u32");
    assert_eq!(kind(sample.as_pods::<[u8; 5]>()), Some(ErrorKind::TypeMismatch));

    vertex.publish_pods::<f64>(&[])?;
    assert!(samples.recv()?.as_pods::<f64>()?.is_empty());
    Ok(())
}

#[test]
fn a_loan_takes_structs_where_they_are_aligned_and_fit() -> Test {
    let node = Node::open()?;
    let vertex = node.vertex("/x")?;
    let mut loan = vertex.loan(12)?;
    *loan.push_zeroed::<u32>()? = 7;
    assert_eq!(kind(loan.push_zeroed::<u64>()), Some(ErrorKind::TypeMismatch));
    assert_eq!(kind(loan.push_zeroed::<[u32; 3]>()), Some(ErrorKind::TooLarge));
    loan.push_zeroed::<[u32; 2]>()?[1] = 9;
    loan.publish()?;
    assert_eq!(vertex.read(NOW)?.as_pods::<u32>()?, [7, 0, 9]);
    Ok(())
}
