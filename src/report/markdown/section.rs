//! A part of the Markdown that is cut at a whole item, with a count of the rest.

/// A heading and its items. Each item says how many things it stands for.
pub struct Section<'a> {
    head: String,
    items: Box<dyn Iterator<Item = (String, usize)> + 'a>,
    total: usize,
    foot: &'a str,
}

impl<'a> Section<'a> {
    pub fn new(head: &str, lines: Vec<String>) -> Self {
        Self::lazy(head, lines.len(), lines.into_iter().map(|it| (it + "\n", 1)))
    }

    /// Items are made only as far as they fit.
    pub fn lazy(
        head: &str,
        total: usize,
        items: impl Iterator<Item = (String, usize)> + 'a,
    ) -> Self {
        Self { head: head.to_owned(), items: Box::new(items), total, foot: "" }
    }

    pub fn list(title: &str, items: impl Iterator<Item = String>) -> Self {
        Self::new(&format!("### {title}\n\n"), items.map(|item| format!("- {item}")).collect())
    }

    pub fn folded(self, summary: &str) -> Self {
        let head = format!("<details><summary>{summary}</summary>\n\n{}", self.head);
        Self { head, foot: "\n</details>\n", ..self }
    }

    pub fn fit(self, limit: usize) -> String {
        const ROOM_FOR_COUNT: usize = 64;
        if self.total == 0 {
            return String::new();
        }
        let (mut text, mut left) = (self.head, self.total);
        for (item, count) in self.items {
            if text.len() + item.len() + self.foot.len() + ROOM_FOR_COUNT > limit {
                text += &format!("\n… and {left} more.\n");
                break;
            }
            text += &item;
            left -= count;
        }
        text + self.foot + "\n"
    }
}
