//! A part of the Markdown that is cut at a whole item, with a count of the rest.

/// A heading and its items.
pub struct Section<'a> {
    head: String,
    items: Box<dyn Iterator<Item = Item> + 'a>,
    /// How many things the items stand for together.
    total: usize,
    foot: &'a str,
}

pub struct Item {
    pub text: String,
    pub stands_for: usize,
}

impl Item {
    pub fn line(line: String) -> Self {
        Self { text: line + "\n", stands_for: 1 }
    }
}

impl<'a> Section<'a> {
    pub fn new(head: &str, lines: Vec<String>) -> Self {
        Self::lazy(head, lines.len(), lines.into_iter().map(Item::line))
    }

    /// Items are made only as far as they fit.
    pub fn lazy(head: &str, total: usize, items: impl Iterator<Item = Item> + 'a) -> Self {
        Self { head: head.to_owned(), items: Box::new(items), total, foot: "" }
    }

    pub fn list(title: &str, items: impl IntoIterator<Item = String>) -> Self {
        Self::bullets(&format!("### {title}\n\n"), items)
    }

    pub fn bullets(head: &str, items: impl IntoIterator<Item = String>) -> Self {
        Self::new(head, items.into_iter().map(|item| format!("- {item}")).collect())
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
        let mut text = self.head;
        let mut left = self.total;
        for item in self.items {
            if text.len() + item.text.len() + self.foot.len() + ROOM_FOR_COUNT > limit {
                text += &format!("\n… and {left} more.\n");
                break;
            }
            text += &item.text;
            left -= item.stands_for;
        }
        text + self.foot + "\n"
    }
}
