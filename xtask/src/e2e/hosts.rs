//! Git through a real sshd, and the server behind nginx with TLS. Both are handed a loopback socket that this process opened.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::OwnedFd;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::Tally;
use super::rig::{Machine, Running, succeed};
use crate::binaries::Binaries;
use crate::workspace;

pub fn run(binaries: &Binaries, tally: &mut Tally) -> Result<()> {
    tally.record(
        "hosts: ssh, with a key that only the checkout's settings name",
        over_ssh(binaries),
    );
    tally.record(
        "hosts: the server behind the documented nginx, with TLS",
        behind_nginx(binaries),
    );
    Ok(())
}

fn tool(machine: &Machine<'_>, program: &str, args: &[&str]) -> Result<String> {
    succeed(machine.sandbox.command(program).args(args))
        .with_context(|| format!("install {program}, and put it on the PATH"))
}

fn shares(ada: &Machine<'_>, bo: &Machine<'_>, url: &str) -> Result<()> {
    ada.remember("project_pump.md", "The pump runs at dawn.")?;
    for machine in [ada, bo] {
        machine.run(&["connect", "--project", "ACME", "--wiki", url])?;
    }
    bo.run(&["knowledge", "edit", "ACME-D1", "--replace", "dawn", "dusk"])?;
    bo.run(&["sync"])?;
    ada.run(&["sync"])?;
    ensure!(
        ada.text_of("ACME-D1")?.contains("dusk"),
        "the edit did not come back"
    );
    Ok(())
}

fn over_ssh(binaries: &Binaries) -> Result<()> {
    let [host, ada, bo] = [
        Machine::new(binaries)?,
        Machine::new(binaries)?,
        Machine::new(binaries)?,
    ];
    let root = host.sandbox.root().to_owned();
    for key in ["host", "user"] {
        tool(
            &host,
            "ssh-keygen",
            &[
                "-q",
                "-t",
                "ed25519",
                "-N",
                "",
                "-f",
                root.join(key).as_str(),
            ],
        )?;
    }
    tool(
        &host,
        "git",
        &["init", "--quiet", "--bare", root.join("team.git").as_str()],
    )?;
    let home = host.sandbox.home();
    let config = format!(
        "HostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME={home}\n"
    );
    fs::write(root.join("sshd_config"), config)?;
    fs::create_dir_all("/run/sshd").context("sshd needs this folder, and so root")?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("ssh://{}{root}/team.git", listener.local_addr()?);
    let mut sshd = host.sandbox.command("/usr/sbin/sshd");
    sshd.args(["-i", "-f", root.join("sshd_config").as_str()]);
    std::thread::spawn(move || -> std::io::Result<()> {
        for stream in listener.incoming() {
            let socket = OwnedFd::from(stream?);
            sshd.stdin(socket.try_clone()?).stdout(socket).status()?;
            sshd.stdin(std::process::Stdio::null())
                .stdout(std::process::Stdio::null());
        }
        Ok(())
    });
    let ssh = format!(
        "ssh -F none -o IdentitiesOnly=yes -o IdentityAgent=none -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={root}/known"
    );
    for machine in [&ada, &bo] {
        tool(
            machine,
            "git",
            &[
                "config",
                "--global",
                "core.sshCommand",
                &format!("{ssh} -i {root}/host"),
            ],
        )?;
    }
    let refused = ada
        .cli(&["connect", "--project", "ACME", "--wiki", &url])?
        .output()?;
    let said = String::from_utf8_lossy(&refused.stderr);
    ensure!(
        said.contains("Permission denied"),
        "with the wrong key it said: {said}"
    );

    let (own, included) = (format!("{ssh} -i {root}/user"), root.join("work"));
    tool(&ada, "git", &["config", "core.sshCommand", &own])?;
    tool(
        &bo,
        "git",
        &[
            "config",
            "--file",
            included.as_str(),
            "core.sshCommand",
            &own,
        ],
    )?;
    let condition = format!("includeIf.gitdir:{}/.path", bo.sandbox.checkout());
    tool(
        &bo,
        "git",
        &["config", "--global", &condition, included.as_str()],
    )?;
    shares(&ada, &bo, &url)
}

