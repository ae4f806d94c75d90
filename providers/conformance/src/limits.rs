//! Work and memory that the engine hears of only from the provider.

use protos::{Context, HostType, protos_module};

use crate::Kit;

#[derive(HostType)]
#[protos(owns = |image| image.0.len())]
struct Image(Vec<u8>);

#[protos_module("kit:limits")]
impl Kit {
    fn image(kibibytes: u8) -> Image {
        Image(vec![0; usize::from(kibibytes) << 10])
    }

    fn toil(cx: &mut Context, units: u64) -> protos::Result<()> {
        cx.charge(units)
    }
}
