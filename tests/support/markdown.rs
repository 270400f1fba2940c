use pulldown_cmark::{Event, Parser, TagEnd};

/// Markdown as it reads, without links or marks. An item of a list begins with `- `.
pub fn words(markdown: &str) -> String {
    let mut words = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::Start(pulldown_cmark::Tag::Item) => words += "- ",
            Event::SoftBreak
            | Event::End(TagEnd::Item | TagEnd::Paragraph | TagEnd::Heading(_)) => words += "\n",
            _ => {}
        }
    }
    words
}
