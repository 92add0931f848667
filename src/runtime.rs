//! What every browser has, and what would cost the first download 25 kB of tables and code to bring along.

#[cfg(target_arch = "wasm32")]
mod borrowed {
    use js_sys::{JsString, Math};

    pub fn power(base: f64, exponent: f64) -> f64 {
        Math::pow(base, exponent)
    }

    pub fn sin_cos(radians: f64) -> (f64, f64) {
        (Math::sin(radians), Math::cos(radians))
    }

    pub fn lowercase(text: &str) -> String {
        if text.is_ascii() { text.to_ascii_lowercase() } else { JsString::from(text).to_lower_case().into() }
    }

    /// `text` has only digits, signs, points and an `e`. NaN if it is no number.
    pub fn real(text: &str) -> f64 {
        wasm_bindgen::JsValue::from_str(text).unchecked_into_f64()
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod borrowed {
    pub fn power(base: f64, exponent: f64) -> f64 {
        base.powf(exponent)
    }

    pub fn sin_cos(radians: f64) -> (f64, f64) {
        radians.sin_cos()
    }

    pub fn lowercase(text: &str) -> String {
        text.to_lowercase()
    }

    pub fn real(text: &str) -> f64 {
        text.parse().unwrap_or(f64::NAN)
    }
}

pub use self::borrowed::{lowercase, power, real, sin_cos};
