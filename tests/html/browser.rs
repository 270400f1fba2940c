//! What the tests do with a page, in whichever browser.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::chromium::Chromium;
use super::firefox::Firefox;

pub trait Engine {
    fn navigate(&mut self, address: &str);
    fn resize(&mut self, width: u32, height: u32);
    /// `light` or `dark`.
    fn prefer(&mut self, scheme: &str);
    fn eval(&mut self, expression: &str) -> Value;
    /// A letter, or a key's name.
    fn press(&mut self, key: &str);
    /// Exceptions, and breaches of the page's policy.
    fn complaints(&mut self) -> Vec<Value>;
}

pub struct Browser(pub Box<dyn Engine>);

impl Browser {
    /// One after the other.
    pub fn each_with(page: PathBuf) -> impl Iterator<Item = Self> {
        ["Chromium", "Firefox"].into_iter().map(move |name| {
            // A failed test's output then says which it was.
            eprintln!("in {name}");
            let mut browser = match name {
                "Chromium" => Self(Box::new(Chromium::start())),
                _ => Self(Box::new(Firefox::start())),
            };
            browser.0.resize(1280, 800);
            browser.load(&format!("file://{}", page.display()));
            browser
        })
    }

    /// Afresh, even if only its fragment differs from the present address.
    pub fn load(&mut self, address: &str) {
        self.0.navigate("about:blank");
        self.wait_for("location.protocol === 'about:'");
        self.0.navigate(address);
        self.wait_for("location.protocol === 'file:' && document.readyState === 'complete'");
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        self.0.resize(width, height);
        self.wait_for(&format!("innerWidth === {width}"));
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        self.0.eval(expression)
    }

    pub fn address(&mut self) -> String {
        self.eval("location.href").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        let began = Instant::now();
        while self.eval(condition) != true {
            assert!(began.elapsed() < Duration::from_mins(1), "never true: {condition}");
        }
    }

    /// Whether there are such elements, and `condition` holds for each as `it`, with its bounds as `box`.
    pub fn each(&mut self, selector: &str, condition: &str) -> bool {
        let test =
            format!("(it) => {{ const box = it.getBoundingClientRect(); return {condition}; }}");
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        self.eval(&format!("{all}.length > 0 && {all}.every({test})")) == true
    }

    /// The text of each element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(self.eval(&format!("{all}.map(it => it.textContent)"))).unwrap()
    }

    pub fn click(&mut self, selector: &str) {
        self.eval(&format!("document.querySelector({}).click()", json!(selector)));
    }

    /// Presses keys given with spaces between them, such as `/ a Enter`.
    pub fn press(&mut self, keys: &str) {
        keys.split(' ').for_each(|key| self.0.press(key));
    }

    pub fn search(&mut self, text: &str) {
        self.press("/ Escape");
        self.eval(&format!("document.execCommand('insertText', false, {})", json!(text)));
    }

    pub fn choose(&mut self, menu: &str, value: &str) {
        self.eval(&format!(
            "(byId('{menu}').value = '{value}', byId('{menu}').dispatchEvent(new Event('change')))"
        ));
    }

    #[track_caller]
    pub fn has_no_complaints(&mut self) {
        assert_eq!(self.0.complaints(), Vec::<Value>::new());
    }
}
