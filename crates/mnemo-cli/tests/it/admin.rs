//! `admin` and `serve`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript};
use regex::Regex;

use crate::cli::{Cli, declared};
use crate::served::Served;
use crate::team::by_hand;

#[test]
fn accounts_tokens_access_and_backup() {
    let sandbox = Sandbox::new();
    let mut transcript = Transcript::new(&sandbox);
    let mut admin =
        |words: &str| transcript.run(sandbox.mnemo(&format!("admin --data srv {words}")));
    admin("backup copy");
    admin("add-user ada --email ada@example.invalid");
    admin("add-user ADA");
    admin("add-user bot --role agent");
    admin("add-user bot --role agent --owner ada");
    admin("change-user ada --may-create-agents true");
    admin("users");
    admin("add-token ada --label laptop");
    admin("tokens ada");
    let tokens = sandbox.json("admin --data srv tokens ada");
    admin(&format!(
        "revoke-token ada {}",
        tokens["tokens"][0]["id"].as_str().unwrap()
    ));
    admin("add-project acme");
    admin("access ACME --members read --guests true --user ada=edit");
    admin("spaces");
    admin("remove-user bot");
    admin("backup copy");
    admin("audit");
    let export = sandbox.mnemo("admin --data copy export").ok().json_lines();
    assert_eq!(export[0]["data"]["name"], "ada");
    let text = transcript.to_string();
    assert_snapshot!(
        Regex::new(r"mnemo_\S+")
            .unwrap()
            .replace_all(&text, "[token]")
    );
}

#[test]
fn a_personal_space_is_deleted_only_when_asked_also_after_its_account() {
    let ada = by_hand(declared());
    let served = Served::new(&ada);
    let url = served.proxy.url();
    let bo = by_hand(ada.second_user("Bo"));
    let mut tokens = Vec::new();
    for (user, name, pet) in [(&ada, "ada", "quokka"), (&bo, "bo", "okapi")] {
        let token = served.log_in(user, name);
        user.mnemo(&format!(
            "connect --project ACME --wiki {url} --personal-wiki {url}"
        ))
        .ok();
        user.mnemo(&format!("add --scope desk 'I keep one {pet}.'"))
            .ok();
        user.mnemo("sync").ok();
        let search = format!("/knowledge/find?project=ACME&q={pet}");
        assert!(served.get(&token, &search).to_string().contains("I keep"));
        tokens.push((token, search));
    }
    served.account("cy");
    let has = |text| !ada.files_holding(&served.data, text).is_empty();
    let mut transcript = Transcript::new(&ada);
    let mut remove = |words| {
        let admin = ada.mnemo("admin --data").arg(&served.data);
        transcript.run(admin.arg("remove-user").words(words));
    };
    remove("ada");
    assert!(has("quokka"));
    remove("ADA --with-personal-space");
    assert!(!has("quokka"));
    let (token, search) = &tokens[1];
    assert!(served.get(token, search).to_string().contains("I keep"));
    remove("bo --with-personal-space");
    assert!(!has("okapi"));
    remove("cy --with-personal-space");
    remove("nobody --with-personal-space");
    assert_snapshot!(transcript);
    let audit = served.admin("audit --action personal.remove");
    assert_eq!(audit["entries"].column("account"), ["bo", "ada"]);
    assert_eq!(served.admin("spaces")["personalSpaces"].to_string(), "[]");
}

struct Serving(Child);

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn serve_prints_its_address_and_takes_accounts_made_while_it_runs() {
    let sandbox = Sandbox::new();
    let mut command = sandbox
        .mnemo("serve --data srv --listen 127.0.0.1:0")
        .to_command();
    let mut server = Serving(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut listening, mut warning) = (String::new(), String::new());
    BufReader::new(server.0.stdout.as_mut().unwrap())
        .read_line(&mut listening)
        .unwrap();
    BufReader::new(server.0.stderr.as_mut().unwrap())
        .read_line(&mut warning)
        .unwrap();
    let address = listening.trim().rsplit('/').next().unwrap();
    assert_snapshot!(format!(
        "{warning}{}",
        listening.replace(address, "[address]")
    ));

    let made = sandbox.json("admin --data srv add-user ada");
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    let token = made["token"].as_str().unwrap();
    write!(
        stream,
        "GET /me HTTP/1.0\r\nauthorization: Bearer {token}\r\n\r\n"
    )
    .unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.contains(r#""name":"ada""#), "{answer}");

    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
        assert!(server.0.wait().unwrap().success());
    }
}
