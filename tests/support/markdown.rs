use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

pub struct CodeBlock {
    pub language: String,
    pub text: String,
}

pub fn code_blocks(markdown: &str) -> Vec<CodeBlock> {
    let mut events = Parser::new(markdown);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event {
            let mut text = String::new();
            while let Some(Event::Text(part)) = events.next() {
                text += &part;
            }
            blocks.push(CodeBlock { language: language.to_string(), text });
        }
    }
    blocks
}

/// Markdown as it reads, without links or marks. An item of a list begins with `- `.
pub fn words(markdown: &str) -> String {
    let mut words = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::Start(Tag::Item) => words += "- ",
            Event::SoftBreak
            | Event::End(TagEnd::Item | TagEnd::Paragraph | TagEnd::Heading(_)) => words += "\n",
            _ => {}
        }
    }
    words
}
