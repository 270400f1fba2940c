//! The report as one file that needs nothing else, not even a network.
//!
//! Text from tests reaches the page only as JSON, which the script shows through `textContent`.
//! Should that ever slip, the page's policy lets nothing run or load but its own script and style.

mod data;
mod prose;
mod room;
mod rows;
mod timeline;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::data::Data;
use crate::ledger::Ledger;

const BODY: &str = include_str!("page/body.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/data.js"),
    include_str!("page/elements.js"),
    include_str!("page/view.js"),
    include_str!("page/row.js"),
    include_str!("page/search.js"),
    include_str!("page/list.js"),
    include_str!("page/overview.js"),
    include_str!("page/grid.js"),
    include_str!("page/timeline.js"),
    include_str!("page/kernels.js"),
    include_str!("page/keys.js"),
    include_str!("page/main.js"),
);

pub fn render(ledger: &Ledger) -> String {
    // A browser hashes them with LF, whatever a checkout on Windows made of them.
    let [style, script] = [STYLE, SCRIPT].map(|text| text.replace('\r', ""));
    let (style_hash, script_hash) = (hash(&style), hash(&script));
    let data = serde_json::to_string(&Data::of(ledger)).expect("the data has only string keys");
    // JSON has these only inside strings, and it is one line, so no line can begin with `::`.
    let data = data.replace('<', "\\u003c").replace("##[", "\\u0023#[");
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; style-src '{style_hash}'; script-src '{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wavegate</title>
<style>{style}</style>
{BODY}<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</html>
"#
    )
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
