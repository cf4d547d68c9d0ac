//! Which commands a line runs.

use mnemo_shell::{Script, Shell, program_name};

/// Each command's words with `,` between them, and `;` between the commands.
fn commands(line: &str, shell: Shell) -> String {
    let commands = Script::parse(line, shell).commands.into_iter();
    let words = commands
        .map(|it| it.words.join(","))
        .filter(|it| !it.is_empty());
    Vec::from_iter(words).join(";")
}

fn installs(line: &str, shell: Shell) -> bool {
    let readings = Script::parse(line, shell).readings();
    readings.iter().any(|words| {
        program_name(&words[0]) == "npm" && words.get(1).is_some_and(|it| it == "install")
    })
}

#[track_caller]
fn check(shell: Shell, expected: bool, lines: &[&str]) {
    let wrong = lines
        .iter()
        .filter(|line| installs(line, shell) != expected);
    let wrong = Vec::from_iter(wrong.map(|line| (line, commands(line, shell))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_command_is_found_wherever_bash_would_run_it() {
    check(
        Shell::Posix,
        true,
        &[
            "cd x && A=1 B='c d' npm install",
            "false || npm install & wait",
            "yes |& npm install",
            "(cd x; { npm install; })",
            "for d in a b; do npm install; done",
            "while read d; do if ! npm install; then :; fi; done < dirs",
            "case $a in b) npm install;; esac",
            "f() { npm install; }; f",
            "echo \"a $(npm install) b\"",
            "echo `npm install`",
            "export A=$(npm install)",
            "A=${B:-$(npm install)}",
            "[[ -n $(npm install) ]]",
            "diff <(npm install) x",
            "sudo -Eu www -- env -i -u A B=1 timeout -k 1 5s nice -n 3 nohup npm install",
            "time -p command exec npm install",
            "time { npm install; }",
            "time (npm install)",
            "ls | xargs -n1 -I {} npm install {}",
            r"find . -name x -execdir npm install \;",
            "env -S 'npm install'",
            "/bin/bash -euo pipefail -lc 'cd x && sh -c \"npm install\"'",
            "bash -c -- $'ls\\nnpm install'",
            "eval npm 'install x'",
            "/usr/local/bin/npm install",
            "'/c/Program Files/nodejs/npm.cmd' install",
            r#"\npm "ins"'tall'"#,
            "npm \\\n  ins\\\ntall",
            ">log npm 2>&1 install",
            "ls # it's\nnpm install",
            "ls\n\\npm install",
            "a | b | c\nnpm install > log",
            "cat <<END | npm install\nx\nEND",
            "cat <<END; npm install\nx\nEND",
            "cat <<END>x\nit's\nEND\nnpm install",
            "cat <<-END\n\tit's\n\tEND\nnpm install",
            "cat <<END\n$(npm install)\nEND",
            "git commit -m \"$(cat <<'END'\nIt's :) \"done\nEND\n)\" && npm install",
            "echo {𱡀 é; npm install",
            "pwsh -NoProfile -Command '$env:A=1; npm install'",
            "cmd.exe //c npm install",
            "cd x && sudo bash -e <<'END'\nls\nnpm install\nEND",
            "echo '<<END'\nnpm install\ncat <<END\nEND",
            "npm --prefix web -g install",
            "bash <<< \"npm install\"",
            "sudo sh -s a <<<'cd x; npm install'",
            "echo npm install | bash",
        ],
    );
}

#[test]
fn words_that_bash_would_not_run_are_no_command() {
    check(
        Shell::Posix,
        false,
        &[
            "echo npm install",
            "echo 'a; npm install' \"b && npm install\"",
            r"echo a \; npm install",
            "echo '$(npm install)' \"\\$(npm install)\"",
            "echo \\\n npm install",
            "'npm install'",
            "A='npm install'",
            "a=(npm install)",
            "ls # ; npm install",
            "for word in npm install; do echo $word; done",
            "case npm in install) ;; esac",
            "git commit -m 'x\nnpm install'",
            "cat > x <<END\nnpm install\nEND",
            "cat <<'END'\n$(npm install)\nEND",
            "cat <<END\nEND IF;\nnpm install\n  END\nnpm install\nEND",
            "git commit -m \"$(cat <<'END'\nSay \"\nnpm install\nEND\n)\"",
            "cat <<< 'npm install'",
            "bash x.sh <<< 'npm install'",
            "echo npm install | cat; bash",
            "cat <<A <<B\nx\nA\nnpm install\nB",
            "cat <<é\nxx\nnpm install\né",
            "bash -n <<END\nnpm install\nEND",
            "bash x.sh <<END\nnpm install\nEND",
            "cat > x <<'A'\nbash <<B\nnpm install\nB\nA",
            "npm --prefix install test",
            "command -v npm install",
            "bash script.sh -c 'npm install'",
            "bash -c 'echo $0' 'npm install'",
            "sudo echo npm install",
            "pnpm install",
            "echo 'a; npm install",
        ],
    );
}

#[test]
fn powershell_and_cmd_have_their_own_quoting() {
    check(
        Shell::PowerShell,
        true,
        &[
            "$env:A=1; npm install",
            "$env:A = 'it''s'\r\nnpm install",
            r"& 'C:\Program Files\nodejs\npm.cmd' install @types/node --save=x",
            r"cd C:\x\; C:\tools\NPM.exe install",
            "cd \"C:\\x\\\" && npm `\n install 2>&1 | Out-Null",
            "echo \"a`\"\"; npm ins`tall",
            "$log = npm install",
            "$log=(npm install)",
            "if ($?) { npm install } else { exit 1 }",
            "ls | ForEach-Object {npm install}",
            "echo \"a $(npm install)\"",
            "powershell.exe -ExecutionPolicy Bypass -c \"& { npm install }\"",
            "cmd /d /c \"echo it's & call npm install\"",
            "cmd /C npm install",
            "iex 'npm install'",
            "bash -c 'A=1 npm install'",
        ],
    );
    check(
        Shell::PowerShell,
        false,
        &[
            "Write-Host npm install",
            "echo a`; npm install",
            "echo \"a`\"; npm install\" 'b''; npm install'",
            "'npm' install",
            "$a = 'npm install'",
            "ls # ; npm install",
            "<# a\nnpm install #>",
            "@'\nit's\nnpm install\n'@ | Out-File x",
            "cmd /c \"echo a; npm install ^& npm install\"",
        ],
    );
}

#[test]
fn words_lose_their_quotes_and_redirections() {
    let line = r#"A=1 sudo psql -h "a b" 2>/dev/null -f db/'1'.sql <in "" "$B\x""#;
    assert_eq!(
        commands(line, Shell::Posix),
        r"psql,-h,a b,-f,db/1.sql,,$B\x"
    );
    let redirected = &Script::parse(line, Shell::Posix).commands[0].redirected;
    assert_eq!(*redirected, ["/dev/null", "in"]);
    let line = r"psql -f db\1.sql 'it''s' > out.txt";
    assert_eq!(commands(line, Shell::PowerShell), r"psql,-f,db\1.sql,it's");
}

#[test]
fn a_rule_may_mean_a_wrapper_or_git_without_its_options() {
    let script = Script::parse("sudo git -C . -c a=b --no-pager push -f", Shell::Posix);
    let readings = Vec::from_iter(script.readings().into_iter().map(|it| it.join(" ")));
    let full = "git -C . -c a=b --no-pager push -f";
    assert_eq!(readings, [full, "git push -f", &format!("sudo {full}")]);
}

#[test]
fn deep_huge_and_broken_lines_end() {
    let pieces = [
        "$(", "(", "{ ", "\"$(", "sudo ", "eval ", "<<A ", "\0é`", "@'", "=", ">",
    ];
    for piece in pieces {
        for shell in [Shell::Posix, Shell::PowerShell, Shell::Cmd] {
            let line = format!("npm install\n{}", piece.repeat(300));
            assert!(installs(&line, shell), "{piece} in {shell:?}");
        }
    }
    let deep = format!("npm install; {}a{}", "$(".repeat(5000), ")".repeat(5000));
    let huge = format!(
        "cat <<END\n{}END\nnpm install",
        "some text\n".repeat(20_000)
    );
    let piped = format!("npm install; {}", "a|".repeat(3000));
    check(Shell::Posix, true, &[&deep, &huge, &piped]);
    check(Shell::PowerShell, true, &[&deep]);
}

#[test]
fn a_big_here_document_hides_no_command_around_it() {
    for (text, times) in [
        ("some text\n", 120_000),
        ("a $(b) $x ", 30_000),
        ("END IF\n", 3000),
    ] {
        let document = format!("cat <<END >x\n{}\nEND", text.repeat(times));
        let line = format!("ls; {document}\nnpm install");
        assert_eq!(
            commands(&line, Shell::Posix),
            "ls;cat;npm,install",
            "{text}"
        );
    }
}

#[test]
fn a_line_that_is_too_slow_to_parse_keeps_its_start() {
    let slow = format!("sudo npm install\n{}", "cat <<A ".repeat(240));
    let piped = format!("npm install; {}(", "a|&".repeat(3000));
    check(Shell::Posix, true, &[&slow, &piped]);
}
