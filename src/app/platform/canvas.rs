//! A canvas as a surface to draw on.

use std::ops::Range;

use view::{
    raster::PixelRows,
    surface::{MAX_CANVAS_AREA, Point, Surface},
};
use wasm_bindgen::{Clamped, JsCast, JsValue, UnwrapThrowExt};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

use super::dom::px;

thread_local! {
    /// Holds pixels on their way to another canvas, and measures text.
    pub static SCRATCH: CanvasRenderingContext2d = context_of(&new_canvas()).unwrap_throw();
}

pub fn new_canvas() -> HtmlCanvasElement {
    gloo::utils::document().create_element("canvas").unwrap_throw().unchecked_into()
}

pub fn context_of(canvas: &HtmlCanvasElement) -> Option<CanvasRenderingContext2d> {
    Some(canvas.get_context("2d").ok()??.unchecked_into())
}

pub struct Canvas(CanvasRenderingContext2d);

impl Canvas {
    /// Gives a canvas one pixel for each of the screen's, and fills it with `background`. It is opaque, which halves the
    /// cost of compositing it without a GPU.
    pub fn prepare(
        canvas: &HtmlCanvasElement,
        (width, height): Point,
        ratio: f64,
        background: &str,
        font: &str,
    ) -> Option<Self> {
        let (columns, lines) = ((width * ratio).round(), (height * ratio).round());
        let (style, css_width) = (web_sys::HtmlElement::style(canvas), px(columns / ratio));
        let has_size = (canvas.width(), canvas.height()) == (columns as u32, lines as u32);
        let is_reset = !has_size || style.get_property_value("width").ok()? != css_width;
        if is_reset {
            _ = style.set_property("width", &css_width);
            _ = style.set_property("height", &px(lines / ratio));
            canvas.set_width(columns as u32);
            canvas.set_height(lines as u32);
        }
        let options = js_sys::Object::new();
        js_sys::Reflect::set(&options, &"alpha".into(), &JsValue::FALSE).ok()?;
        let context: CanvasRenderingContext2d =
            canvas.get_context_with_context_options("2d", &options).ok()??.unchecked_into();
        _ = context.reset_transform();
        context.set_global_alpha(1.0);
        context.set_fill_style_str(background);
        context.fill_rect(0.0, 0.0, columns, lines);
        _ = context.scale(ratio, ratio);
        // Setting the font, even to the same, takes most of a millisecond. Reading it back gives another spelling.
        if is_reset || canvas.get_attribute("data-font").as_deref() != Some(font) {
            context.set_font(font);
            _ = canvas.set_attribute("data-font", font);
        }
        context.set_image_smoothing_enabled(false);
        Some(Self(context))
    }
}

fn upload(sheet: &PixelRows, scratch: &CanvasRenderingContext2d) -> Option<HtmlCanvasElement> {
    let (canvas, width, lines) = (scratch.canvas()?, sheet.width() as u32, sheet.lines() as u32);
    if canvas.width() < width || canvas.height() < lines {
        let roomy = (canvas.width().max(width), canvas.height().max(lines.next_multiple_of(64)));
        let fits = f64::from(roomy.0) * f64::from(roomy.1) <= MAX_CANVAS_AREA;
        let (width, lines) = if fits { roomy } else { (width, lines) };
        canvas.set_width(width);
        canvas.set_height(lines);
    }
    let image = ImageData::new_with_u8_clamped_array(Clamped(sheet.bytes()), width).ok()?;
    scratch.put_image_data(&image, 0.0, 0.0).ok().map(|()| canvas)
}

impl Surface for Canvas {
    fn color(&self, color: &str, alpha: f64) {
        self.0.set_fill_style_str(color);
        self.0.set_global_alpha(alpha);
    }

    fn rect(&self, (x, y): Point, (width, height): Point) {
        self.0.fill_rect(x, y, width, height);
    }

    fn rounded_rect(&self, (x, y): Point, (width, height): Point, radius: f64) {
        self.0.begin_path();
        _ = self.0.round_rect_with_f64(x, y, width, height, radius);
        self.0.fill();
    }

    fn triangle(&self, corners: [Point; 3]) {
        self.0.begin_path();
        corners.into_iter().for_each(|(x, y)| self.0.line_to(x, y));
        self.0.fill();
    }

    fn stroke(&self, color: &str, thickness: f64) {
        self.0.set_stroke_style_str(color);
        self.0.set_line_width(thickness);
    }

    fn curve(&self, [from, a, b, to]: [Point; 4]) {
        self.0.begin_path();
        self.0.move_to(from.0, from.1);
        self.0.bezier_curve_to(a.0, a.1, b.0, b.1, to.0, to.1);
        self.0.stroke();
    }

    fn text(&self, text: &str, (x, y): Point) {
        _ = self.0.fill_text(text, x, y);
    }

    fn clip(&self, heights: Range<f64>) {
        self.0.save();
        self.0.begin_path();
        self.0.rect(0.0, heights.start, 1e5, heights.end - heights.start);
        self.0.clip();
    }

    fn unclip(&self) {
        self.0.restore();
    }

    fn bands(&self, sheet: &PixelRows, width: f64, bands: &[(Range<usize>, Range<f64>)]) {
        let Some(source) = bands.first().and_then(|_| SCRATCH.with(|scratch| upload(sheet, scratch))) else { return };
        self.0.set_global_alpha(1.0);
        for (lines, heights) in bands {
            _ = self.0.draw_image_with_html_canvas_element_and_sw_and_sh_and_dx_and_dy_and_dw_and_dh(
                &source,
                0.0,
                lines.start as f64,
                sheet.width() as f64,
                lines.len() as f64,
                0.0,
                heights.start,
                width,
                heights.end - heights.start,
            );
        }
    }
}
