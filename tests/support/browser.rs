//! Headless Chromium, driven over its DevTools pipe.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Repo, wait_until};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-pipe";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
}

impl Browser {
    pub fn open(repo: &Repo) -> Self {
        // Chromium's own sandbox cannot start as root.
        let sandbox = if rustix::process::geteuid().is_root() {
            "--no-sandbox"
        } else {
            ""
        };
        let start = format!(
            r#"exec chromium {FLAGS} {sandbox} --user-data-dir="$HOME/chromium" 3<&0 4>&1 </dev/null >/dev/null"#
        );
        let mut child = repo
            .command("sh")
            .args(["-c", &start])
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            replies,
            session: None,
            calls: 0,
            events: Vec::new(),
        };
        let target =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].clone();
        browser.session = Some(
            browser.call(
                "Target.attachToTarget",
                json!({"targetId": target, "flatten": true}),
            )["sessionId"]
                .clone(),
        );
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    /// Loads a page anew, even if only its fragment differs.
    pub fn go(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.call("Page.navigate", json!({ "url": url }));
            self.until(&format!(
                "location.protocol === '{}:'",
                url.split(':').next().unwrap()
            ));
        }
    }

    /// Waits for a loaded page of which `condition` holds.
    pub fn until(&mut self, condition: &str) {
        let expression = format!("document.readyState === 'complete' && Boolean({condition})");
        let browser = RefCell::new(self);
        wait_until(condition, || {
            let reply = browser
                .borrow_mut()
                .send("Runtime.evaluate", json!({ "expression": expression }));
            reply["result"]["result"]["value"] == true
        });
    }

    /// Waits until the page's own text has `words`.
    pub fn sees(&mut self, words: &str) {
        self.until(&format!(
            "document.querySelector('main')?.innerText.includes({})",
            json!(words)
        ));
    }

    /// Clicks, with the mouse, the first element that matches `selector` and holds `words`.
    pub fn click(&mut self, selector: &str, words: &str) {
        let found = format!(
            "[...document.querySelectorAll({})].find(it => it.checkVisibility() && it.textContent.includes({}))",
            json!(selector),
            json!(words)
        );
        self.until(&found);
        let place = self.evaluate(&format!("(it => {{ it.scrollIntoView({{block: 'center'}}); return it.getClientRects()[0].toJSON() }})({found})"));
        let [x, y] = [("x", "width"), ("y", "height")]
            .map(|(at, size)| place[at].as_f64().unwrap() + place[size].as_f64().unwrap() / 2.0);
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            );
        }
    }

    /// Types into the field that has the focus.
    pub fn write(&mut self, words: &str) {
        self.call("Input.insertText", json!({ "text": words }));
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let reply = self.send(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].clone()
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{request}\0").as_bytes())
            .unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message: Value =
                serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium has gone"))
                    .unwrap();
            if message["id"] == self.calls {
                return message;
            }
            self.events.push(message);
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let result = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
        assert!(
            result["exceptionDetails"].is_null(),
            "{expression}: {result}"
        );
        result["result"]["value"].clone()
    }

    pub fn press(&mut self, key: &str, code: u32, text: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
    }

    /// The parameters of each event so far with one of these names.
    pub fn heard(&self, methods: &[&str]) -> Vec<Value> {
        let named = self
            .events
            .iter()
            .filter(|event| methods.iter().any(|method| event["method"] == *method));
        named.map(|event| event["params"].clone()).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe, which ends it.
        let _ = self.child.wait();
    }
}
