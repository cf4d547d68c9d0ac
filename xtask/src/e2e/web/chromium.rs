//! A headless Chromium, driven through chromedriver's WebDriver API.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use camino::Utf8Path;
use serde_json::{Value, json};

use crate::e2e::rig::Running;
use crate::sandbox::Sandbox;

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
/// The key under which WebDriver names an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

const FLAGS: [&str; 9] = [
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Light,
    Dark,
    Phone,
}

pub struct Chromium {
    agent: ureq::Agent,
    session: String,
    _driver: Running,
    _sandbox: Sandbox,
}

impl Chromium {
    pub fn start() -> Result<Self> {
        let sandbox = Sandbox::new(&[])?;
        let mut driver = Running::start(sandbox.command("chromedriver").arg("--port=0"))
            .context("install Chromium and ChromeDriver (Debian: chromium, chromium-driver)")?;
        let port = driver.word_after("successfully on port ")?;
        let mut flags = FLAGS.map(str::to_owned).to_vec();
        flags.push(format!(
            "--user-data-dir={}",
            sandbox.root().join("profile")
        ));
        // Chromium's own sandbox does not start as root.
        if sandbox
            .command("id")
            .arg("-u")
            .output()
            .is_ok_and(|id| id.stdout.trim_ascii() == b"0")
        {
            flags.push("--no-sandbox".to_owned());
        }
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(180)));
        let mut chromium = Self {
            agent: config.build().into(),
            session: format!("http://127.0.0.1:{}/session", port.trim_end_matches('.')),
            _driver: driver,
            _sandbox: sandbox,
        };
        let wishes = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let made = chromium.post("", json!({"capabilities": {"alwaysMatch": wishes}}))?;
        chromium.session += &format!("/{}", made["sessionId"].as_str().context("no session id")?);
        chromium.look(Look::Light)?;
        Ok(chromium)
    }

    fn post(&self, path: &str, body: Value) -> Result<Value> {
        let mut answer = self
            .agent
            .post(format!("{}{path}", self.session))
            .send(body.to_string())?;
        let mut body: Value = serde_json::from_reader(answer.body_mut().as_reader())?;
        ensure!(answer.status().is_success(), "{}", body["value"]["message"]);
        Ok(body["value"].take())
    }

    pub fn devtools(&self, command: &str, params: Value) -> Result<Value> {
        self.post(
            "/goog/cdp/execute",
            json!({"cmd": command, "params": params}),
        )
    }

    pub fn open(&self, url: &str) -> Result<()> {
        self.post("/url", json!({"url": url})).map(drop)
    }

    /// The value of a JavaScript expression. The page's policy does not bind the driver.
    pub fn value(&self, expression: &str) -> Result<Value> {
        self.post(
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
    }

    pub fn holds(&self, expression: &str) -> Result<()> {
        ensure!(
            self.value(expression)? == true,
            "this does not hold: {expression}"
        );
        Ok(())
    }

    pub fn url(&self) -> Result<String> {
        Ok(self
            .value("location.href")?
            .as_str()
            .context("no URL")?
            .to_owned())
    }

    /// The text of all that `selector` finds.
    pub fn text(&self, selector: &str) -> Result<String> {
        let text = self.value(&format!(
            "[...document.querySelectorAll({})].map(it => it.value || it.innerText).join('\\n')",
            json!(selector)
        ))?;
        Ok(text.as_str().unwrap_or_default().to_owned())
    }

    pub fn shows(&self, selector: &str, wanted: &str) -> Result<()> {
        let text = self.text(selector)?;
        ensure!(
            text.contains(wanted),
            "`{selector}` lacks {wanted:?}: {text:?}, on a page that says {:?}",
            self.text("main")?
        );
        Ok(())
    }

    pub fn lacks(&self, selector: &str, unwanted: &str) -> Result<()> {
        let text = self.text(selector)?;
        ensure!(
            !text.contains(unwanted),
            "`{selector}` has {unwanted:?}: {text:?}"
        );
        Ok(())
    }

    fn element(&self, using: &str, value: &str) -> Result<String> {
        let found = self.post("/element", json!({"using": using, "value": value}))?;
        Ok(format!(
            "/element/{}",
            found[ELEMENT].as_str().context("no element")?
        ))
    }

    /// Clicks the first link or button with this text, and waits for the page that it leads to.
    pub fn click(&self, label: &str) -> Result<()> {
        let element = self.element(
            "xpath",
            &format!(
                "(//a|//button)[normalize-space()='{label}' or normalize-space(text())='{label}']"
            ),
        )?;
        self.leave(|| self.post(&format!("{element}/click"), json!({})).map(drop))
    }

    /// Does something that loads another page, and waits for that.
    pub fn leave(&self, act: impl FnOnce() -> Result<()>) -> Result<()> {
        self.value("window.earlier = true")?;
        act()?;
        let deadline = Instant::now() + Duration::from_secs(60);
        while self
            .holds("!window.earlier && document.readyState == 'complete'")
            .is_err()
        {
            if Instant::now() > deadline {
                bail!("the browser stays at {}", self.url()?);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    #[cfg(unix)]
    pub fn back(&self) -> Result<()> {
        self.post("/back", json!({})).map(drop)
    }

    /// Clicks a control that leads to no other page.
    #[cfg(unix)]
    pub fn choose(&self, selector: &str) -> Result<()> {
        let element = self.element("css selector", selector)?;
        self.post(&format!("{element}/click"), json!({})).map(drop)
    }

    pub fn fill(&self, selector: &str, text: &str) -> Result<()> {
        let element = self.element("css selector", selector)?;
        self.post(&format!("{element}/clear"), json!({}))?;
        self.post(&format!("{element}/value"), json!({"text": text}))
            .map(drop)
    }

    /// Types wherever the focus is.
    pub fn press(&self, keys: &str) -> Result<()> {
        let strokes: Vec<Value> = keys
            .chars()
            .flat_map(|key| {
                ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key}))
            })
            .collect();
        self.post(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}),
        )
        .map(drop)
    }

    pub fn forget_cookies(&self) -> Result<()> {
        self.devtools("Network.clearBrowserCookies", json!({}))
            .map(drop)
    }

    /// What the console has said of the content security policy since the last call.
    pub fn violations(&self) -> Result<Vec<String>> {
        let log = self.post("/se/log", json!({"type": "browser"}))?;
        let messages = log
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|line| line["message"].as_str());
        Ok(messages
            .filter(|message| message.contains("Content Security Policy"))
            .map(str::to_owned)
            .collect())
    }

    pub fn look(&self, look: Look) -> Result<()> {
        let (width, height) = if look == Look::Phone {
            (360, 780)
        } else {
            (1280, 800)
        };
        let scheme = if look == Look::Dark { "dark" } else { "light" };
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
        )?;
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        )
        .map(drop)
    }

    pub fn screenshot(&self, path: &Utf8Path) -> Result<()> {
        let shot = self.devtools("Page.captureScreenshot", json!({}))?;
        let png =
            base64::prelude::BASE64_STANDARD.decode(shot["data"].as_str().context("no image")?)?;
        fs::write(path, png).with_context(|| format!("cannot write {path}"))
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Ending the driver alone would leave the browser running.
        let _ = self.agent.delete(&self.session).call();
    }
}