/// A certificate authority, and a certificate of its for the loopback address. Gives the authority's file.
fn certify(host: &Machine<'_>, root: &Utf8Path) -> Result<Utf8PathBuf> {
    let common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for own in [
        format!("-subj /CN=authority -keyout {root}/ca.key -out {root}/ca.pem"),
        format!(
            "-subj /CN=wiki -keyout {root}/key.pem -out {root}/fullchain.pem -CA {root}/ca.pem -CAkey {root}/ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ),
    ] {
        tool(
            host,
            "openssl",
            &common.split(' ').chain(own.split(' ')).collect::<Vec<_>>(),
        )?;
    }
    Ok(root.join("ca.pem"))
}

fn behind_nginx(binaries: &Binaries) -> Result<()> {
    let [host, mut ada, mut bo] = [
        Machine::new(binaries)?,
        Machine::new(binaries)?,
        Machine::new(binaries)?,
    ];
    let (_server, behind) = host.serve()?;
    with_nginx(&host, &behind, |address, authority| {
        through_tls(&host, [&mut ada, &mut bo], address, authority)
    })
}

/// Runs `visit` while the nginx of docs/server.md stands before the server at `behind`. It gets nginx's address, and the file of the certificate's authority.
pub fn with_nginx(
    host: &Machine<'_>,
    behind: &str,
    visit: impl FnOnce(SocketAddr, &Utf8Path) -> Result<()>,
) -> Result<()> {
    let root = host.sandbox.root();
    let authority = certify(host, root)?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let guide = fs::read_to_string(workspace::root()?.join("docs/server.md"))?;
    let block = guide
        .split("```")
        .find_map(|block| block.strip_prefix("nginx"));
    let server = (block.context("docs/server.md has no nginx block")?)
        .replace("443", &address.to_string())
        .replace("/etc/ssl/wiki.example.org", root.as_str())
        .replace("http://127.0.0.1:7077", behind);
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {root}/{kind};"));
    let config = format!(
        "daemon off; user root; pid {root}/nginx.pid; events {{}} http {{ access_log off; {} {server} }}",
        temporary.concat()
    );
    fs::write(root.join("nginx.conf"), config)?;
    let nginx = || {
        let mut nginx = host.sandbox.command("/usr/sbin/nginx");
        nginx.args(["-e", "stderr", "-c", root.join("nginx.conf").as_str()]);
        nginx
    };
    listener.set_nonblocking(true)?;
    // nginx takes over the sockets that this variable names.
    let _running = Running::start(nginx().env("NGINX", "0;").stdin(OwnedFd::from(listener)))?;
    let outcome = visit(address, &authority);
    // Killing it would leave its worker running.
    succeed(nginx().args(["-s", "stop"]))?;
    std::thread::sleep(std::time::Duration::from_millis(300));
    outcome
}

fn through_tls(
    host: &Machine<'_>,
    [ada, bo]: [&mut Machine<'_>; 2],
    address: SocketAddr,
    authority: &Utf8Path,
) -> Result<()> {
    let url = format!("mnemo+https://{address}");
    let tokens = [host.account("ada", "admin")?, host.account("bo", "admin")?];
    let log_in = |machine: &Machine<'_>, token: &str| {
        let file = machine.sandbox.root().join("token");
        fs::write(&file, token)?;
        succeed(machine.cli(&["login", &url])?.stdin(fs::File::open(file)?))
    };
    let refusal = log_in(ada, &tokens[0])
        .err()
        .context("a certificate of an unknown authority was accepted")?;
    ensure!(
        refusal.to_string().contains("certificate"),
        "it said: {refusal}"
    );
    for (machine, token) in [&mut *ada, &mut *bo].into_iter().zip(&tokens) {
        machine
            .variables
            .push(("SSL_CERT_FILE", authority.to_string()));
        log_in(machine, token)?;
    }
    shares(ada, bo, &url)
}
