//! Headless Chromium, driven through its debugging pipe, with the network switched off.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// The pipe is descriptors 3 and 4. `timeout` ends a browser that hangs, and with it the test.
const START: &str = r#"exec timeout 300 chromium --headless --disable-gpu --no-first-run --disable-background-networking \
    --disable-quic --disable-component-update --disable-sync \
    --host-resolver-rules="MAP * ~NOTFOUND" --user-data-dir="$HOME/profile" --remote-debugging-pipe 3<&0 4>&1 >&2"#;
const NOBODY: u32 = 65534;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    /// Every event so far, such as requests and exceptions.
    events: Vec<Value>,
    home: tempfile::TempDir,
}

impl Browser {
    pub fn open(html: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let page = home.path().join("report.html");
        fs::write(&page, html).unwrap();
        let mut command = Command::new("sh");
        // Chromium's sandbox needs an ordinary user.
        if page.metadata().unwrap().uid() == 0 {
            fs::set_permissions(&page, Permissions::from_mode(0o644)).unwrap();
            std::os::unix::fs::chown(home.path(), Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        command
            .args(["-c", START])
            .env("HOME", home.path())
            .current_dir(home.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(home.path().join("log")).unwrap());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self {
            process,
            replies,
            session: Value::Null,
            calls: 0,
            events: Vec::new(),
            home,
        };

        let target =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target, "flatten": true}),
        )["sessionId"]
            .take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let offline =
            json!({"offline": true, "latency": 0, "downloadThroughput": 0, "uploadThroughput": 0});
        browser.call("Network.emulateNetworkConditions", offline);
        browser.resize(1200);
        browser.events.clear();
        browser.call(
            "Page.navigate",
            json!({"url": format!("file://{}", page.display())}),
        );
        while browser.events("Page.loadEventFired").is_empty() {
            browser.receive();
        }
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        // If the browser has ended, reading says why.
        let _ = self
            .process
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{message}\0").as_bytes());
        loop {
            let mut reply = self.receive();
            if reply["id"] == self.calls {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert!(
            bytes.pop().is_some(),
            "Chromium ended: {:?}",
            fs::read_to_string(self.home.path().join("log"))
        );
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        self.events
            .extend(message.get("method").map(|_| message.clone()));
        message
    }

    pub fn events(&self, method: &str) -> Vec<&Value> {
        self.events
            .iter()
            .filter(|event| event["method"] == method)
            .map(|event| &event["params"])
            .collect()
    }

    /// The value of a JavaScript expression, or of the promise that it gives.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut outcome = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
        assert!(
            outcome["exceptionDetails"].is_null(),
            "{expression}: {outcome}"
        );
        outcome["result"]["value"].take()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).textContent"))
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Clicks with the mouse in the middle of an element.
    pub fn click(&mut self, selector: &str) {
        let middle = self.evaluate(&format!(
            "(element => {{ element.scrollIntoView({{block: 'center'}}); const box = element.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2]; }})(document.querySelector({selector:?}))"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            self.call("Input.dispatchMouseEvent", json!({"type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1}));
        }
    }

    /// Presses a key, given by its Windows key code, in an element.
    pub fn press(&mut self, selector: &str, key: &str, code: u8) {
        self.evaluate(&format!("document.querySelector({selector:?}).focus()"));
        for kind in ["rawKeyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code}),
            );
        }
    }

    pub fn resize(&mut self, width: u32) {
        self.call(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}),
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes.
        drop(self.process.stdin.take());
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.process.wait();
    }
}
