//! The text of DOCX, XLSX, PPTX and OpenDocument files. This runs in the converting process.

mod open_document;
mod package;
mod prose;
mod sheets;
mod slides;
mod word;

pub use package::MAX_UNPACKED_BYTES;
use package::Package;

pub enum Refusal {
    /// A ZIP file of another kind.
    Foreign,
    /// It unpacks to too much.
    Huge,
    Damaged,
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(_: E) -> Self {
        Self::Damaged
    }
}

pub fn text(bytes: &[u8]) -> Result<String, Refusal> {
    let mut package = Package::open(bytes)?;
    if let Some(main) = package.links("")?.into_iter().find(|link| link.kind == "officeDocument") {
        let root = package.part(&main.target)?;
        return match root.name.as_str() {
            "document" => word::text(&mut package, &main.target, &root),
            "presentation" => slides::text(&mut package, &main.target, &root),
            "workbook" => sheets::of_xlsx(bytes),
            _ => Err(Refusal::Foreign),
        };
    }
    let media_type = package.text("mimetype").unwrap_or_default();
    match media_type.trim().strip_prefix("application/vnd.oasis.opendocument.") {
        Some("spreadsheet") => sheets::of_ods(bytes),
        Some(_) => Ok(open_document::text(&package.part("content.xml")?)),
        None => Err(Refusal::Foreign),
    }
}
