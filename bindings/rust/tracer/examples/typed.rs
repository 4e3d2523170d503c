//! Fills a struct in the library's memory, and reads it in a callback, with no copy between.

use tracer::Node;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Imu {
    time_ns: u64,
    accel: [f32; 3],
    gyro: [f32; 3],
}

// With bytemuck's `derive` feature, `#[derive(Pod, Zeroable)]` checks and writes these two.
// SAFETY: zero is a valid number.
unsafe impl bytemuck::Zeroable for Imu {}
// SAFETY: it is all numbers, with no padding.
unsafe impl bytemuck::Pod for Imu {}

fn main() -> tracer::Result<()> {
    let node = Node::open()?;
    let _printing = node.subscribe_with("/imu", |sample| match sample.as_pod::<Imu>() {
        Ok(imu) => println!("{} ns: accel {:?}, gyro {:?}", imu.time_ns, imu.accel, imu.gyro),
        Err(error) => eprintln!("{}: {error}", sample.path()),
    })?;

    let mut loan = node.vertex("/imu")?.loan(size_of::<Imu>())?;
    let imu = loan.push_zeroed::<Imu>()?;
    imu.time_ns = 1000;
    imu.accel[2] = 9.81;
    loan.publish()?;
    node.close()
}
