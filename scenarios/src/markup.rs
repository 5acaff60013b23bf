//! Users' text inside XML, SVG and HTML.

use std::fmt::{self, Display};

/// Shows a value as text, in an element or a quoted attribute.
pub struct Text<T>(pub T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // XML has no way to write most control characters.
        let printable = self.0.to_string().replace(char::is_control, " ");
        out.write_str(&html_escape::encode_quoted_attribute(&printable))
    }
}
