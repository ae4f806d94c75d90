//! Pixels, and the few shapes that the game is drawn with.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::pixelcolor::raw::RawU24;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};
use protos::Vec2;

/// The picture.
pub struct Canvas {
    /// `0xRRGGBB`, row by row.
    pub pixels: Vec<u32>,
}

impl Default for Canvas {
    fn default() -> Canvas {
        Canvas { pixels: vec![0; Canvas::WIDTH * Canvas::HEIGHT] }
    }
}

impl Canvas {
    /// In pixels.
    pub const WIDTH: usize = 960;
    /// In pixels.
    pub const HEIGHT: usize = 580;
    pub(crate) const SIZE: Vec2 = Vec2::new(Canvas::WIDTH as f32, Canvas::HEIGHT as f32);

    /// Writes it to a file.
    pub fn save_png(&self, path: &Path) -> io::Result<()> {
        let file = BufWriter::new(File::create(path)?);
        let mut encoder = png::Encoder::new(file, Canvas::WIDTH as u32, Canvas::HEIGHT as u32);
        encoder.set_color(png::ColorType::Rgb);
        let bytes: Vec<u8> = self.pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)).collect();
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        Ok(writer.finish()?)
    }

    pub(crate) fn rectangle(&mut self, corner: Vec2, size: Vec2, color: u32, opacity: f32) {
        self.shade(corner, corner + size, color, |_| opacity);
    }

    /// With a soft edge.
    pub(crate) fn disc(&mut self, centre: Vec2, radius: f32, color: u32, opacity: f32) {
        let reach = radius + 1.0;
        let coverage = |pixel: Vec2| opacity * (radius + 0.5 - pixel.distance(centre)).clamp(0.0, 1.0);
        self.shade(centre - reach, centre + reach, color, coverage);
    }

    /// Fades from its centre to nothing.
    pub(crate) fn glow(&mut self, centre: Vec2, radius: f32, color: u32) {
        let opacity = |pixel: Vec2| 0.5 * (1.0 - pixel.distance(centre) / radius).max(0.0).powi(2);
        self.shade(centre - radius, centre + radius, color, opacity);
    }

    pub(crate) fn text(&mut self, text: &str, top: Vec2, alignment: Alignment, font: &MonoFont<'_>, color: u32) {
        let letters = MonoTextStyle::new(font, Rgb888::from(RawU24::new(color)));
        let layout = TextStyleBuilder::new().alignment(alignment).baseline(Baseline::Top).build();
        let Ok(_) = Text::with_text_style(text, Point::new(top.x as i32, top.y as i32), letters, layout).draw(self);
    }

    /// Blends `color` into the pixels of a box.
    fn shade(&mut self, from: Vec2, to: Vec2, color: u32, opacity: impl Fn(Vec2) -> f32) {
        let [from, to] = [from, to].map(|corner| corner.clamp(Vec2::ZERO, Canvas::SIZE).as_usizevec2());
        for y in from.y..to.y {
            for x in from.x..to.x {
                let pixel = &mut self.pixels[y * Canvas::WIDTH + x];
                let weight = (opacity(Vec2::new(x as f32, y as f32) + 0.5) * 256.0) as u32;
                let mix = |mask: u32| ((color & mask) * weight + (*pixel & mask) * (256 - weight)) >> 8 & mask;
                *pixel = mix(0xff00ff) | mix(0x00ff00);
            }
        }
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(Canvas::WIDTH as u32, Canvas::HEIGHT as u32)
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(point, color) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.pixels[point.y as usize * Canvas::WIDTH + point.x as usize] = color.into_storage();
        }
        Ok(())
    }
}
