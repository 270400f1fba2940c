//! Headless Firefox, driven through Marionette on a loopback port that it chooses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::browser::Engine;
use crate::support::wait_until;

const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("dom.events.testing.asyncClipboard", true);
user_pref("focusmanager.testmode", true);
"#;

pub struct Firefox {
    process: Child,
    connection: BufReader<TcpStream>,
    _profile: TempDir,
}

impl Firefox {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        std::fs::write(profile.path().join("user.js"), PREFERENCES).unwrap();
        // The time limit turns a hang into a failure.
        let mut process = Command::new("timeout")
            .args(["600", "firefox-esr", "--headless", "--marionette"])
            .args(["--remote-allow-system-access", "--window-size", "1400,1100", "--profile"])
            .arg(profile.path())
            .env("HOME", profile.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let port = || {
            let text = std::fs::read_to_string(profile.path().join("MarionetteActivePort")).ok()?;
            text.trim().parse::<u16>().ok()
        };
        wait_until("Firefox listens", || port().is_some() || process.try_wait().unwrap().is_some());
        let address = ("127.0.0.1", port().expect("firefox-esr has ended; is it on PATH?"));
        let connection = BufReader::new(TcpStream::connect(address).unwrap());
        let mut firefox = Self { process, connection, _profile: profile };
        let _greeting = firefox.receive();
        firefox.call("WebDriver:NewSession", json!({}));
        firefox.call("WebDriver:SetWindowRect", json!({ "width": 1400, "height": 1100 }));
        firefox
    }

    /// Each message is its length, a colon and JSON.
    fn send(&mut self, command: &str, params: Value) {
        let request = json!([0, 0, command, params]).to_string();
        let message = format!("{}:{request}", request.len());
        self.connection.get_mut().write_all(message.as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        length.pop().expect("Firefox has ended");
        let mut message = vec![0; str::from_utf8(&length).unwrap().parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&mut self, command: &str, params: Value) -> Value {
        self.send(command, params.clone());
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{command} {params}: {reply}");
        reply[3]["value"].take()
    }

    /// In the browser's own window.
    fn eval_outside(&mut self, expression: &str) -> Value {
        self.call("Marionette:SetContext", json!({ "value": "chrome" }));
        let value = self.eval(expression);
        self.call("Marionette:SetContext", json!({ "value": "content" }));
        value
    }
}

impl Engine for Firefox {
    fn navigate(&mut self, address: &str) {
        self.call("WebDriver:Navigate", json!({ "url": address }));
    }

    /// No window can be as narrow as a phone, but the view inside it can.
    fn resize(&mut self, width: u32, height: u32) {
        let style = format!("width: {width}px; height: {height}px");
        self.eval_outside(&format!("gBrowser.selectedBrowser.style.cssText = '{style}'"));
    }

    fn prefer(&mut self, scheme: &str) {
        let name = "layout.css.prefers-color-scheme.content-override";
        let value = u8::from(scheme == "light");
        self.eval_outside(&format!("Services.prefs.setIntPref('{name}', {value})"));
    }

    fn eval(&mut self, expression: &str) -> Value {
        let script = format!("return ({expression});");
        self.call("WebDriver:ExecuteScript", json!({ "script": script, "args": [] }))
    }

    fn press(&mut self, key: &str) {
        let value = match key {
            "Enter" => "\u{e006}",
            "Tab" => "\u{e004}",
            "Escape" => "\u{e00c}",
            "ArrowDown" => "\u{e015}",
            letter => letter,
        };
        let actions = ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": value }));
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": actions });
        self.call("WebDriver:PerformActions", json!({ "actions": [keyboard] }));
    }

    fn complaints(&mut self) -> Vec<Value> {
        let own = "Services.console.getMessageArray()
            .filter((it) => it instanceof Ci.nsIScriptError && it.sourceName.includes('.html'))
            .map((it) => it.message)";
        serde_json::from_value(self.eval_outside(own)).unwrap()
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        self.send("Marionette:Quit", json!({}));
        _ = self.process.wait();
    }
}
